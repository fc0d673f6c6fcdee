#include "cli/cpu_options.h"

#include <errno.h>

#include "base/clock.h"
#include "base/units.h"
#include "record/cpu/perf_access.h"

enum { FASTEST_SAMPLING = 20000, FASTEST_POLLING = 1000 };

struct reading {
    struct arguments *arguments;
    struct error *error;
};

static bool read_number(struct reading reading, enum option_id id, int64_t least, int64_t most,
                        int64_t *value)
{
    return arguments_number(reading.arguments, id, least, most, value, reading.error);
}

static bool read_threshold(struct reading reading, enum option_id id, const char *text, int64_t *ns)
{
    if (text && strcmp(text, "none") == 0 && id != OPTION_OSRT_THRESHOLD)
        *ns = NO_STACKS;
    else if (text && (!parse_duration(text, 1, ns) || *ns < 0))
        return fail(reading.error, "--%s takes a time such as 80us, or nanoseconds, not '%s'",
                    option_name(id), text);
    return true;
}

/* KIND[:THRESHOLD],... Other tools can choose kinds of call; here any kind means all. */
static bool read_gpu_backtrace(struct reading reading, int64_t *threshold)
{
    static const char *const kinds[] = {"all", "true", "kernel", "memory", "sync", "other", NULL};
    char *list = reading.arguments->values[OPTION_GPU_BACKTRACE];
    for (char *item; (item = list_next(&list));) {
        const char *kind = strsep(&item, ":"), *const *known = kinds;
        int64_t own = NS_PER_US;
        while (*known && strcmp(*known, kind) != 0)
            known++;
        if (!*known && strcmp(kind, "none") != 0 && strcmp(kind, "false") != 0)
            return fail(reading.error, "--gpu-backtrace takes all, all:TIME or none, not '%s'",
                        kind);
        if (!read_threshold(reading, OPTION_GPU_BACKTRACE, item, &own))
            return false;
        *threshold = *known ? MIN(*threshold, own) : NO_STACKS;
    }
    return true;
}

static bool read_stacks(struct reading reading, struct record_options *options)
{
    static const enum option_id depths[WIRE_STACK_USE_COUNT] = {
        OPTION_OSRT_DEPTH, OPTION_GPU_DEPTH, OPTION_LIBRARY_DEPTH, OPTION_GPU_DEPTH,
        OPTION_SAMPLE_DEPTH};
    for (size_t use = 0; use < WIRE_STACK_USE_COUNT; use++) {
        int64_t depth = DEEPEST_STACK;
        if (!read_number(reading, depths[use], 1, DEEPEST_STACK, &depth))
            return false;
        options->stack_depths[use] = (size_t)depth;
    }
    char **values = reading.arguments->values;
    int64_t *thresholds = options->stack_thresholds;
    options->os_threshold = NS_PER_US;
    thresholds[WIRE_STACK_OF_OS_CALL] = 80 * NS_PER_US;
    thresholds[WIRE_STACK_OF_DEVICE_CALL] = thresholds[WIRE_STACK_OF_LIBRARY_CALL] = NO_STACKS;
    return read_threshold(reading, OPTION_OSRT_THRESHOLD, values[OPTION_OSRT_THRESHOLD],
                          &options->os_threshold) &&
           read_threshold(reading, OPTION_OSRT_BACKTRACE, values[OPTION_OSRT_BACKTRACE],
                          &thresholds[WIRE_STACK_OF_OS_CALL]) &&
           read_threshold(reading, OPTION_LIBRARY_BACKTRACE, values[OPTION_LIBRARY_BACKTRACE],
                          &thresholds[WIRE_STACK_OF_LIBRARY_CALL]) &&
           read_gpu_backtrace(reading, &thresholds[WIRE_STACK_OF_DEVICE_CALL]);
}

static bool read_sampling(struct reading reading, struct sampling_options *sampling)
{
    static const char *const scopes[] = {"process-tree", "system-wide", "none", "cpu", NULL};
    static const char *const methods[] = {"dwarf", "fp", "none", "auto", "lbr", NULL};
    int scope = 0, method = 0;
    int64_t frequency = 1000;
    if (!arguments_choice(reading.arguments, OPTION_SAMPLE, scopes, &scope, reading.error) ||
        !arguments_choice(reading.arguments, OPTION_BACKTRACE, methods, &method, reading.error) ||
        !read_number(reading, OPTION_SAMPLE_FREQUENCY, 1, FASTEST_SAMPLING, &frequency) ||
        !read_number(reading, OPTION_SAMPLE_PERIOD, 100000, 2000000000, &sampling->cycles))
        return false;
    if (sampling->cycles && reading.arguments->values[OPTION_SAMPLE_FREQUENCY])
        return fail(reading.error, "give --sample-period or --sample-frequency, not both");
    sampling->scope = scope > SAMPLE_NOTHING ? SAMPLE_TREE : (enum sampling_scope)scope;
    sampling->unwinding = method > UNWIND_NOTHING ? UNWIND_BY_TABLES : (enum unwinding)method;
    sampling->period = sampling->cycles ? (int64_t)((double)sampling->cycles / perf_cycles_per_ns())
                                        : NS_PER_S / frequency;
    return true;
}

bool cpu_options_read(struct arguments *arguments, struct record_options *options,
                      struct error *error)
{
    struct reading reading = {arguments, error};
    int64_t frequency = 100, pid = 0;
    if (!read_sampling(reading, &options->sampling) || !read_stacks(reading, options) ||
        !read_number(reading, OPTION_HOST_MEMORY_FREQUENCY, 1, FASTEST_POLLING, &frequency) ||
        !read_number(reading, OPTION_PID, 1, INT32_MAX, &pid))
        return false;
    bool polls = arguments->values[OPTION_HOST_MEMORY]
                     ? arguments_flag(arguments, OPTION_HOST_MEMORY)
                     : arguments->values[OPTION_HOST_MEMORY_FREQUENCY] != NULL;
    options->host_memory_period = polls ? NS_PER_S / frequency : 0;
    options->tracks_gpu_memory = arguments_flag(arguments, OPTION_GPU_MEMORY);
    options->pid = (pid_t)pid;
    return arguments_folders(arguments, OPTION_DEBUG_SYMBOLS, &options->debug_folders, error);
}
