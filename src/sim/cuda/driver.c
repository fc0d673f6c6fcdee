/* The stand-in for libcuda. Arguments that change nothing here are left off the ends of calls. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/cuda/api.h"

/* There is one context, which is always current. */
DRIVER_API(cuInit, (void), CUDA_SUCCESS);
DRIVER_API(cuDriverGetVersion, (int *version), ANSWER(version, 13000));
DRIVER_API(cuDeviceGetCount, (int *count), ANSWER(count, 1));
DRIVER_API(cuDeviceGet, (int *device, int number), THEN(FIRST_DEVICE(number), ANSWER(device, 0)));
DRIVER_API(cuDeviceGetName, (char *name, int capacity),
           name &&capacity > 0 ? (device_name(name, (size_t)capacity), 0) : CUDA_INVALID_VALUE);
DRIVER_API(cuDeviceGetAttribute, (int *value, int attribute, int device),
           device_attribute(value, attribute, device));
DRIVER_API(cuDeviceComputeCapability, (int *major, int *minor),
           THEN(device_attribute(major, 75, 0), device_attribute(minor, 76, 0)));
DRIVER_API(cuDeviceTotalMem, (size_t * size), ANSWER(size, gpu.memory.size));
DRIVER_API(cuDevicePrimaryCtxRetain, (void **context), ANSWER(context, &gpu));
DRIVER_API(cuCtxCreate, (void **context), ANSWER(context, &gpu));
ALSO(cuCtxCreate, cuCtxCreate_v3);
ALSO(cuCtxCreate, cuCtxCreate_v4);
DRIVER_API(cuCtxGetCurrent, (void **context), ANSWER(context, &gpu));
DRIVER_API(cuCtxPopCurrent, (void **context), context ? ANSWER(context, &gpu) : CUDA_SUCCESS);
DRIVER_API(cuCtxGetDevice, (int *device), ANSWER(device, 0));
DRIVER_API(cuCtxSynchronize, (void), device_synchronize());

#define ACCEPTED(name) DRIVER_API(name, (void), CUDA_SUCCESS)
ACCEPTED(cuDevicePrimaryCtxRelease);
ACCEPTED(cuDevicePrimaryCtxSetFlags);
ACCEPTED(cuCtxDestroy);
ACCEPTED(cuCtxSetCurrent);
ACCEPTED(cuCtxPushCurrent);
ACCEPTED(cuCtxSetLimit);
ACCEPTED(cuCtxSetCacheConfig);
ACCEPTED(cuFuncSetCacheConfig);
ACCEPTED(cuMemAdvise);
ACCEPTED(cuMemPrefetchAsync);
ACCEPTED(cuProfilerStart);
ACCEPTED(cuProfilerStop);

EXPORTED int cuGetErrorName(int error, const char **name)
{
    return ANSWER(name, error_text(error, true, true));
}

EXPORTED int cuGetErrorString(int error, const char **text)
{
    return ANSWER(text, error_text(error, false, true));
}

/* Modules and kernels. */

#define LOAD(name) \
    DRIVER_API(name, (struct library * *library, const void *image), \
               library_open(library, image, false))
LOAD(cuModuleLoadData);
LOAD(cuModuleLoadDataEx);
LOAD(cuModuleLoadFatBinary);
LOAD(cuLibraryLoadData);
DRIVER_API(cuModuleLoad, (struct library * *library, const char *path),
           library_open_file(library, path));
ALSO(cuModuleLoad, cuLibraryLoadFromFile);
DRIVER_API(cuModuleUnload, (struct library * library), library_close(library));
ALSO(cuModuleUnload, cuLibraryUnload);
DRIVER_API(cuModuleGetFunction,
           (struct kernel * *kernel, struct library *library, const char *name),
           library_find_kernel(kernel, library, name));
ALSO(cuModuleGetFunction, cuLibraryGetKernel);
DRIVER_API(cuModuleGetGlobal,
           (void **address, size_t *size, struct library *library, const char *name),
           library_find_variable(address, size, library, name));
ALSO(cuModuleGetGlobal, cuLibraryGetGlobal);
DRIVER_API(cuKernelGetFunction, (void **out, void *same), ANSWER(out, same));
ALSO(cuKernelGetFunction, cuLibraryGetModule);
DRIVER_API(cuFuncGetAttribute, (int *value, int attribute, const void *function),
           kernel_attribute(value, attribute, function));
ALSO(cuFuncGetAttribute, cuKernelGetAttribute);
DRIVER_API(cuFuncSetAttribute, (const void *function, int attribute, int value),
           kernel_set_attribute(function, attribute, value));
DRIVER_API(cuOccupancyMaxActiveBlocksPerMultiprocessor,
           (int *blocks, const void *function, int threads, size_t shared),
           kernel_occupancy(blocks, function, threads, shared));

#define SHAPE \
    const void *function, unsigned x, unsigned y, unsigned z, unsigned tx, unsigned ty, \
        unsigned tz, unsigned shared, stream queue, void **arguments
#define LAUNCH(packed, is_cooperative) \
    launch( \
        &(struct launch_request){ \
            function, {{x, y, z}}, {{tx, ty, tz}}, shared, arguments, packed, is_cooperative}, \
        queue)
DRIVER_API(cuLaunchKernel, (SHAPE, void **packed), LAUNCH(packed, false));
DRIVER_API(cuLaunchCooperativeKernel, (SHAPE), LAUNCH(NULL, true));

struct launch_configuration {
    dim3 blocks, threads;
    unsigned shared;
    stream queue;
    const void *attributes;
    unsigned attribute_count;
};

static int launch_configured(const struct launch_configuration *given, const void *function,
                             void **arguments, void **packed)
{
    struct launch_request request = {function,      given->blocks, given->threads,
                                     given->shared, arguments,     packed};
    return THEN(
        launch_check_attributes(given->attributes, given->attribute_count, &request.is_cooperative),
        launch(&request, given->queue));
}

DRIVER_API(cuLaunchKernelEx,
           (const struct launch_configuration *given, const void *function, void **arguments,
            void **packed),
           launch_configured(given, function, arguments, packed));
DRIVER_API(cuLaunchHostFunc, (stream queue, void (*function)(void *), void *data),
           queue_submit(queue, (struct task){WORK_HOST, .function = function, data}));

/* Memory. */

DRIVER_API(cuMemAlloc, (void **address, size_t size), memory_take(address, size, MEMORY_DEVICE));
DRIVER_API(cuMemAllocAsync, (void **address, size_t size),
           memory_take(address, size, MEMORY_DEVICE));
DRIVER_API(cuMemAllocManaged, (void **address, size_t size),
           memory_take(address, size, MEMORY_MANAGED));
DRIVER_API(cuMemAllocHost, (void **address, size_t size),
           memory_take(address, size, MEMORY_PINNED));
DRIVER_API(cuMemHostAlloc, (void **address, size_t size),
           memory_take(address, size, MEMORY_PINNED));
DRIVER_API(cuMemHostRegister, (void *address, size_t size), memory_register(address, size));
DRIVER_API(cuMemHostUnregister, (void *address), memory_give_back(address, BLOCKING));
DRIVER_API(cuMemHostGetDevicePointer, (void **out, void *address), ANSWER(out, address));
DRIVER_API(cuMemFree, (void *address), memory_give_back(address, BLOCKING));
DRIVER_API(cuMemFreeHost, (void *address), memory_give_back(address, BLOCKING));
DRIVER_API(cuMemFreeAsync, (void *address, stream queue), memory_give_back(address, queue));
DRIVER_API(cuMemGetInfo, (size_t * left, size_t *all),
           THEN(ANSWER(left, gpu.memory.size - gpu.memory.used), ANSWER(all, gpu.memory.size)));

#define COPY(name) \
    DRIVER_API(name, (void *to, const void *from, size_t size), \
               transfer(copy_task(to, from, size), BLOCKING)); \
    DRIVER_API(name##Async, (void *to, const void *from, size_t size, stream queue), \
               transfer(copy_task(to, from, size), queue))
COPY(cuMemcpy);
COPY(cuMemcpyHtoD);
COPY(cuMemcpyDtoH);
COPY(cuMemcpyDtoD);

#define FILL(bits) \
    DRIVER_API(cuMemsetD##bits, (void *to, uint##bits##_t value, size_t count), \
               transfer(fill_task(to, value, bits / 8, count), BLOCKING)); \
    DRIVER_API(cuMemsetD##bits##Async, \
               (void *to, uint##bits##_t value, size_t count, stream queue), \
               transfer(fill_task(to, value, bits / 8, count), queue))
FILL(8);
FILL(16);
FILL(32);

/* Streams, events and captured graphs. */

DRIVER_API(cuStreamCreate, (struct queue * *queue, unsigned flags), queue_create(queue, flags));
ALSO(cuStreamCreate, cuStreamCreateWithPriority);
DRIVER_API(cuStreamDestroy, (struct queue * queue), queue_destroy(queue));
DRIVER_API(cuStreamSynchronize, (stream queue), queue_synchronize(queue));
DRIVER_API(cuStreamQuery, (stream queue), queue_synchronize(queue));
DRIVER_API(cuStreamWaitEvent, (stream queue, const struct event *event),
           queue_wait_for(queue, event));
DRIVER_API(cuEventCreate, (struct event * *event), event_create(event));
DRIVER_API(cuEventRecord, (struct event * event, stream queue), event_record(event, queue));
DRIVER_API(cuEventSynchronize, (const struct event *event), event_synchronize(event));
DRIVER_API(cuEventQuery, (const struct event *event), event_synchronize(event));
DRIVER_API(cuEventElapsedTime, (float *out, const struct event *start, const struct event *end),
           event_elapsed(out, start, end));
DRIVER_API(cuEventDestroy, (struct event * event), handle_destroy(event, HANDLE_EVENT));
DRIVER_API(cuStreamBeginCapture, (stream queue), capture_begin(queue));
DRIVER_API(cuStreamEndCapture, (stream queue, struct graph **graph), capture_end(queue, graph));
DRIVER_API(cuStreamIsCapturing, (stream queue, int *status),
           capture_status(queue, status, NULL, NULL));
DRIVER_API(cuGraphInstantiateWithFlags,
           (struct executable * *executable, const struct graph *graph),
           graph_instantiate(executable, graph));
DRIVER_API(cuGraphLaunch, (const struct executable *executable, stream queue),
           executable_launch(executable, queue));
DRIVER_API(cuGraphExecDestroy, (struct executable * executable), executable_destroy(executable));
DRIVER_API(cuGraphDestroy, (struct graph * graph), graph_destroy(graph));

/* Looking up. */

EXPORTED int cuGetProcAddress(const char *name, void **function)
{
    Dl_info self;
    void *library = dladdr(&gpu, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    *function = library && strncmp(name, "cu", 2) == 0 ? dlsym(library, name) : NULL;
    return *function ? CUDA_SUCCESS : CUDA_NOT_FOUND;
}

EXPORTED int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                                 int *outcome)
{
    (void)flags;
    bool is_itself = strcmp(name, "cuGetProcAddress") == 0 && version >= 12000;
    int status = cuGetProcAddress(is_itself ? "cuGetProcAddress_v2" : name, function);
    return outcome ? ANSWER(outcome, status != CUDA_SUCCESS) : status;
}

EXPORTED int cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags,
                                     int *outcome)
{
    return cuGetProcAddress_v2(name, function, 13000, flags, outcome);
}

EXPORTED int cudaGetDriverEntryPointByVersion(const char *name, void **function, int version,
                                              uint64_t flags, int *outcome)
{
    return cuGetProcAddress_v2(name, function, version, flags, outcome);
}

/* Only NVIDIA's own code asks for these undocumented tables. Its compilers can do without. */
EXPORTED int cuGetExportTable(void)
{
    Dl_info caller = {""};
    dladdr(__builtin_return_address(0), &caller);
    const char *file = basename(caller.dli_fname);
    if (strstr(file, "nvrtc") || strstr(file, "nvJitLink") || !call_begin())
        return CUDA_NOT_SUPPORTED;
    bool is_nvidias = strncmp(file, "libcu", 5) == 0 || strncmp(file, "libnccl", 7) == 0;
    call_end(NULL,
             tell(0, true, "static_runtime", is_nvidias ? NEEDS_DRIVER : HAS_STATIC_RUNTIME, file));
    fflush(NULL);
    _exit(EXIT_FAILURE);
}
