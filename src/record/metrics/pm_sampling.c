/* An NVIDIA GPU's counters. It writes them into a buffer by itself, for all that runs on it. */
#include <dlfcn.h>
#include <math.h>

#include "base/clock.h"
#include "record/metrics/pm_chip.h"
#include "record/metrics/pm_library.h"
#include "record/metrics/sampler.h"

#define POLL_PERIOD (100 * NS_PER_MS)
#define SYSTEM_CYCLES_PER_NS 1.2 /* roughly; the samples bring their own times */

enum { POLLS_IN_IMAGE = 10, POLLS_IN_HARDWARE = 40, RECORD_BYTES = 16 << 10 };

struct pm_device {
    struct pm_chip chip;
    size_t index; /* CUDA's */
    int64_t period;
    struct pm_names names;
    VEC(const struct metric *) metrics; /* in the same order */
    void *host, *sampler;
    struct buffer config, image;
    bool has_begun;
};

struct driver {
    int (*initialize)(unsigned);
    int (*device_at)(int *, const char *);
};

static bool start_cupti(struct driver *driver, const char *program, struct error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library)
        *driver =
            (struct driver){dlsym(library, "cuInit"), dlsym(library, "cuDeviceGetByPCIBusId")};
    if (!driver->initialize || !driver->device_at)
        return fail(error, "CUDA's driver, libcuda.so.1, is not installed");
    int result = driver->initialize(0);
    if (result)
        return fail(error, "CUDA's driver does not start, with error %d", result);
    return pm_load(program, error) && pm_succeeded(PM_CALL(ProfilerInitialize, ), error);
}

static bool open_device(struct gpu *gpu, const struct driver *driver, struct error *error)
{
    int index;
    if (driver->device_at(&index, gpu->identity.bus) != 0)
        return fail(error, "CUDA's driver does not show this GPU");
    struct pm_DeviceGetChipName chip = PM_PARAMETERS(DeviceGetChipName, index);
    struct pm_PmSamplingGetCounterAvailability available =
        PM_PARAMETERS(PmSamplingGetCounterAvailability, index);
    if (!pm_succeeded(pm.DeviceGetChipName(&chip), error))
        return false;
    gpu->chip = xstrdup(chip.pChipName);
    if (!pm_succeeded(pm.PmSamplingGetCounterAvailability(&available), error))
        return false;
    struct pm_device *device = gpu->counters = NEW(struct pm_device);
    device->index = index;
    device->chip.name = gpu->chip;
    available.pCounterAvailabilityImage =
        buffer_grow(&device->chip.availability, available.counterAvailabilityImageSize);
    return pm_succeeded(pm.PmSamplingGetCounterAvailability(&available), error) &&
           pm_chip_open(&device->chip, error);
}

static void find(struct gpus *gpus, const struct metrics_request *request)
{
    struct driver driver = {0};
    struct error cause;
    bool has_nvidia = false;
    vec_each (gpu, gpus)
        has_nvidia |= gpu->vendor == VENDOR_NVIDIA;
    bool is_started = has_nvidia && start_cupti(&driver, request->program, &cause);
    vec_each (gpu, gpus)
        if (gpu->vendor == VENDOR_NVIDIA && !(is_started && open_device(gpu, &driver, &cause))) {
            gpu->no_counters = cause;
            gpu->counters = NULL;
        }
}

static bool plan(struct gpu *gpu, struct error *error)
{
    return !gpu->counters || pm_chip_plan(&gpu->counters->chip, gpu, error);
}

static uint32_t clear_image(const struct pm_device *device)
{
    return PM_CALL(PmSamplingCounterDataImageInitialize, device->sampler, device->image.count,
                   device->image.items);
}

static uint32_t configure(const struct pm_device *device)
{
    bool has_timer =
        strncmp(device->chip.name, "TU", 2) != 0 && strcmp(device->chip.name, "GA100") != 0;
    size_t waiting = POLLS_IN_HARDWARE * POLL_PERIOD / device->period * RECORD_BYTES;
    struct pm_PmSamplingSetConfig settings =
        PM_PARAMETERS(PmSamplingSetConfig, device->sampler, device->config.count,
                      device->config.items, MIN(MAX(waiting / MIB, 64), 512) * MIB,
                      (uint64_t)((double)device->period * (has_timer ? 1 : SYSTEM_CYCLES_PER_NS)),
                      has_timer ? PM_ABI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                : PM_ABI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
    if (pm.version < PM_ABI_WITH_APPEND_MODE)
        settings.structSize = offsetof(struct pm_PmSamplingSetConfig, hwBufferAppendMode);
    return pm.PmSamplingSetConfig(&settings);
}

static bool enable(struct pm_device *device, struct error *error)
{
    struct pm_PmSamplingEnable enabled = PM_PARAMETERS(PmSamplingEnable, device->index);
    if (!pm_succeeded(pm.PmSamplingEnable(&enabled), error))
        return false;
    device->sampler = enabled.pPmSamplingObject;
    device->has_begun = false;
    struct pm_PmSamplingGetCounterDataSize size = PM_PARAMETERS(
        PmSamplingGetCounterDataSize, device->sampler, device->names.items, device->names.count,
        (uint32_t)MAX(POLLS_IN_IMAGE * POLL_PERIOD / device->period, 16));
    uint32_t result = configure(device);
    if (!result && !(result = pm.PmSamplingGetCounterDataSize(&size))) {
        device->image.count = 0;
        vec_extend(&device->image, size.counterDataSize);
        if (!(result = clear_image(device)))
            result = PM_CALL(PmSamplingStart, device->sampler);
    }
    if (result)
        PM_CALL(PmSamplingDisable, device->sampler);
    return pm_succeeded(result, error);
}

static bool start(struct gpu *gpu, int64_t period, struct error *error)
{
    struct pm_device *device = gpu->counters;
    device->period = period;
    vec_each (metric, &gpu->metrics)
        if (metric->provider == &pm_provider) {
            *vec_push(&device->names) = metric->native;
            *vec_push(&device->metrics) = metric;
        }
    device->host = pm_chip_configure(&device->chip, &device->names, &device->config);
    return device->host ? enable(device, error) : fail(error, "CUPTI refused their list");
}

/* What to add to CUPTI's times. Its clock is the calendar's, which may be set at any time. */
static int64_t clock_offset(void)
{
    int64_t offset = 0, narrowest = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t theirs = 0;
        int64_t before = clock_ns(CLOCK_MONOTONIC_RAW);
        pm.GetTimestamp(&theirs);
        int64_t width = clock_ns(CLOCK_MONOTONIC_RAW) - before;
        if (width < narrowest)
            offset = wrapping_sub(before + (narrowest = width) / 2, (int64_t)theirs);
    }
    return offset;
}

static uint32_t pass_on_samples(struct pm_device *device)
{
    const struct buffer *image = &device->image;
    struct pm_PmSamplingGetCounterDataInfo held =
        PM_PARAMETERS(PmSamplingGetCounterDataInfo, image->items, image->count);
    double *values = xcalloc(device->names.count, sizeof *values);
    int64_t offset = clock_offset();
    uint32_t result = pm.PmSamplingGetCounterDataInfo(&held);
    /* The very first sample begins at no real time. */
    for (size_t i = !device->has_begun; !result && i < held.numCompletedSamples; i++) {
        struct pm_PmSamplingCounterDataGetSampleInfo sample = PM_PARAMETERS(
            PmSamplingCounterDataGetSampleInfo, device->sampler, image->items, image->count, i);
        if (!(result = pm.PmSamplingCounterDataGetSampleInfo(&sample)))
            result = PM_CALL(ProfilerHostEvaluateToGpuValues, device->host, image->items,
                             image->count, i, device->names.items, device->names.count, values);
        for (size_t k = 0; !result && k < device->names.count; k++)
            sampler_add_value(device->metrics.items[k],
                              wrapping_add((int64_t)sample.startTimestamp, offset),
                              isfinite(values[k]) ? values[k] : 0); /* as for hits among none */
    }
    device->has_begun |= held.numCompletedSamples > 0;
    free(values);
    return result ? result : clear_image(device);
}

static uint32_t drain(struct pm_device *device, bool *has_overflowed)
{
    for (;;) {
        struct pm_PmSamplingDecodeData decoded = PM_PARAMETERS(
            PmSamplingDecodeData, device->sampler, device->image.items, device->image.count);
        uint32_t result = pm.PmSamplingDecodeData(&decoded);
        *has_overflowed = decoded.overflow || result == PM_ABI_ERROR_OUT_OF_MEMORY;
        if (!result || *has_overflowed)
            result = pass_on_samples(device);
        if (result || *has_overflowed ||
            decoded.decodeStopReason != PM_ABI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL)
            return result;
    }
}

static bool poll_device(struct gpu *gpu, bool is_last, struct error *error)
{
    struct pm_device *device = gpu->counters;
    bool has_overflowed;
    if (is_last)
        PM_CALL(PmSamplingStop, device->sampler);
    uint32_t result = drain(device, &has_overflowed);
    if (has_overflowed)
        helper_diagnose(SEVERITY_LOSS, "gpu_metrics_overflow",
                        "a GPU's buffer of counters overflowed, and samples are missing; lower "
                        "--gpu-metrics-frequency");
    if (!result && !has_overflowed && !is_last)
        return true;
    if (!is_last)
        PM_CALL(PmSamplingStop, device->sampler);
    PM_CALL(PmSamplingDisable, device->sampler);
    /* A buffer that has once been full gives nothing more. */
    return pm_succeeded(result, error) && (is_last || enable(device, error));
}

const struct provider pm_provider = {
    .name = "CUPTI",
    .find = find,
    .plan = plan,
    .start = start,
    .poll = poll_device,
    .shortest_period = POLL_PERIOD,
    .longest_period = POLL_PERIOD,
};
