/* An OpenCL layer that gives the device a clock of its own, as real GPUs have: an hour ahead of
 * PoCL's, which is the host's. With SKEW_TO_ZERO set, the device gives no times at all. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch below, ours;

static cl_ulong skewed(cl_ulong ns)
{
    return getenv("SKEW_TO_ZERO") ? 0 : ns + 3600000000000;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                                 size_t *size_out)
{
    cl_int status = below.clGetEventProfilingInfo(event, name, size, value, size_out);
    if (status == CL_SUCCESS && value)
        *(cl_ulong *)value = skewed(*(cl_ulong *)value);
    return status;
}

static cl_int get_timers(cl_device_id device, cl_ulong *device_ns, cl_ulong *host_ns)
{
    cl_int status = below.clGetDeviceAndHostTimer(device, device_ns, host_ns);
    *device_ns = skewed(*device_ns);
    return status;
}

cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_out)
{
    (void)size_out;
    if (name != 0x4240 || size != sizeof(cl_uint))
        return CL_INVALID_VALUE;
    *(cl_uint *)value = 100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                   const cl_icd_dispatch **dispatch_out)
{
    *entries_out =
        entries < sizeof below / sizeof(void *) ? entries : sizeof below / sizeof(void *);
    memcpy(&below, target, *entries_out * sizeof(void *));
    ours = below;
    ours.clGetEventProfilingInfo = get_profiling_info;
    ours.clGetDeviceAndHostTimer = get_timers;
    *dispatch_out = &ours;
    return CL_SUCCESS;
}
