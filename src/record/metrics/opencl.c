/* Finds the devices that only OpenCL knows, and the names that it has for the others. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>

#include "record/metrics/provider.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

static void add_device(struct gpus *gpus, __typeof__(clGetDeviceInfo) *ask, cl_device_id device)
{
    char name[sizeof gpus->items->identity.name] = "OpenCL device";
    cl_uint vendor = 0;
    cl_device_type type = 0;
    ask(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    ask(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    ask(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);

    struct gpu *same = NULL;
    size_t of_vendor = 0;
    vec_each (gpu, gpus)
        if (gpu->vendor && gpu->vendor == vendor && (type & CL_DEVICE_TYPE_GPU)) {
            same = gpu;
            of_vendor++;
        }
    if (!of_vendor)
        same = gpus_add(gpus, &opencl_provider, VENDOR_OTHER, name);
    if (of_vendor <= 1)
        memcpy(same->identity.opencl_name, name, sizeof name);
}

static void find(struct gpus *gpus, const struct metrics_request *request)
{
    (void)request;
    void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
#define LOAD(name) ((__typeof__(name) *)(loader ? dlsym(loader, #name) : NULL))
    __typeof__(clGetPlatformIDs) *list_platforms = LOAD(clGetPlatformIDs);
    __typeof__(clGetDeviceIDs) *list_devices = LOAD(clGetDeviceIDs);
    __typeof__(clGetDeviceInfo) *ask = LOAD(clGetDeviceInfo);
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id devices[MOST_DEVICES];
    cl_uint platform_count = 0, count;
    if (!list_platforms || !list_devices || !ask ||
        list_platforms(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < MIN(platform_count, MOST_PLATFORMS); i++)
        if (list_devices(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count) == 0)
            for (size_t k = 0; k < MIN(count, MOST_DEVICES); k++)
                add_device(gpus, ask, devices[k]);
}

const struct provider opencl_provider = {.name = "OpenCL", .find = find};
