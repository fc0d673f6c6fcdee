// The reduction ladder. Each kernel is the first pass only: it leaves one sum for each block.
#include <numeric>

#include "harness.cuh"

constexpr int THREADS = 256;
constexpr int CASCADE = 16; // inputs for each thread, in the last two steps

// The first five steps read blockDim, which keeps the compiler from unrolling their loops.
__global__ void reduce_divergent(int *sums, const int *in)
{
    __shared__ int partial[THREADS];
    unsigned me = threadIdx.x;
    partial[me] = in[blockIdx.x * blockDim.x + me];
    __syncthreads();
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        if (me % (2 * gap) == 0)
            partial[me] += partial[me + gap];
        __syncthreads();
    }
    if (me == 0)
        sums[blockIdx.x] = partial[0];
}

// The active threads are now adjacent, but their addresses conflict.
__global__ void reduce_strided(int *sums, const int *in)
{
    __shared__ int partial[THREADS];
    unsigned me = threadIdx.x;
    partial[me] = in[blockIdx.x * blockDim.x + me];
    __syncthreads();
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        unsigned at = 2 * gap * me;
        if (at < blockDim.x)
            partial[at] += partial[at + gap];
        __syncthreads();
    }
    if (me == 0)
        sums[blockIdx.x] = partial[0];
}

// Leaves `remaining` sums of the threads' values, and returns this thread's.
__device__ int fold_halves(int *partial, int value, unsigned threads, unsigned remaining)
{
    unsigned me = threadIdx.x;
    partial[me] = value;
    __syncthreads();
    for (unsigned gap = threads / 2; gap >= remaining; gap /= 2) {
        if (me < gap)
            partial[me] = value += partial[me + gap];
        __syncthreads();
    }
    return value;
}

__device__ void fold_block(int *sums, int value)
{
    __shared__ int partial[THREADS];
    value = fold_halves(partial, value, blockDim.x, 1);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = value;
}

__device__ void fold_block_then_warp(int *sums, int value, unsigned threads)
{
    __shared__ int partial[THREADS];
    value = fold_halves(partial, value, threads, WARP);
    if (threadIdx.x >= WARP)
        return;
    for (int gap = WARP / 2; gap > 0; gap /= 2) {
        value += partial[threadIdx.x + gap];
        __syncwarp();
        partial[threadIdx.x] = value;
        __syncwarp();
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = value;
}

template <int count> __device__ int load_and_add(const int *in, unsigned threads)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[(blockIdx.x * count + i) * threads + threadIdx.x];
    return sum;
}

__global__ void reduce_sequential(int *sums, const int *in)
{
    fold_block(sums, load_and_add<1>(in, blockDim.x));
}

__global__ void reduce_add_on_load(int *sums, const int *in)
{
    fold_block(sums, load_and_add<2>(in, blockDim.x));
}

__global__ void reduce_last_warp(int *sums, const int *in)
{
    fold_block_then_warp(sums, load_and_add<2>(in, blockDim.x), blockDim.x);
}

__global__ void reduce_unrolled(int *sums, const int *in)
{
    fold_block_then_warp(sums, load_and_add<2>(in, THREADS), THREADS);
}

__global__ void reduce_cascaded(int *sums, const int *in)
{
    fold_block_then_warp(sums, load_and_add<CASCADE>(in, THREADS), THREADS);
}

__device__ int warp_sum(int value)
{
    for (int gap = WARP / 2; gap > 0; gap /= 2)
        value += __shfl_down_sync(ALL_LANES, value, gap);
    return value;
}

__global__ void reduce_shuffle(int *sums, const int *in)
{
    __shared__ int warp_sums[THREADS / WARP];
    unsigned me = threadIdx.x;
    int value = warp_sum(load_and_add<CASCADE>(in, THREADS));
    if (me % WARP == 0)
        warp_sums[me / WARP] = value;
    __syncthreads();
    if (me >= WARP)
        return;
    value = warp_sum(me < THREADS / WARP ? warp_sums[me] : 0);
    if (me == 0)
        sums[blockIdx.x] = value;
}

int main(int argc, char **argv)
{
    Suite suite(parse_options(argc, argv, "the number of integers", THREADS * CASCADE, 1 << 30));
    int n = suite.options.size;
    Random random = {3};
    std::vector<int> input(n);
    for (int &value : input)
        value = random.below(1000);
    DeviceArray<int> in(input);

    auto run = [&](const char *name, auto function, int per_thread) {
        int per_block = THREADS * per_thread;
        DeviceArray<int> sums(n / per_block);
        auto expected = [&](size_t block) {
            auto first = input.begin() + block * per_block;
            return std::accumulate(first, first + per_block, 0);
        };
        Kernel kernel = {name, n / per_block, THREADS, 0, 4.0 * n};
        suite.run(kernel, function, sums, {}, expected, in.data);
    };
    run("reduce_divergent", reduce_divergent, 1);
    run("reduce_strided", reduce_strided, 1);
    run("reduce_sequential", reduce_sequential, 1);
    run("reduce_add_on_load", reduce_add_on_load, 2);
    run("reduce_last_warp", reduce_last_warp, 2);
    run("reduce_unrolled", reduce_unrolled, 2);
    run("reduce_cascaded", reduce_cascaded, CASCADE);
    run("reduce_shuffle", reduce_shuffle, CASCADE);
    return suite.failures != 0;
}
