#include "record/metrics/provider.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"

const struct provider *const providers[] = {&nvml_provider, &amd_provider,    &opencl_provider,
                                            &pm_provider,   &traced_provider, NULL};

struct gpu *gpus_add(struct gpus *gpus, const struct provider *finder, enum gpu_vendor vendor,
                     const char *name)
{
    struct gpu *gpu = vec_push(gpus);
    *gpu = (struct gpu){{.number = (int64_t)gpus->count - 1}, vendor, finder};
    snprintf(gpu->identity.name, sizeof gpu->identity.name, "%s", name);
    return gpu;
}

static bool refuse_device(const struct gpus *gpus, int64_t number, struct error *error)
{
    struct buffer all = {0};
    vec_each (gpu, gpus)
        buffer_format(&all, "%s%" PRId64 " (%s)", all.count ? ", " : "", gpu->identity.number,
                      gpu->identity.name);
    error_set(error, "unknown GPU '%" PRId64 "'; %s%s", number,
              all.count ? "choose all, or from " : "this machine shows none", buffer_text(&all));
    vec_free(&all);
    return false;
}

static bool keep_chosen(struct gpus *gpus, const struct metrics_request *request,
                        struct error *error)
{
    size_t kept = 0;
    vec_each (number, &request->devices)
        if (*number >= (int64_t)gpus->count)
            return refuse_device(gpus, *number, error);
    vec_each (gpu, gpus) {
        bool is_chosen = !request->devices.count;
        vec_each (number, &request->devices)
            is_chosen |= *number == gpu->identity.number;
        if (is_chosen)
            gpus->items[kept++] = *gpu;
    }
    gpus->count = kept;
    return true;
}

bool gpus_find(struct gpus *gpus, const struct metrics_request *request, bool with_counters,
               struct error *error)
{
    /* All GPUs count, by the numbers that nvidia-smi shows, whichever the program may see. */
    unsetenv("CUDA_VISIBLE_DEVICES");
    for (const struct provider *const *provider = providers; *provider; provider++)
        if ((*provider)->find && *provider != &pm_provider)
            (*provider)->find(gpus, request);
    if (!keep_chosen(gpus, request, error))
        return false;
    if (with_counters)
        pm_provider.find(gpus, request);
    return true;
}

static void add_metric(struct gpu *gpu, const char *name, bool is_listed)
{
    enum metric_id id = metric_named(name);
    struct metric_kind kind =
        id == METRIC_NATIVE ? (struct metric_kind){name, name, "Other", ""} : metric_kinds[id];
    vec_each (metric, &gpu->metrics)
        if (strcmp(metric->name, name) == 0) {
            metric->is_listed |= is_listed;
            return;
        }
    *vec_push(&gpu->metrics) =
        (struct metric){id, kind.name, kind.title, kind.category, kind.unit, is_listed, .scale = 1};
}

bool gpu_plan(struct gpu *gpu, const struct metrics_request *request, struct error *error)
{
    gpu->choice = request->usual;
    vec_each (choice, &request->choices)
        if (gpu->chip && architecture_includes(choice->architecture, gpu->chip))
            gpu->choice = *choice;
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_kinds[id].sets & 1U << gpu->choice.set)
            add_metric(gpu, metric_kinds[id].name, false);
    vec_each (name, &request->listed)
        add_metric(gpu, *name, true);

    gpu->pass_count = 1;
    for (const struct provider *const *provider = providers; *provider; provider++)
        if ((*provider)->plan && !(*provider)->plan(gpu, error))
            return false;
    double value;
    vec_each (metric, &gpu->metrics)
        if (gpu->finder && gpu->finder->read && gpu->finder->read(gpu, metric->id, &value))
            metric->provider = gpu->finder;
    return true;
}
