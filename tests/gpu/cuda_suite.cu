/* Launches, copies, streams and memory, in counts and sizes that a test can check. */
#include <cooperative_groups.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <thread>

#include "known_load.cuh"

__device__ char table[4 * KIB];

template <int VALUES, int SHARED_FLOATS> __global__ void churn(float *out, int turns)
{
    __shared__ float shared[SHARED_FLOATS];
    float values[VALUES];
    shared[threadIdx.x % SHARED_FLOATS] = turns;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < VALUES; i++)
        values[i] = shared[(i + turns) % SHARED_FLOATS] + i;
    while (turns--)
#pragma unroll
        for (int i = 0; i < VALUES; i++)
            values[i] += values[(i + 1) % VALUES] * values[(i + 2) % VALUES];
    *out = values[0];
}

extern "C" __global__ void meet()
{
    cooperative_groups::this_grid().sync();
}

extern "C" __global__ void increment(char *bytes)
{
    bytes[blockIdx.x * blockDim.x + threadIdx.x]++;
}

static void time_kernel(void (*kernel)(float *, int), dim3 grid, dim3 block, int dynamic_bytes)
{
    static float *out = (float *)device_memory(sizeof *out);
    cudaFuncAttributes attributes;
    int resident_blocks;
    float milliseconds;
    cudaEvent_t start = new_event(), end = new_event();
    if (dynamic_bytes > 32 * KIB)
        OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                dynamic_bytes));
    OK(cudaFuncGetAttributes(&attributes, kernel));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident_blocks, kernel,
                                                     block.x * block.y * block.z, dynamic_bytes));
    LAUNCH(spin<<<1, 1>>>(2000)); /* so that the events do not time the host's calls */
    OK(cudaEventRecord(start));
    LAUNCH(kernel<<<grid, block, dynamic_bytes>>>(out, 20000));
    OK(cudaEventRecord(end));
    OK(cudaEventSynchronize(end));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    printf("grid=%u,%u,%u block=%u,%u,%u registers=%d static=%zu dynamic=%d resident_blocks=%d "
           "event_ns=%.0f\n",
           grid.x, grid.y, grid.z, block.x, block.y, block.z, attributes.numRegs,
           attributes.sharedSizeBytes, dynamic_bytes, resident_blocks, milliseconds * 1e6);
}

/* Occupancy is limited in turn by blocks, warps, registers and each kind of shared memory. */
CASE(kernels)
{
    time_kernel(churn<4, 1>, 1, 32, 0);
    time_kernel(churn<4, 1>, dim3(8, 4, 2), dim3(16, 8, 8), 0);
    time_kernel(churn<4, 1>, 300, 100, 0);
    time_kernel(churn<48, 64>, 132, 256, 0);
    time_kernel(churn<120, 128>, dim3(10, 10), dim3(32, 3), 0);
    time_kernel(churn<4, 10240>, 264, 64, 0);
    time_kernel(churn<4, 256>, 500, 128, 20000);
    time_kernel(churn<4, 256>, 7, 128, 100 * KIB);
}

CASE(launches)
{
    int microseconds = 20;
    void *parameters[] = {&microseconds};
    LAUNCH(spin<<<1, 32>>>(microseconds));
    OK(cudaLaunchKernel((void *)spin, 2, 32, parameters));
    cudaLaunchConfig_t config = {3, 32};
    OK(cudaLaunchKernelEx(&config, spin, microseconds));
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    config = {4, 32, 0, NULL, &cluster, 1};
    OK(cudaLaunchKernelEx(&config, spin, microseconds));
    OK(cudaLaunchCooperativeKernel((void *)meet, 5, 32, NULL));

    CUfunction function;
    OK(cudaGetFuncBySymbol(&function, (void *)spin));
    OK(cuLaunchKernel(function, 6, 1, 1, 32, 1, 1, 0, NULL, parameters, NULL));
    CUlaunchConfig driver_config = {7, 1, 1, 32, 1, 1};
    OK(cuLaunchKernelEx(&driver_config, function, parameters, NULL));
    decltype(&cuLaunchKernel) found;
    OK(cuGetProcAddress("cuLaunchKernel", (void **)&found, CUDA_VERSION, 0, NULL));
    OK(found(function, 8, 1, 1, 32, 1, 1, 0, NULL, parameters, NULL));

    MUST(cudaLaunchKernel((void *)spin, 9, 4096, parameters) != cudaSuccess);
    cudaHostFn_t nap = [](void *) { usleep(1000); };
    OK(cudaLaunchHostFunc(NULL, nap, NULL));
    OK(cudaDeviceSynchronize());
}

/* Each copy and memset has a size of its own. */
CASE(copies)
{
    static char pageable[4 * MIB];
    char *pinned, *device = device_memory(4 * MIB), *other = device_memory(4 * MIB);
    cudaStream_t stream = new_stream();
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<char>();
    OK(cudaMallocHost(&pinned, 4 * MIB));
    OK(cudaMallocArray(&array, &format, 256, 256));

    OK(cudaMemcpy(device, pageable, 1000, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(pageable, device, 2000, cudaMemcpyDeviceToHost));
    OK(cudaMemcpy(other, device, 3000, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(device, pinned, 4000, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(pinned, device, 5000, cudaMemcpyDefault));
    OK(cudaMemcpy(pinned, pageable, 6000, cudaMemcpyHostToHost));
    OK(cudaMemcpyAsync(device, pinned, MIB, cudaMemcpyHostToDevice, stream));
    OK(cudaMemcpyAsync(pinned, device, 2 * MIB, cudaMemcpyDeviceToHost, stream));
    OK(cudaMemcpyAsync(other, device, 3 * MIB, cudaMemcpyDeviceToDevice, stream));
    OK(cudaMemcpyAsync(device, pageable, 4 * MIB, cudaMemcpyHostToDevice, stream));
    OK(cudaMemcpy2D(device, 512, pageable, 256, 100, 70, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DToArray(array, 0, 0, pageable, 256, 100, 80, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DFromArray(device, 256, array, 0, 0, 100, 90, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpyToSymbol(table, pageable, 1100));
    OK(cudaMemcpyFromSymbol(pageable, table, 1200));
    OK(cudaMemcpyPeer(other, 0, device, 0, 1300));
    OK(cuMemcpyHtoD((CUdeviceptr)device, pageable, 1400));

    OK(cudaMemset(device, 1, 10000));
    OK(cudaMemsetAsync(other, 2, 20000, stream));
    OK(cudaMemset2D(device, 512, 3, 300, 100));
    OK(cuMemsetD32((CUdeviceptr)device, 4, 10000));
    OK(cudaDeviceSynchronize());
}

CASE(streams)
{
    cudaStream_t blocking = new_stream(cudaStreamDefault), first = new_stream(), urgent;
    OK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -1));
    cudaEvent_t event = new_event(), untimed = new_event(cudaEventDisableTiming);

    /* 2 waits for 1 and 3 for 2, through the legacy stream; 4 waits for none of them. */
    LAUNCH(spin<<<1, 1, 0, blocking>>>(3000));
    LAUNCH(spin<<<2, 1, 0, cudaStreamLegacy>>>(1000));
    LAUNCH(spin<<<3, 1, 0, blocking>>>(1000));
    LAUNCH(spin<<<4, 1, 0, first>>>(1000));
    OK(cudaDeviceSynchronize());

    /* 6 waits for 5 and 8 for 7, through one event that is recorded twice. */
    for (int grid = 5; grid <= 7; grid += 2) {
        LAUNCH(spin<<<grid, 1, 0, first>>>(2000));
        OK(cudaEventRecord(event, first));
        OK(cudaStreamWaitEvent(urgent, event));
        LAUNCH(spin<<<grid + 1, 1, 0, urgent>>>(500));
    }
    OK(cudaEventRecord(untimed, urgent));
    printf("event_query=%d\n", cudaEventQuery(untimed));
    printf("stream_query=%d\n", cudaStreamQuery(urgent));
    OK(cudaEventSynchronize(untimed));
    OK(cudaEventQuery(untimed));
    OK(cudaStreamSynchronize(first));
    OK(cudaStreamDestroy(first));
}

CASE(threads)
{
    cudaEvent_t ready = new_event();
    LAUNCH(spin<<<1, 1, 0, new_stream()>>>(100));
    LAUNCH(spin<<<2, 1>>>(5000));
    OK(cudaEventRecord(ready));
    std::thread threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = std::thread([=] {
            OK(cudaStreamWaitEvent(cudaStreamPerThread, ready));
            for (int turn = 0; turn < 4; turn++)
                LAUNCH(spin<<<10 + i, 1, 0, cudaStreamPerThread>>>(500));
            OK(cudaStreamSynchronize(cudaStreamPerThread));
            printf("grid=%d tid=%d\n", 10 + i, gettid());
        });
    for (std::thread &thread : threads)
        thread.join();
    OK(cudaDeviceSynchronize());
}

CASE(memory)
{
    alignas(4096) static char registered[64 * KIB];
    void *pinned, *refused;
    char *device = device_memory(1000000);
    OK(cudaMallocHost(&pinned, 200000));
    OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterDefault));
    MUST(cudaMalloc(&refused, 1ull << 44) == cudaErrorMemoryAllocation);
    OK(cudaHostUnregister(registered));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
    device_memory(3000); /* never freed */

    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    OK(cuMemAddressReserve(&address, 16 * MIB, 0, 0, 0));
    OK(cuMemCreate(&handle, 4 * MIB, &properties, 0));
    OK(cuMemMap(address, 4 * MIB, 0, handle, 0));
    OK(cuMemSetAccess(address, 4 * MIB, &access, 1));
    OK(cuMemUnmap(address, 4 * MIB));
    OK(cuMemRelease(handle));
    OK(cuMemAddressFree(address, 16 * MIB));
}

static void print_pool(const char *moment, cudaMemPool_t pool, cudaStream_t stream)
{
    size_t reserved, used;
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    printf("moment=%s reserved=%zu used=%zu\n", moment, reserved, used);
}

CASE(pools)
{
    cudaStream_t stream = new_stream();
    void *small, *large;
    OK(cudaMallocAsync(&small, MIB, stream));
    OK(cudaFreeAsync(small, stream));

    cudaMemPool_t pool;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
    properties.location.type = cudaMemLocationTypeDevice;
    size_t kept = 256 * MIB;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    OK(cudaMallocFromPoolAsync(&small, 2 * MIB, pool, stream));
    OK(cudaMallocFromPoolAsync(&large, 80 * MIB, pool, stream));
    print_pool("allocated", pool, stream);
    OK(cudaFreeAsync(large, stream));
    print_pool("freed", pool, stream);
    OK(cudaMemPoolTrimTo(pool, 4 * MIB));
    print_pool("trimmed", pool, stream);
    OK(cudaFreeAsync(small, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemPoolDestroy(pool));
}

/* The same bytes go to the device and back twice: by faults, then by prefetching. */
CASE(unified)
{
    enum { BYTES = 2 * MIB };
    char *bytes;
    OK(cudaMallocManaged(&bytes, BYTES));
    memset(bytes, 1, BYTES);
    LAUNCH(increment<<<BYTES / 256, 256>>>(bytes));
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < BYTES; i++)
        MUST(bytes[i] == 2);
    OK(cudaMemPrefetchAsync(bytes, BYTES, {cudaMemLocationTypeDevice}, 0));
    OK(cudaMemPrefetchAsync(bytes, BYTES, {cudaMemLocationTypeHost}, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaFree(bytes));
}

CASE(names)
{
    cudaStream_t first = new_stream(), second = new_stream();
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    nvtxNameCudaDeviceA(0, "the device");
    nvtxNameCuContextA(context, "the context");
    nvtxNameCudaStreamA(first, "first stream");
    nvtxNameCuStreamA(second, "second stream of %p");
    nvtxRangePushA("both");
    LAUNCH(spin<<<1, 1, 0, first>>>(20));
    LAUNCH(spin<<<2, 1, 0, second>>>(20));
    nvtxRangePop();
    OK(cudaDeviceSynchronize());
}

CASE(load)
{
    run_known_load();
}

MAIN(LISTED(load), LISTED(kernels), LISTED(launches), LISTED(copies), LISTED(streams),
     LISTED(threads), LISTED(memory), LISTED(pools), LISTED(unified), LISTED(names))
