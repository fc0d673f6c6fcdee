/* What Tutti needs of NVML, under NVIDIA's names. tests/metrics/abi.cc compares it with nvml.h. */
#pragma once

#include <stdint.h>

/* clang-format off */
#define NVML_ABI_CONSTANTS(X) \
    X(ERROR_NO_PERMISSION, 4) X(CLOCK_SM, 1) X(CLOCK_MEM, 2) X(TEMPERATURE_GPU, 0) \
    X(CLOCK_LIMIT_ID_TDP, 0xffffff01) X(DEVICE_NAME_V2_BUFFER_SIZE, 96) \
    X(DEVICE_UUID_V2_BUFFER_SIZE, 96)

/* Each gives 0 or an error. */
#define NVML_ABI_FUNCTIONS(X) \
    X(Init_v2, void) \
    X(DeviceGetCount_v2, unsigned *) \
    X(DeviceGetHandleByIndex_v2, unsigned, void **) \
    X(DeviceGetName, void *, char *, unsigned) \
    X(DeviceGetUUID, void *, char *, unsigned) \
    X(DeviceGetPciInfo_v3, void *, struct nvml_pci *) \
    X(DeviceGetUtilizationRates, void *, struct nvml_utilization *) \
    X(DeviceGetMemoryInfo, void *, struct nvml_memory *) \
    X(DeviceGetPowerUsage, void *, unsigned *) \
    X(DeviceGetTemperature, void *, unsigned, unsigned *) \
    X(DeviceGetClockInfo, void *, unsigned, unsigned *) \
    X(DeviceGetMaxClockInfo, void *, unsigned, unsigned *) \
    X(DeviceSetGpuLockedClocks, void *, unsigned, unsigned) \
    X(DeviceResetGpuLockedClocks, void *)
/* clang-format on */

#define NVML_ABI_CONSTANT(name, value) NVML_ABI_##name = (value),
enum { NVML_ABI_CONSTANTS(NVML_ABI_CONSTANT) };

struct nvml_pci {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[32];
};

struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_memory {
    uint64_t total, free, used;
};
