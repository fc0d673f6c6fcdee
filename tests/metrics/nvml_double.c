/* Stands for libnvidia-ml, with the values of tests/fixtures/cupti/nvml.txt. Each change of the
 * clocks adds a line to the file `clocks`. The fault `twins` gives a second GPU of the same name.
 */
#include <signal.h>
#include <stdio.h>

#include "fault.h"
#include "record/metrics/nvml_abi.h"

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3 };

#define DECLARE(name, ...) unsigned nvml##name(__VA_ARGS__);
NVML_ABI_FUNCTIONS(DECLARE)
const char *nvmlErrorString(unsigned result);

static unsigned indexes[] = {0, 1};

static unsigned index_of(void *device)
{
    return *(unsigned *)device;
}

const char *nvmlErrorString(unsigned result)
{
    return result == NOT_SUPPORTED ? "Not Supported" : "Unknown Error";
}

unsigned nvmlInit_v2(void)
{
    return has_fault("nvml_crash") ? (unsigned)raise(SIGKILL) : 0;
}

unsigned nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 1 + has_fault("twins");
    return 0;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    *device = &indexes[index];
    return 0;
}

unsigned nvmlDeviceGetName(void *device, char *name, unsigned capacity)
{
    (void)device;
    snprintf(name, capacity, "NVIDIA H100 80GB HBM3");
    return 0;
}

unsigned nvmlDeviceGetUUID(void *device, char *text, unsigned capacity)
{
    snprintf(text, capacity, "GPU-ab000000-0000-0000-0000-00000000000%u", index_of(device));
    return 0;
}

unsigned nvmlDeviceGetPciInfo_v3(void *device, struct nvml_pci *pci)
{
    *pci = (struct nvml_pci){.bus = 0x3b + index_of(device)};
    return 0;
}

unsigned nvmlDeviceGetUtilizationRates(void *device, struct nvml_utilization *shares)
{
    *shares = (struct nvml_utilization){2 + index_of(device), 0};
    return 0;
}

unsigned nvmlDeviceGetMemoryInfo(void *device, struct nvml_memory *memory)
{
    (void)device;
    *memory = (struct nvml_memory){85520809984, 85017493504, 503316480};
    return 0;
}

unsigned nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    (void)device;
    *milliwatts = 151466;
    return has_fault("no_power") ? NOT_SUPPORTED : 0;
}

unsigned nvmlDeviceGetTemperature(void *device, unsigned sensor, unsigned *degrees)
{
    (void)device;
    *degrees = 37;
    return sensor == NVML_ABI_TEMPERATURE_GPU ? 0 : INVALID_ARGUMENT;
}

unsigned nvmlDeviceGetClockInfo(void *device, unsigned clock, unsigned *rate)
{
    (void)device;
    *rate = clock == NVML_ABI_CLOCK_SM ? 1980 : 2619;
    return 0;
}

unsigned nvmlDeviceGetMaxClockInfo(void *device, unsigned clock, unsigned *rate)
{
    return nvmlDeviceGetClockInfo(device, clock, rate);
}

unsigned nvmlDeviceSetGpuLockedClocks(void *device, unsigned low, unsigned high)
{
    FILE *log = has_fault("denied") ? NULL : fopen("clocks", "a");
    if (!log)
        return NVML_ABI_ERROR_NO_PERMISSION;
    if (low != high)
        fprintf(log, "%u loose\n", index_of(device));
    else if (low == NVML_ABI_CLOCK_LIMIT_ID_TDP || !low)
        fprintf(log, "%u %s\n", index_of(device), low ? "base" : "free");
    else
        fprintf(log, "%u %u\n", index_of(device), low);
    return (unsigned)fclose(log);
}

unsigned nvmlDeviceResetGpuLockedClocks(void *device)
{
    return nvmlDeviceSetGpuLockedClocks(device, 0, 0);
}
