#include "record/metrics/pm_chip.h"

#include "base/text.h"
#include "record/metrics/pm_library.h"

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
#define PER_SECOND ".sum.per_second"

enum { SECTOR_BYTES = 32 };

/* The first name of a metric that a chip can count beside the others is taken. */
static const struct native {
    enum metric_id id;
    const char *name;
    double scale; /* 0 for 1 */
} natives[] = {
    {METRIC_SM_ACTIVE, "sm__cycles_active" OF_PEAK},
    {METRIC_SM_OCCUPANCY, "sm__warps_active_realtime" OF_PEAK},
    {METRIC_SM_ISSUE, "sm__inst_executed_realtime" OF_PEAK},
    {METRIC_TENSOR_ACTIVE, "sm__pipe_tensor_cycles_active_realtime" OF_PEAK},
    {METRIC_TENSOR_ACTIVE, "sm__pipe_tensor_cycles_active" OF_PEAK},
    {METRIC_SM_CLOCK, "gpc__cycles_elapsed.avg.per_second", 1e-6},
    {METRIC_L1_THROUGHPUT, "l1tex__t_sectors" PER_SECOND, SECTOR_BYTES},
    {METRIC_L2_THROUGHPUT, "lts__t_sectors" PER_SECOND, SECTOR_BYTES},
    {METRIC_L1_HIT_RATE, "l1tex__t_sector_hit_rate.pct"},
    {METRIC_L2_HIT_RATE, "lts__average_t_sector_hit_rate_realtime.pct"},
    {METRIC_L2_HIT_RATE, "LTS.TriageCompute.lts__average_t_sector_hit_rate_realtime.pct"},
    {METRIC_DRAM_READ, "dram__bytes_read" PER_SECOND},
    {METRIC_DRAM_READ, "dram__bytes_op_read" PER_SECOND},
    {METRIC_DRAM_WRITE, "dram__bytes_write" PER_SECOND},
    {METRIC_DRAM_WRITE, "dram__bytes_op_write" PER_SECOND},
    {METRIC_DRAM_BANDWIDTH, "dram__bytes" OF_PEAK},
    {METRIC_PCIE_IN, "pcie__read_bytes" PER_SECOND},
    {METRIC_PCIE_IN, "PCI.TriageCompute.pcie__read_bytes" PER_SECOND},
    {METRIC_PCIE_OUT, "pcie__write_bytes" PER_SECOND},
    {METRIC_PCIE_OUT, "PCI.TriageCompute.pcie__write_bytes" PER_SECOND},
    {METRIC_NVLINK_IN, "nvlrx__bytes" PER_SECOND},
    {METRIC_NVLINK_OUT, "nvltx__bytes" PER_SECOND},
};

static uint32_t new_host(const struct pm_chip *chip, void **host)
{
    struct pm_ProfilerHostInitialize made =
        PM_PARAMETERS(ProfilerHostInitialize, PM_ABI_PROFILER_TYPE_PM_SAMPLING, chip->name,
                      chip->availability.items);
    uint32_t result = pm.ProfilerHostInitialize(&made);
    *host = result ? NULL : made.pHostObject;
    return result;
}

bool pm_chip_open(struct pm_chip *chip, struct error *error)
{
    struct error cause;
    return pm_succeeded(new_host(chip, &chip->host), &cause) ||
           fail(error,
                "this CUPTI cannot sample %s, or has no libnvperf_host.so beside it; name another "
                "in TUTTI_CUPTI",
                chip->name);
}

/* Metrics that are added one by one would take a pass each, so every list gets a new object. */
void *pm_chip_configure(const struct pm_chip *chip, const struct pm_names *names,
                        struct buffer *config)
{
    void *host;
    if (new_host(chip, &host) != 0)
        return NULL;
    struct pm_ProfilerHostGetConfigImageSize size =
        PM_PARAMETERS(ProfilerHostGetConfigImageSize, host);
    config->count = 0;
    if (PM_CALL(ProfilerHostConfigAddMetrics, host, names->items, names->count) == 0 &&
        pm.ProfilerHostGetConfigImageSize(&size) == 0 &&
        PM_CALL(ProfilerHostGetConfigImage, host, size.configImageSize,
                buffer_grow(config, size.configImageSize)) == 0)
        return host;
    PM_CALL(ProfilerHostDeinitialize, host);
    return NULL;
}

/* For the name beside those of the GPU's metrics that are in the pass. 0 if the chip lacks it. */
static size_t passes_for(const struct pm_chip *chip, const char *name, const struct gpu *gpu,
                         size_t pass)
{
    struct pm_names names = {0};
    struct buffer config = {0};
    for (size_t i = 0; gpu && i < gpu->metrics.count; i++)
        if (gpu->metrics.items[i].provider == &pm_provider && gpu->metrics.items[i].pass == pass)
            *vec_push(&names) = gpu->metrics.items[i].native;
    *vec_push(&names) = name;
    void *host = pm_chip_configure(chip, &names, &config);
    struct pm_ProfilerHostGetNumOfPasses counted =
        PM_PARAMETERS(ProfilerHostGetNumOfPasses, config.count, config.items);
    if (host) {
        pm.ProfilerHostGetNumOfPasses(&counted);
        PM_CALL(ProfilerHostDeinitialize, host);
    }
    vec_free(&names);
    vec_free(&config);
    return counted.numOfPasses;
}

void pm_chip_list(const struct pm_chip *chip, struct pm_names *names)
{
    for (uint32_t type = 0; type < PM_ABI_METRIC_TYPE__COUNT; type++) {
        struct pm_ProfilerHostGetBaseMetrics all =
            PM_PARAMETERS(ProfilerHostGetBaseMetrics, chip->host, type);
        pm.ProfilerHostGetBaseMetrics(&all);
        for (size_t i = 0; i < all.numMetrics; i++)
            *vec_push(names) = xstrdup(all.ppMetricNames[i]);
    }
}

/* Its description is NULL if there is no such metric. */
static struct pm_ProfilerHostGetMetricProperties properties_of(const struct pm_chip *chip,
                                                               const char *name)
{
    struct pm_ProfilerHostGetMetricProperties found =
        PM_PARAMETERS(ProfilerHostGetMetricProperties, chip->host, name);
    if (pm.ProfilerHostGetMetricProperties(&found) != 0)
        found.pDescription = NULL;
    return found;
}

const char *pm_chip_explain(const struct pm_chip *chip, const char *name)
{
    return properties_of(chip, name).pDescription;
}

static const char *nearest_ending(const struct pm_chip *chip, const char *base, const char *ending)
{
    uint32_t type = properties_of(chip, base).metricType;
    struct pm_ProfilerHostGetSubMetrics all =
        PM_PARAMETERS(ProfilerHostGetSubMetrics, chip->host, type, base);
    struct suggestion nearest = {.typed = ending};
    pm.ProfilerHostGetSubMetrics(&all);
    for (size_t i = 0; *ending && i < all.numOfSubmetrics; i++)
        suggestion_consider(&nearest, all.ppSubMetrics[i]);
    return nearest.best                         ? nearest.best
           : type == PM_ABI_METRIC_TYPE_COUNTER ? ".sum"
           : type == PM_ABI_METRIC_TYPE_RATIO   ? ".pct"
                                                : OF_PEAK;
}

static bool refuse_name(const struct pm_chip *chip, const char *name, struct error *error)
{
    const char *unit_end = strstr(name, "__");
    const char *ending = strchrnul(unit_end ? unit_end : name, '.');
    char *base = xformat("%.*s", (int)(ending - name), name);
    struct suggestion nearest = {.typed = base};
    struct pm_names all = {0};
    pm_chip_list(chip, &all);
    vec_each (known, &all)
        suggestion_consider(&nearest, *known);
    const char *best = nearest.best ? nearest.best : metric_suggest(name);
    if (best)
        error_set(error, "unknown metric '%s' for %s; did you mean '%s%s'?", name, chip->name, best,
                  nearest.best ? nearest_ending(chip, best, ending) : "");
    else
        error_set(error, "unknown metric '%s' for %s; --gpu-metrics-list help lists them", name,
                  chip->name);
    vec_each (known, &all)
        free((char *)*known);
    vec_free(&all);
    free(base);
    return false;
}

static const char *translate(const char *const (*pairs)[2], const char *text, const char *otherwise)
{
    for (; text && **pairs; pairs++)
        if (strcmp((*pairs)[0], text) == 0)
            return (*pairs)[1];
    return otherwise;
}

static bool take_vendors_name(const struct pm_chip *chip, struct metric *metric,
                              struct error *error)
{
    static const char *const categories[][2] = {{"sm", "Compute"},   {"smsp", "Compute"},
                                                {"tpc", "Compute"},  {"gpc", "Compute"},
                                                {"gr", "Compute"},   {"l1tex", "Caches"},
                                                {"lts", "Caches"},   {"dram", "Memory"},
                                                {"dramc", "Memory"}, {"fbpa", "Memory"},
                                                {"pcie", "Links"},   {"nvlrx", "Links"},
                                                {"nvltx", "Links"},  {NULL}};
    static const char *const units[][2] = {
        {"percent", "%"}, {"byte", "bytes"}, {"byte/second", "bytes/s"}, {NULL}};
    size_t passes = passes_for(chip, metric->name, NULL, 0);
    if (!passes)
        return refuse_name(chip, metric->name, error);
    if (passes > 1)
        return fail(error,
                    "%s cannot be sampled on %s, since it needs %zu passes by itself; those with "
                    "_realtime in their names need one",
                    metric->name, chip->name, passes);
    struct pm_ProfilerHostGetMetricProperties known = properties_of(chip, metric->name);
    metric->native = metric->name;
    metric->category = translate(categories, known.pHwUnit, metric->category);
    metric->unit = xstrdup(translate(units, known.pDimUnit, known.pDimUnit ? known.pDimUnit : ""));
    return true;
}

/* With no GPU, one that fits into a pass by itself. */
static void find_native(const struct pm_chip *chip, const struct gpu *gpu, struct metric *metric)
{
    for (const struct native *native = natives; native < natives + COUNT_OF(natives); native++)
        if (native->id == metric->id && !metric->native &&
            passes_for(chip, native->name, gpu, 0) == 1) {
            metric->native = native->name;
            metric->scale = native->scale ? native->scale : 1;
        }
}

bool pm_chip_plan(const struct pm_chip *chip, struct gpu *gpu, struct error *error)
{
    vec_each (metric, &gpu->metrics) {
        if (metric->id == METRIC_NATIVE && !take_vendors_name(chip, metric, error))
            return false;
        find_native(chip, gpu, metric);
        /* A set must work on any chip, even if that costs it a metric. */
        if (metric->is_listed || gpu->choice.may_rerun)
            find_native(chip, NULL, metric);
        if (!metric->native)
            continue;
        while (passes_for(chip, metric->native, gpu, metric->pass) != 1 &&
               metric->pass < gpu->pass_count)
            metric->pass++;
        metric->provider = &pm_provider;
        gpu->pass_count = MAX(gpu->pass_count, metric->pass + 1);
    }
    return true;
}
