#include "record/probe_settings.h"

#include <inttypes.h>

#include "record/capture/control.h"
#include "wire/environment.h"

/* The recorder applies the exact thresholds, so the probe's may be a little low. */
#define MARGIN 0.97
#define QUICKEST_WAKEUP_NS 500

static void put_plan(uint64_t *numbers, const struct capture_options *options, double ticks_per_ns)
{
    const char *name = options->range_name, *domain = options->range_domain;
    struct wire_plan plan = capture_first_plan(options, ticks_per_ns);
    memcpy(numbers + WIRE_FIRST_PLAN, &plan, sizeof plan);
    if (name) {
        numbers[WIRE_RANGE_PREFIX] = wire_range_prefix(name, strlen(name));
        numbers[WIRE_RANGE_NAME] = wire_range_hash(name, strlen(name));
        numbers[WIRE_RANGE_DOMAIN] = domain ? wire_range_hash(domain, strlen(domain)) : 0;
    }
}

struct probe_settings probe_settings_for(const struct record_options *options,
                                         const struct timebase *timebase, bool samples_by_timers,
                                         const char *socket)
{
    double ticks_per_ns = timebase_ticks_per_ns(timebase);
    uint64_t numbers[WIRE_NUMBER_COUNT] = {
        [WIRE_SAMPLE_PERIOD] = samples_by_timers ? (uint64_t)options->sampling.period : 0,
        [WIRE_QUICKEST_WAKEUP] = (uint64_t)(QUICKEST_WAKEUP_NS * ticks_per_ns),
        [WIRE_PYTHON_FEATURES] =
            options->python.features | (options->python.period ? WIRE_PYTHON_SAMPLES : 0U),
        [WIRE_PYTHON_DEPTH] = options->python.depth,
        [WIRE_CUDA_FEATURES] = options->cuda.features,
        [WIRE_CUDA_FLUSH_PERIOD] = (uint64_t)options->cuda.flush_period,
        [WIRE_VULKAN_FEATURES] = options->vulkan.features,
        [WIRE_VULKAN_TIMESTAMPS] = (uint64_t)options->vulkan.timestamps,
        [WIRE_VULKAN_BUFFER_BYTES] = (uint64_t)options->vulkan.buffer_kb * KIB,
    };
    put_plan(numbers, &options->capture, ticks_per_ns);
    /* A thread's stack can be copied only if the probe saw how large it was made. */
    bool follows_threads = samples_by_timers || options->tracks_gpu_memory ||
                           (options->sources & 1U << WIRE_SOURCE_OSRT);
    for (size_t use = 0; use < COUNT_OF(options->stack_thresholds); use++) {
        int64_t threshold = options->stack_thresholds[use];
        if (threshold != NO_STACKS)
            numbers[WIRE_FIRST_THRESHOLD + use] =
                1 + (uint64_t)(MIN((double)threshold * ticks_per_ns, 1e18) * MARGIN);
        follows_threads |= threshold != NO_STACKS && use != WIRE_STACK_OF_OS_CALL;
    }
    numbers[WIRE_OPTIONS] =
        WIRE_RECORDED | options->sources * WIRE_FIRST_SOURCE_OPTION |
        (timebase->uses_counter ? WIRE_USE_COUNTER : 0U) |
        (options->drop_when_full ? WIRE_DROP_WHEN_FULL : 0U) |
        (samples_by_timers || options->sampling.scope == SAMPLE_NOTHING ? WIRE_MAPPINGS_UNWATCHED
                                                                        : 0U) |
        (follows_threads ? WIRE_FOLLOW_THREADS : 0U) |
        (options->tracks_gpu_memory ? WIRE_TRACK_GPU_MEMORY : 0U);
    struct buffer text = {0};
    for (size_t i = 0; i < WIRE_NUMBER_COUNT; i++)
        buffer_format(&text, "%s%" PRIx64, i ? "," : "", numbers[i]);
    buffer_format(&text, ":%s", socket);
    buffer_text(&text);
    return (struct probe_settings){(unsigned)numbers[WIRE_OPTIONS], text.items};
}
