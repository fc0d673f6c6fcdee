/* As much of libcuda as finding a GPU takes. It shows only the first of the NVML double's. */
#include "fault.h"

enum { NO_DEVICE = 100, INVALID_DEVICE = 101 };

int cuInit(unsigned flags);
int cuDeviceGetByPCIBusId(int *device, const char *bus);

int cuInit(unsigned flags)
{
    return flags || getenv("CUDA_VISIBLE_DEVICES") ? NO_DEVICE : 0;
}

int cuDeviceGetByPCIBusId(int *device, const char *bus)
{
    *device = 0;
    return strcmp(bus, "0000:3b:00.0") == 0 ? 0 : INVALID_DEVICE;
}
