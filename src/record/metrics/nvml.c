/* NVIDIA's GPUs, their sensors and their clocks, through the library that comes with the driver. */
#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/clock.h"
#include "record/metrics/nvml_abi.h"
#include "record/metrics/provider.h"

static struct {
#define DECLARE(name, ...) unsigned (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    NVML_ABI_FUNCTIONS(DECLARE)
    const char *(*ErrorString)(unsigned);
} nvml;

static bool load_nvml(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    bool is_whole = library;
#define LOAD(name, ...) \
    is_whole = is_whole && (nvml.name = (__typeof__(nvml.name))dlsym(library, "nvml" #name));
    NVML_ABI_FUNCTIONS(LOAD)
    LOAD(ErrorString, void)
    return is_whole && nvml.Init_v2() == 0;
}

static void read_uuid(struct gpu *gpu)
{
    char text[NVML_ABI_DEVICE_UUID_V2_BUFFER_SIZE] = "";
    size_t digits = 0;
    nvml.DeviceGetUUID(gpu->handle, text, sizeof text);
    for (const char *at = text + strcspn(text, "-"); *at && digits / 2 < GPU_UUID_SIZE; at++)
        if (isxdigit(*at)) {
            uint8_t *byte = &gpu->identity.uuid[digits++ / 2];
            *byte = (uint8_t)(*byte << 4 | strtoul((char[]){*at, '\0'}, NULL, 16));
        }
    gpu->identity.has_uuid = digits / 2 == GPU_UUID_SIZE;
}

static void find(struct gpus *gpus, const struct metrics_request *request)
{
    (void)request;
    unsigned count = 0;
    if (!load_nvml() || nvml.DeviceGetCount_v2(&count) != 0)
        return;
    for (unsigned index = 0; index < count; index++) {
        char name[NVML_ABI_DEVICE_NAME_V2_BUFFER_SIZE] = "NVIDIA GPU";
        struct nvml_pci pci;
        void *handle = NULL;
        /* One that is barred to us still takes its number. */
        if (nvml.DeviceGetHandleByIndex_v2(index, &handle) != 0) {
            gpus_add(gpus, NULL, VENDOR_OTHER, "NVIDIA GPU (no access)");
            continue;
        }
        nvml.DeviceGetName(handle, name, sizeof name);
        struct gpu *gpu = gpus_add(gpus, &nvml_provider, VENDOR_NVIDIA, name);
        gpu->handle = handle;
        read_uuid(gpu);
        if (nvml.DeviceGetPciInfo_v3(handle, &pci) == 0)
            snprintf(gpu->identity.bus, sizeof gpu->identity.bus, "%04x:%02x:%02x.0", pci.domain,
                     pci.bus, pci.device);
    }
}

static bool read_value(const struct gpu *gpu, enum metric_id id, double *value)
{
    struct nvml_utilization shares = {0};
    struct nvml_memory memory = {0};
    unsigned number = 0, result;
    switch (id) {
    case METRIC_UTILIZATION:
    case METRIC_MEMORY_UTILIZATION:
        result = nvml.DeviceGetUtilizationRates(gpu->handle, &shares);
        *value = id == METRIC_UTILIZATION ? shares.gpu : shares.memory;
        return !result;
    case METRIC_MEMORY_USED:
        result = nvml.DeviceGetMemoryInfo(gpu->handle, &memory);
        *value = (double)memory.used;
        return !result;
    case METRIC_POWER:
        result = nvml.DeviceGetPowerUsage(gpu->handle, &number);
        *value = number / 1e3;
        return !result;
    case METRIC_TEMPERATURE:
        result = nvml.DeviceGetTemperature(gpu->handle, NVML_ABI_TEMPERATURE_GPU, &number);
        *value = number;
        return !result;
    case METRIC_GPU_CLOCK:
    case METRIC_MEMORY_CLOCK:
        result = nvml.DeviceGetClockInfo(
            gpu->handle, id == METRIC_GPU_CLOCK ? NVML_ABI_CLOCK_SM : NVML_ABI_CLOCK_MEM, &number);
        *value = number;
        return !result;
    default:
        return false;
    }
}

static bool set_clocks(struct gpu *gpu, enum gpu_clocks clocks, struct error *error)
{
    unsigned rate = NVML_ABI_CLOCK_LIMIT_ID_TDP, result = 0;
    if (clocks == CLOCKS_BOOST)
        result = nvml.DeviceGetMaxClockInfo(gpu->handle, NVML_ABI_CLOCK_SM, &rate);
    if (!result)
        result = clocks == CLOCKS_UNALTERED
                     ? nvml.DeviceResetGpuLockedClocks(gpu->handle)
                     : nvml.DeviceSetGpuLockedClocks(gpu->handle, rate, rate);
    return !result || fail(error, "%s",
                           result == NVML_ABI_ERROR_NO_PERMISSION ? "that needs root"
                                                                  : nvml.ErrorString(result));
}

/* Its values change ten times a second at most. */
const struct provider nvml_provider = {
    .name = "NVML",
    .find = find,
    .read = read_value,
    .shortest_period = 50 * NS_PER_MS,
    .longest_period = NS_PER_S,
    .set_clocks = set_clocks,
};
