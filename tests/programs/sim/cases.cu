// Small cases, named by the argument. Tests find their lines by the comments.
#include <cassert>
#include <string>

#include "check.cuh"
#include "tutti.h"

__device__ __forceinline__ float fetch(const float *in, int at)
{
    return in[at]; // fetch
}

__global__ void strided(float *out, const float *in, int stride)
{
    __shared__ float tile[32 * 32];
    int i = threadIdx.x;
    tile[i * stride] = fetch(in, (blockIdx.x * 32 + i) * stride); // strided
    __syncthreads();
    TRACE_START();
    float value = __sinf(tile[(31 - i) * stride]); // region
    TRACE_STOP();
    out[blockIdx.x * 32 + i] = value;
}

__global__ void add(int *values, int amount)
{
    values[threadIdx.x] += amount;
}

__global__ void greet()
{
    printf("%s %d %.2f %llx %c%%\n", "lane", threadIdx.x, threadIdx.x / 4.0, 255ull << 32, 'x');
}

__global__ void faulty(int *values, char fault)
{
    __shared__ int tile[64];
    int i = threadIdx.x, odd = blockIdx.x == 1 && i == 5;
    if (fault == 'g')
        values[odd * N] = 1; // global
    if (fault == 's')
        ((volatile int *)tile)[odd * 100000] = 1; // shared
    if (fault == 'm')
        *(int *)((char *)values + odd) = 1; // misaligned
    if (fault == 'a')
        assert(!odd); // assertion
    if (fault == 'b' && i < 32)
        asm volatile("bar.sync 1, 96;"); // barrier
    if (fault == 'u')
        values[i] = tex1Dfetch<int>(values[0], i); // unsupported
    while (fault == 'e' && !*(volatile int *)values) // endless
        tile[i]++;
    values[i] += tile[i];
}

void use_streams(int *values)
{
    cudaStream_t first, second;
    cudaEvent_t start, added;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int *device;
    float milliseconds;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&start);
    cudaEventCreate(&added);
    cudaMallocAsync(&device, 128, first);
    cudaMemsetAsync(device, 0, 128, first);
    cudaEventRecord(start, first);
    add<<<1, 32, 0, first>>>(device, 1);
    cudaEventRecord(added, first);
    cudaStreamWaitEvent(second, added);
    cudaStreamBeginCapture(second, cudaStreamCaptureModeGlobal);
    add<<<1, 32, 0, second>>>(device, 10);
    cudaMemcpyAsync(values, device, 128, cudaMemcpyDeviceToHost, second);
    cudaStreamEndCapture(second, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(executable, second);
    check("streams", values, 32, [](int) { return 31; });
    cudaEventElapsedTime(&milliseconds, start, added);
    printf("%.0f\n", milliseconds * 1e6);
}

int main(int, char **argv)
{
    std::string name = argv[1];
    int *values = managed<int>();
    cudaArray_t array;
    if (name == "strides") {
        int blocks = atoi(argv[2]);
        for (char **stride = argv + 3; *stride; stride++)
            strided<<<blocks, 32>>>(managed<float>(blocks * 32), managed<float>(blocks * N),
                                    atoi(*stride));
        add<<<1, 32>>>(values, 1);
    } else if (name == "streams") {
        use_streams(values);
    } else if (name == "printf") {
        greet<<<1, 2>>>();
    } else if (name == "call") {
        cudaMallocArray(&array, nullptr, 4); // call
    } else {
        faulty<<<2, 64>>>(values, name[0]);
    }
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
