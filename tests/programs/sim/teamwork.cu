// Kernels whose threads work together, each against plain loops.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <mma.h>

#include "check.cuh"

namespace groups = cooperative_groups;
namespace wmma = nvcuda::wmma;

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void warp_scan(int *out, const int *in)
{
    int value = in[THREAD];
    for (int step = 1; step < 32; step *= 2) {
        int before = __shfl_up_sync(~0u, value, step);
        value += threadIdx.x % 32 >= step ? before : 0;
    }
    out[THREAD] = value + __shfl_sync(~0u, in[THREAD], 3, 8) + __shfl_xor_sync(~0u, in[THREAD], 5);
}

__global__ void votes(unsigned *out, const int *in)
{
    unsigned odd = __ballot_sync(~0u, in[THREAD] & 1);
    if (in[THREAD] & 1)
        out[THREAD] = __match_any_sync(odd, in[THREAD] % 4) + __reduce_add_sync(odd, in[THREAD]);
    out[THREAD] += __syncthreads_count(in[THREAD] > 50);
}

__global__ void bitonic_sort(int *keys)
{
    extern __shared__ int held[];
    unsigned i = threadIdx.x;
    held[i] = keys[i];
    for (unsigned size = 2; size <= blockDim.x; size *= 2)
        for (unsigned gap = size / 2; gap; gap /= 2) {
            __syncthreads();
            if ((i ^ gap) > i && (held[i] > held[i ^ gap]) == !(i & size)) {
                int other = held[i ^ gap];
                held[i ^ gap] = held[i];
                held[i] = other;
            }
        }
    __syncthreads();
    keys[i] = held[i];
}

__global__ void atomics(double *out, const int *in)
{
    static __device__ int most;
    static __device__ unsigned long long bits;
    static __device__ unsigned done;
    static __device__ float sum;
    static __device__ half halves;
    atomicMax(&most, in[THREAD]);
    atomicXor(&bits, 1ull << in[THREAD] % 50);
    atomicAdd(&sum, in[THREAD]);
    atomicAdd(&halves, half(1));
    atomicAdd(&out[4], in[THREAD] / 4.0);
    __threadfence();
    if (atomicInc(&done, N) == N - 1)
        out[0] = *(volatile int *)&most, out[1] = bits, out[2] = sum, out[3] = float(halves);
}

__global__ void spin_lock(int *state)
{
    while (atomicCAS(&state[1], 0, 1))
        continue;
    *(volatile int *)state += 1;
    __threadfence();
    atomicExch(&state[1], 0);
}

// The first block waits for the last.
__global__ void relay(volatile int *flags)
{
    while (blockIdx.x + 1 < gridDim.x && !flags[blockIdx.x + 1])
        __nanosleep(20);
    flags[blockIdx.x] = flags[blockIdx.x + 1] + 1;
}

__global__ void whole_grid(int *out, int *sums, const int *in)
{
    auto tile = groups::tiled_partition<16>(groups::this_thread_block());
    sums[THREAD / 16] = groups::reduce(tile, in[THREAD], groups::plus<int>());
    groups::this_grid().sync();
    auto warps = groups::tiled_partition<64>(groups::this_thread_block());
    out[THREAD] = sums[(N - 1 - THREAD) / 16] + warps.shfl(in[THREAD], 40);
}

__global__ void compaction(int *out, const int *in)
{
    if (in[THREAD] % 3 == 0)
        out[THREAD] = groups::coalesced_threads().thread_rank();
}

__global__ void staged_copy(int *out, const int *in)
{
    __shared__ alignas(16) int stage[256];
    auto block = groups::this_thread_block();
    groups::memcpy_async(block, stage, in + blockIdx.x * 256,
                         cuda::aligned_size_t<16>(sizeof stage));
    groups::wait(block);
    out[THREAD] = stage[255 - threadIdx.x];
}

__global__ void barrier_object(int *out, const int *in)
{
    __shared__ alignas(16) int stage[256];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
    if (!threadIdx.x)
        init(&arrived, blockDim.x);
    __syncthreads();
    cuda::memcpy_async(groups::this_thread_block(), stage, in + blockIdx.x * 256, sizeof stage,
                       arrived);
    arrived.arrive_and_wait();
    out[THREAD] = stage[threadIdx.x ^ 77];
}

__constant__ int weights[27];

__global__ void convolution(int *out, const int *in)
{
    int x = threadIdx.x + blockIdx.x * 8, y = threadIdx.y, z = threadIdx.z + blockIdx.z * 4,
        sum = 0;
    for (int k = 0; k < 27; k++)
        sum += weights[k] *
               __ldg(&in[((z + k / 9) % 8 * 8 + (y + k / 3 % 3) % 8) * 16 + (x + k % 3) % 16]);
    out[(z * 8 + y) * 16 + x] = sum;
}

__global__ void device_heap(int *out)
{
    int *own = (int *)malloc(8 * sizeof(int));
    memset(own, 0, 8 * sizeof(int));
    own[THREAD % 8] = THREAD;
    __syncthreads();
    for (int i = 0; i < 8; i++)
        out[THREAD] += ((volatile int *)own)[i];
    free(own);
}

template <typename Stored, typename T, typename Sum, int M, int COLUMNS, int K>
__global__ void tensor_product(Sum *c, const Stored *a, const Stored *b)
{
    wmma::fragment<wmma::matrix_a, M, COLUMNS, K, T, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, M, COLUMNS, K, T, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, M, COLUMNS, K, Sum> sum;
    wmma::fill_fragment(sum, 1);
    wmma::load_matrix_sync(left, a, 32);
    wmma::load_matrix_sync(right, b, 32);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(c, sum, COLUMNS, wmma::mem_row_major);
}

template <typename Stored, typename T, typename Sum, int M, int COLUMNS, int K>
void check_product(const char *name)
{
    Stored *a = random_below<Stored>(8), *b = random_below<Stored>(8);
    Sum *c = managed<Sum>();
    tensor_product<Stored, T, Sum, M, COLUMNS, K><<<1, 32>>>(c, a, b);
    check(name, c, M * COLUMNS, [&](int i) {
        float sum = 1;
        for (int k = 0; k < K; k++)
            sum += float(a[i / COLUMNS * 32 + k]) * float(b[i % COLUMNS * 32 + k]);
        return Sum(sum);
    });
}

template <typename Test> int count_in(int first, int end, Test test)
{
    int count = 0;
    for (int i = first; i < end; i++)
        count += test(i);
    return count;
}

void check_warps(const int *in)
{
    int *out = managed<int>();
    warp_scan<<<4, 256>>>(out, in);
    check("warp_scan", out, N, [&](int i) {
        return std::accumulate(in + i / 32 * 32, in + i + 1, in[i / 8 * 8 + 3] + in[i ^ 5]);
    });
    unsigned *masks = managed<unsigned>();
    votes<<<4, 256>>>(masks, in);
    check("votes", masks, N, [&](int i) {
        unsigned sum =
            count_in(i / 256 * 256, i / 256 * 256 + 256, [&](int k) { return in[k] > 50; });
        for (int k = i / 32 * 32; in[i] & 1 && k < i / 32 * 32 + 32; k++)
            sum += (in[k] & 1) * in[k] + (unsigned(in[k] % 4 == in[i] % 4) << k % 32);
        return sum;
    });
    compaction<<<4, 256>>>(out = managed<int>(), in);
    check("compaction", out, N, [&](int i) {
        return in[i] % 3 ? 0 : count_in(i / 32 * 32, i, [&](int k) { return in[k] % 3 == 0; });
    });
}

void check_blocks(const int *in)
{
    int *out = managed<int>(), sorted[N];
    std::copy(in, in + N, out);
    std::partial_sort_copy(in, in + N, sorted, sorted + N);
    bitonic_sort<<<1, N, N * sizeof(int)>>>(out);
    check("bitonic_sort", out, N, [&](int i) { return sorted[i]; });
    staged_copy<<<4, 256>>>(out, in);
    check("staged_copy", out, N, [&](int i) { return in[i ^ 255]; });
    barrier_object<<<4, 256>>>(out, in);
    check("barrier_object", out, N, [&](int i) { return in[i ^ 77]; });
    cudaMemcpyToSymbol(weights, in, sizeof weights);
    convolution<<<dim3(2, 1, 2), dim3(8, 8, 4)>>>(out, in);
    check("convolution", out, N, [&](int i) {
        return count_in(0, 27, [&](int k) {
            return in[k] * in[((i / 128 + k / 9) % 8 * 8 + (i / 16 + k / 3 % 3) % 8) * 16 +
                              (i + k % 3) % 16];
        });
    });
    device_heap<<<4, 64>>>(out = managed<int>());
    check("device_heap", out, 256, [](int i) { return i; });
}

void check_grids(const int *in)
{
    double *totals = managed<double>(), sum = std::accumulate(in, in + N, 0);
    uint64_t bits = 0;
    for (int i = 0; i < N; i++)
        bits ^= 1ull << in[i] % 50;
    double wanted[] = {double(*std::max_element(in, in + N)), double(bits), sum, N, sum / 4};
    atomics<<<8, 128>>>(totals, in);
    check("atomics", totals, 5, [&](int i) { return wanted[i]; });
    int *out = managed<int>(), *sums = managed<int>();
    spin_lock<<<3, 48>>>(out);
    check("spin_lock", out, 1, [](int) { return 144; });
    relay<<<20, 1>>>(out = managed<int>());
    check("relay", out, 20, [](int i) { return 20 - i; });
    void *arguments[] = {&out, &sums, &in};
    cudaLaunchCooperativeKernel((void *)whole_grid, 8, 128, arguments);
    check("whole_grid", out, N, [&](int i) {
        const int *tile = in + (N - 1 - i) / 16 * 16;
        return std::accumulate(tile, tile + 16, in[i / 64 * 64 + 40]);
    });
}

int main()
{
    const int *in = random_below<int>(100);
    check_warps(in);
    check_blocks(in);
    check_grids(in);
    check_product<half, half, float, 16, 16, 16>("half_product");
    check_product<half, half, half, 32, 8, 16>("tall_half_product");
    check_product<nv_bfloat16, nv_bfloat16, float, 8, 32, 16>("brain_product");
    check_product<float, wmma::precision::tf32, float, 16, 16, 8>("tf32_product");
    check_product<signed char, signed char, int, 16, 16, 16>("byte_product");
    check_product<double, double, double, 8, 8, 4>("double_product");
}
