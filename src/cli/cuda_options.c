#include "cli/cuda_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "wire/cuda.h"

#define APIS \
    (WIRE_CUDA_KERNEL_API | WIRE_CUDA_MEMORY_API | WIRE_CUDA_SYNC_API | WIRE_CUDA_OTHER_API)
#define ACTIVITIES (WIRE_CUDA_KERNELS | WIRE_CUDA_COPIES | WIRE_CUDA_WAITS | WIRE_CUDA_MIGRATIONS)
#define USUAL (APIS | ACTIVITIES | WIRE_CUDA_OVERHEAD)

static const struct subset {
    const char *name;
    unsigned features;
} subsets[] = {
    {"kernel-api", WIRE_CUDA_KERNEL_API},
    {"memory-api", WIRE_CUDA_MEMORY_API},
    {"sync-api", WIRE_CUDA_SYNC_API},
    {"other-api", WIRE_CUDA_OTHER_API},
    {"api", APIS},
    {"kernel-activity", WIRE_CUDA_KERNELS},
    {"memory-activity", WIRE_CUDA_COPIES},
    {"sync-activity", WIRE_CUDA_WAITS},
    {"unified-memory", WIRE_CUDA_MIGRATIONS},
    {"activity", ACTIVITIES},
    {"overhead", WIRE_CUDA_OVERHEAD},
    {"page-faults", WIRE_CUDA_PAGE_FAULTS},
    {"default", USUAL},
    {"all", USUAL | WIRE_CUDA_PAGE_FAULTS},
};

static bool refuse_subset(const char *name, struct error *error)
{
    struct suggestion nearest = {.typed = name};
    struct buffer all = {0};
    for (size_t i = 0; i < COUNT_OF(subsets); i++) {
        suggestion_consider(&nearest, subsets[i].name);
        buffer_format(&all, "%s%s", i ? ", " : "", subsets[i].name);
    }
    if (nearest.best)
        error_set(error, "--cuda-trace-set has no '%s'; did you mean '%s'?", name, nearest.best);
    else
        error_set(error, "--cuda-trace-set has no '%s'; choose from %s", name, buffer_text(&all));
    vec_free(&all);
    return false;
}

static bool read_subsets(char *list, unsigned *features, struct error *error)
{
    *features = list ? 0 : USUAL;
    for (const char *name; (name = list_next(&list));) {
        size_t i = 0;
        while (i < COUNT_OF(subsets) && strcmp(subsets[i].name, name) != 0)
            i++;
        if (i == COUNT_OF(subsets))
            return refuse_subset(name, error);
        *features |= subsets[i].features;
    }
    return true;
}

static void pass_on_blacklist(const char *given)
{
    const char *const lists[] = {given, getenv("ASIGHT_HGGC_TRACE_BLACKLIST"),
                                 getenv(WIRE_CUDA_BLACKLIST_VARIABLE)};
    struct buffer all = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i])
            buffer_format(&all, "%s%s", all.count ? "," : "", lists[i]);
    if (all.count)
        setenv(WIRE_CUDA_BLACKLIST_VARIABLE, buffer_text(&all), true);
    vec_free(&all);
}

static bool read_pc_sampling(struct arguments *arguments, struct record_options *options,
                             struct error *error)
{
    const int64_t least = 1LL << WIRE_PC_SHORTEST_PERIOD, most = 1LL << WIRE_PC_LONGEST_PERIOD;
    int64_t cycles = 0;
    if (!arguments_number(arguments, OPTION_PC_INTERVAL, least, most, &cycles, error))
        return false;
    unsigned period = cycles ? 63 - (unsigned)__builtin_clzll((uint64_t)cycles) : 0;
    if (cycles & (cycles - 1))
        return fail(error, "--%s takes a power of 2, such as %lld or %lld",
                    option_name(OPTION_PC_INTERVAL), 1LL << period, 2LL << period);
    if (!(arguments->values[OPTION_PC_SAMPLING] ? arguments_flag(arguments, OPTION_PC_SAMPLING)
                                                : cycles))
        return true;
    if (!(options->sources & 1U << WIRE_SOURCE_CUDA))
        return fail(error, "--%s needs cuda among the sources of -t",
                    option_name(OPTION_PC_SAMPLING));
    options->cuda.features |= WIRE_CUDA_PC_SAMPLES | period << WIRE_PC_PERIOD_SHIFT;
    return true;
}

bool cuda_options_read(struct arguments *arguments, struct record_options *options,
                       struct error *error)
{
    static const char *const grains[] = {"node", "graph", NULL}, *const switches[] = {"on", "off",
                                                                                      NULL};
    struct cuda_capture *cuda = &options->cuda;
    char **values = arguments->values;
    int is_whole = 0, is_serial = 0;
    cuda->flush_period = 100 * NS_PER_MS;
    if (values[OPTION_CUDA_FLUSH] &&
        (!parse_duration(values[OPTION_CUDA_FLUSH], NS_PER_MS, &cuda->flush_period) ||
         (cuda->flush_period && cuda->flush_period < NS_PER_MS)))
        return fail(error, "--%s takes a time of 1ms or more, or 0 for never, not '%s'",
                    option_name(OPTION_CUDA_FLUSH), values[OPTION_CUDA_FLUSH]);
    if (!read_subsets(values[OPTION_CUDA_SET], &cuda->features, error) ||
        !arguments_choice(arguments, OPTION_CUDA_GRAPHS, grains, &is_whole, error) ||
        !arguments_choice(arguments, OPTION_CONCURRENT_KERNELS, switches, &is_serial, error))
        return false;
    cuda->features |=
        (is_whole ? WIRE_CUDA_WHOLE_GRAPHS : 0U) | (is_serial ? WIRE_CUDA_SERIAL_KERNELS : 0U);
    if (arguments_flag(arguments, OPTION_CUDA_PAGE_FAULTS))
        cuda->features |= WIRE_CUDA_PAGE_FAULTS;
    pass_on_blacklist(values[OPTION_CUDA_BLACKLIST]);
    return read_pc_sampling(arguments, options, error);
}
