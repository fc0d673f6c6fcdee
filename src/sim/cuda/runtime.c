/* The stand-in for libcudart. Arguments that change nothing here are left off the ends of calls. */
#include "sim/cuda/api.h"

/* What nvcc's own code calls. */

EXPORTED struct library *__cudaRegisterFatBinary(const void *wrapper)
{
    struct library *library = NULL;
    if (call_begin())
        call_end(NULL, library_open(&library, wrapper, true));
    return library;
}

EXPORTED char __cudaInitModule(void)
{
    return 1;
}
ALSO(__cudaInitModule, __cudaRegisterFatBinaryEnd);
/* At exit, other destructors may still launch its kernels. */
ALSO(__cudaInitModule, __cudaUnregisterFatBinary);

API_AS(__cudaRegisterFunction, NULL,
       (struct library * library, const void *function, const char *name),
       !library_add_kernel(library, name, function));
API_AS(__cudaRegisterVar, NULL, (struct library * library, const void *symbol, const char *name),
       (library_add_symbol(library, symbol, name), 0));
API_AS(__cudaRegisterManagedVar, NULL, (struct library * library, void **pointer, const char *name),
       THEN(library_find_variable(pointer, NULL, library, name),
            (library_add_symbol(library, *pointer, name), 0)));
API_AS(__cudaGetKernel, NULL, (const void **kernel, const void *function),
       ANSWER(kernel, function));

/* An argument of one launch may itself launch. */
static _Thread_local struct configuration {
    dim3 blocks, threads;
    size_t shared;
    stream queue;
} configurations[16];
static _Thread_local size_t depth;

EXPORTED unsigned __cudaPushCallConfiguration(dim3 blocks, dim3 threads, size_t shared,
                                              stream queue)
{
    configurations[depth++ % COUNT_OF(configurations)] =
        (struct configuration){blocks, threads, shared, queue};
    return 0;
}

EXPORTED int __cudaPopCallConfiguration(dim3 *blocks, dim3 *threads, size_t *shared, stream *queue)
{
    struct configuration pushed = configurations[--depth % COUNT_OF(configurations)];
    *blocks = pushed.blocks;
    *threads = pushed.threads;
    *shared = pushed.shared;
    *queue = pushed.queue;
    return CUDA_SUCCESS;
}

/* Kernels. */

#define LAUNCH_PARAMETERS \
    (const void *function, dim3 blocks, dim3 threads, void **arguments, size_t shared, stream queue)
#define LAUNCH(is_cooperative) \
    launch(&(struct launch_request){function, blocks, threads, shared, arguments, NULL, \
                                    is_cooperative}, \
           queue)
API(cudaLaunchKernel, LAUNCH_PARAMETERS, LAUNCH(false));
API_AS(__cudaLaunchKernel, "cudaLaunchKernel", LAUNCH_PARAMETERS, LAUNCH(false));
API(cudaLaunchCooperativeKernel, LAUNCH_PARAMETERS, LAUNCH(true));

struct launch_configuration {
    struct configuration usual;
    const void *attributes;
    unsigned attribute_count;
};

static int launch_configured(const struct launch_configuration *given, const void *function,
                             void **arguments)
{
    struct launch_request request = {function, given->usual.blocks, given->usual.threads,
                                     given->usual.shared, arguments};
    return THEN(
        launch_check_attributes(given->attributes, given->attribute_count, &request.is_cooperative),
        launch(&request, given->usual.queue));
}

struct function_attributes {
    size_t bytes[3]; /* shared, constant and local */
    int most_threads, others[29]; /* the driver's attributes from 4 on */
};

static int describe_function(struct function_attributes *out, const void *function)
{
    int values[10], status = out ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
    for (int i = 0; !status && i < (int)COUNT_OF(values); i++)
        status = kernel_attribute(&values[i], i, function);
    if (!status) {
        *out = (struct function_attributes){
            {(size_t)values[1], (size_t)values[2], (size_t)values[3]}, values[0]};
        memcpy(out->others, values + 4, sizeof values - 4 * sizeof *values);
    }
    return status;
}

API(cudaLaunchKernelExC,
    (const struct launch_configuration *given, const void *function, void **arguments),
    launch_configured(given, function, arguments));
API(cudaFuncGetAttributes, (struct function_attributes * out, const void *function),
    describe_function(out, function));
API(cudaFuncSetAttribute, (const void *function, int attribute, int value),
    kernel_set_attribute(function, attribute, value));
API(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
    (int *blocks, const void *function, int threads, size_t shared),
    kernel_occupancy(blocks, function, threads, shared));
ALSO(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
     cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
API(cudaGetKernel, (struct kernel * *kernel, const void *function),
    kernel ? kernel_find(kernel, function) : CUDA_INVALID_VALUE);
ALSO(cudaGetKernel, cudaGetFuncBySymbol);
API(cudaLibraryLoadData, (struct library * *library, const void *image),
    library_open(library, image, false));
API(cudaLibraryLoadFromFile, (struct library * *library, const char *path),
    library_open_file(library, path));
API(cudaLibraryGetKernel, (struct kernel * *kernel, struct library *library, const char *name),
    library_find_kernel(kernel, library, name));
API(cudaLibraryGetGlobal, (void **address, size_t *size, struct library *library, const char *name),
    library_find_variable(address, size, library, name));
API(cudaLibraryUnload, (struct library * library), library_close(library));

/* The device. */

enum { LIMIT_STACK, LIMIT_PRINTF, LIMIT_HEAP };

EXPORTED int cudaGetLastError(void)
{
    return call_last_error(true);
}

EXPORTED int cudaPeekAtLastError(void)
{
    return call_last_error(false);
}

EXPORTED const char *cudaGetErrorName(int error)
{
    return error_text(error, true, false);
}

EXPORTED const char *cudaGetErrorString(int error)
{
    return error_text(error, false, false);
}

API(cudaGetDeviceCount, (int *count), ANSWER(count, 1));
API(cudaGetDevice, (int *device), ANSWER(device, 0));
API(cudaChooseDevice, (int *device), ANSWER(device, 0));
API(cudaSetDevice, (int device), FIRST_DEVICE(device));
API(cudaInitDevice, (int device), FIRST_DEVICE(device));
API(cudaDeviceGetAttribute, (int *value, int attribute, int device),
    device_attribute(value, attribute, device));
API(cudaGetDeviceProperties, (void *out, int device), device_properties(out, device, 13));
API_AS(cudaGetDeviceProperties_v2, "cudaGetDeviceProperties", (void *out, int device),
       device_properties(out, device, 12));
API(cudaDriverGetVersion, (int *version), ANSWER(version, 13000));
API(cudaDeviceSynchronize, (void), device_synchronize());
API(cudaDeviceReset, (void), (device_synchronize(), gpu.fault = 0));
API(cudaDeviceCanAccessPeer, (int *can), ANSWER(can, 0));
API(cudaGetDeviceFlags, (unsigned *flags), ANSWER(flags, 0));
API(cudaDeviceSetLimit, (int limit, size_t value),
    (gpu.memory.heap_size = limit == LIMIT_HEAP && !gpu.memory.heap ? value : gpu.memory.heap_size,
     0));
API(cudaDeviceGetLimit, (size_t * value, int limit),
    ANSWER(value, limit == LIMIT_HEAP     ? gpu.memory.heap_size
                  : limit == LIMIT_PRINTF ? MIB
                                          : KIB));
API(cudaDeviceGetStreamPriorityRange, (int *least, int *most),
    ((void)ANSWER(least, 0), (void)ANSWER(most, 0), 0));
API(cudaDeviceGetDefaultMemPool, (void **pool), ANSWER(pool, &gpu));
API(cudaDeviceGetMemPool, (void **pool), ANSWER(pool, &gpu));
API(cudaMemPoolCreate, (void **pool), ANSWER(pool, &gpu));

/* Hints and settings that change no result. */
#define ACCEPTED(name) API(name, (void), CUDA_SUCCESS)
ACCEPTED(cudaSetDeviceFlags);
ACCEPTED(cudaDeviceSetCacheConfig);
ACCEPTED(cudaDeviceSetSharedMemConfig);
ACCEPTED(cudaFuncSetCacheConfig);
ACCEPTED(cudaFuncSetSharedMemConfig);
ACCEPTED(cudaProfilerStart);
ACCEPTED(cudaProfilerStop);
ACCEPTED(cudaMemAdvise);
ACCEPTED(cudaMemAdvise_v2);
ACCEPTED(cudaMemPrefetchAsync);
ACCEPTED(cudaMemPrefetchAsync_v2);
ACCEPTED(cudaMemPoolSetAttribute);
ACCEPTED(cudaMemPoolTrimTo);
ACCEPTED(cudaMemPoolDestroy);
ACCEPTED(cudaStreamAttachMemAsync);
ACCEPTED(cudaStreamSetAttribute);
ACCEPTED(cudaThreadExchangeStreamCaptureMode);
ACCEPTED(cudaGraphUpload);

/* Memory. */

struct pointer_attributes {
    int type, device;
    const void *on_device, *on_host;
};

static struct pointer_attributes describe_pointer(const void *address)
{
    enum memory_kind kind = memory_kind_at(address);
    return (struct pointer_attributes){(int)kind - MEMORY_PAGEABLE, 0,
                                       kind == MEMORY_PAGEABLE ? NULL : address,
                                       kind == MEMORY_DEVICE ? NULL : address};
}

static int copy_symbol(const void *symbol, size_t offset, void *to, const void *from, size_t size,
                       stream queue)
{
    char *address;
    size_t whole;
    int status = symbol_find((void **)&address, &whole, symbol);
    if (status || offset > whole || size > whole - offset)
        return status ? status : CUDA_INVALID_VALUE;
    return transfer(copy_task(to ? to : address + offset, to ? address + offset : from, size),
                    queue);
}

API(cudaMalloc, (void **address, size_t size), memory_take(address, size, MEMORY_DEVICE));
API(cudaMallocAsync, (void **address, size_t size), memory_take(address, size, MEMORY_DEVICE));
API(cudaMallocFromPoolAsync, (void **address, size_t size),
    memory_take(address, size, MEMORY_DEVICE));
API(cudaMallocManaged, (void **address, size_t size), memory_take(address, size, MEMORY_MANAGED));
API(cudaMallocHost, (void **address, size_t size), memory_take(address, size, MEMORY_PINNED));
API(cudaHostAlloc, (void **address, size_t size), memory_take(address, size, MEMORY_PINNED));
API(cudaMallocPitch, (void **address, size_t *pitch, size_t width, size_t rows),
    THEN(ANSWER(pitch, aligned_to(width, 512)), memory_take(address, *pitch *rows, MEMORY_DEVICE)));
API(cudaFree, (void *address), memory_give_back(address, BLOCKING));
API(cudaFreeHost, (void *address), memory_give_back(address, BLOCKING));
API(cudaFreeAsync, (void *address, stream queue), memory_give_back(address, queue));
API(cudaHostRegister, (void *address, size_t size), memory_register(address, size));
API(cudaHostUnregister, (void *address), memory_give_back(address, BLOCKING));
API(cudaHostGetDevicePointer, (void **out, void *address),
    memory_kind_at(address) == MEMORY_PINNED ? ANSWER(out, address) : CUDA_INVALID_VALUE);
API(cudaMemGetInfo, (size_t * left, size_t *all),
    THEN(ANSWER(left, gpu.memory.size - gpu.memory.used), ANSWER(all, gpu.memory.size)));
API(cudaPointerGetAttributes, (struct pointer_attributes * out, const void *address),
    ANSWER(out, describe_pointer(address)));
API(cudaGetSymbolAddress, (void **address, const void *symbol), symbol_find(address, NULL, symbol));
API(cudaGetSymbolSize, (size_t * size, const void *symbol), symbol_find(NULL, size, symbol));

/* Each has a twin with a stream. The kind of a copy is known from its addresses. */
#define UNPARENTHESISED(...) __VA_ARGS__
#define TRANSFER(name, parameters, ...) \
    API(name, parameters, __extension__({ \
            stream queue = BLOCKING; \
            __VA_ARGS__; \
        })); \
    API(name##Async, (UNPARENTHESISED parameters, stream queue), __VA_ARGS__)
#define KIND int kind __attribute__((unused))

TRANSFER(cudaMemcpy, (void *to, const void *from, size_t size, KIND),
         transfer(copy_task(to, from, size), queue));
TRANSFER(cudaMemcpy2D,
         (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
          KIND),
         transfer(in_rows(copy_task(to, from, width), rows, to_pitch, from_pitch), queue));
TRANSFER(cudaMemcpyToSymbol,
         (const void *symbol, const void *from, size_t size, size_t offset, KIND),
         copy_symbol(symbol, offset, NULL, from, size, queue));
TRANSFER(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, KIND),
         copy_symbol(symbol, offset, to, NULL, size, queue));
TRANSFER(cudaMemset, (void *to, int value, size_t size),
         transfer(fill_task(to, (uint32_t)value, 1, size), queue));
TRANSFER(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t rows),
         transfer(in_rows(fill_task(to, (uint32_t)value, 1, width), rows, pitch, 0), queue));

/* Streams and events. A query finds all done, so the host's clock catches up. */

API(cudaStreamCreate, (struct queue * *queue), queue_create(queue, 0));
API(cudaStreamCreateWithFlags, (struct queue * *queue, unsigned flags), queue_create(queue, flags));
API(cudaStreamCreateWithPriority, (struct queue * *queue, unsigned flags),
    queue_create(queue, flags));
API(cudaStreamDestroy, (struct queue * queue), queue_destroy(queue));
API(cudaStreamSynchronize, (stream queue), queue_synchronize(queue));
API(cudaStreamQuery, (stream queue), queue_synchronize(queue));
API(cudaStreamWaitEvent, (stream queue, const struct event *event), queue_wait_for(queue, event));
API(cudaStreamGetFlags, (stream queue, unsigned *flags),
    queue_of(queue) ? ANSWER(flags, queue_of(queue)->flags) : CUDA_INVALID_HANDLE);
API(cudaStreamGetId, (stream queue, int64_t *id),
    queue_of(queue) ? ANSWER(id, queue_of(queue)->number) : CUDA_INVALID_HANDLE);
API(cudaStreamGetPriority, (stream queue, int *priority),
    queue_of(queue) ? ANSWER(priority, 0) : CUDA_INVALID_HANDLE);
ALSO(cudaStreamGetPriority, cudaStreamGetDevice);
API(cudaStreamAddCallback, (stream queue, void (*function)(stream, int, void *), void *data),
    (function(queue, gpu.fault, data), 0));
API(cudaLaunchHostFunc, (stream queue, void (*function)(void *), void *data),
    queue_submit(queue, (struct task){WORK_HOST, .function = function, data}));
API(cudaEventCreate, (struct event * *event), event_create(event));
API(cudaEventCreateWithFlags, (struct event * *event), event_create(event));
API(cudaEventRecord, (struct event * event, stream queue), event_record(event, queue));
API(cudaEventRecordWithFlags, (struct event * event, stream queue), event_record(event, queue));
API(cudaEventSynchronize, (const struct event *event), event_synchronize(event));
API(cudaEventQuery, (const struct event *event), event_synchronize(event));
API(cudaEventElapsedTime, (float *out, const struct event *start, const struct event *end),
    event_elapsed(out, start, end));
ALSO(cudaEventElapsedTime, cudaEventElapsedTime_v2);
API(cudaEventDestroy, (struct event * event), handle_destroy(event, HANDLE_EVENT));
