/* An OpenCL layer that gives the device a clock of its own, as real GPUs have: an hour ahead of
 * PoCL's, which is the host's. With SKEW_TO_ZERO set, the device gives no times at all.
 * With SKEW_LATE_QUEUED, commands that were launched while a user event was unset are stamped as
 * queued when it is set, as NVIDIA's driver does, and setting it is slow. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static cl_icd_dispatch below, ours;
static _Atomic cl_ulong gate_created, gate_set;

static cl_ulong now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return (cl_ulong)time.tv_sec * 1000000000 + (cl_ulong)time.tv_nsec;
}

static cl_event create_gate(cl_context context, cl_int *status)
{
    gate_created = now();
    return below.clCreateUserEvent(context, status);
}

/* Commands start well after the call begins, and short ones end before it returns. */
static cl_int set_gate(cl_event gate, cl_int state)
{
    usleep(20000);
    gate_set = now();
    cl_int status = below.clSetUserEventStatus(gate, state);
    usleep(20000);
    return status;
}

static cl_ulong skewed(cl_ulong ns)
{
    return getenv("SKEW_TO_ZERO") ? 0 : ns + 3600000000000;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                                 size_t *size_out)
{
    cl_int status = below.clGetEventProfilingInfo(event, name, size, value, size_out);
    if (status != CL_SUCCESS || !value)
        return status;
    cl_ulong ns = *(cl_ulong *)value;
    bool is_late = name == CL_PROFILING_COMMAND_QUEUED && ns > gate_created && ns < gate_set;
    *(cl_ulong *)value = skewed(is_late ? gate_set : ns);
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
    if (getenv("SKEW_LATE_QUEUED")) {
        ours.clCreateUserEvent = create_gate;
        ours.clSetUserEventStatus = set_gate;
    }
    *dispatch_out = &ours;
    return CL_SUCCESS;
}
