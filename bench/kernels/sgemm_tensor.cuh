// Half-precision products, accumulated in single precision. Eight warps take 64 x 32 outputs each.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include "harness.cuh"

constexpr int TENSOR_TILE = 128;
constexpr int TENSOR_DEPTH = 32;
constexpr int TENSOR_THREADS = 256;
constexpr int WARP_ROWS = 64, WARP_COLUMNS = 32;
constexpr int CHUNK = 8; // halves in 16 bytes

// The padding puts the eight rows of a matrix load in different banks.
struct __align__(32) HalfTiles
{
    half a[TENSOR_TILE][TENSOR_DEPTH + CHUNK];
    half b[TENSOR_DEPTH][TENSOR_TILE + CHUNK];
};

template <bool asynchronous> __device__ void copy_chunk(half *to, const half *from)
{
    if constexpr (asynchronous)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from)
                     : "memory");
    else
        *(uint4 *)to = *(const uint4 *)from;
}

template <bool asynchronous>
__device__ void stage_tiles(HalfTiles &tiles, const half *a, const half *b, int n, int base)
{
    int top = blockIdx.y * TENSOR_TILE, left = blockIdx.x * TENSOR_TILE;
#pragma unroll
    for (int pass = 0; pass < TENSOR_TILE * TENSOR_DEPTH / (TENSOR_THREADS * CHUNK); pass++) {
        unsigned at = (pass * TENSOR_THREADS + threadIdx.x) * CHUNK;
        int row = at / TENSOR_DEPTH, column = at % TENSOR_DEPTH;
        copy_chunk<asynchronous>(&tiles.a[row][column], &a[(top + row) * n + base + column]);
        row = at / TENSOR_TILE, column = at % TENSOR_TILE;
        copy_chunk<asynchronous>(&tiles.b[row][column], &b[(base + row) * n + left + column]);
    }
}

__device__ inline int2 warp_corner()
{
    constexpr int across = TENSOR_TILE / WARP_COLUMNS;
    int warp = threadIdx.x / WARP;
    return make_int2(warp % across * WARP_COLUMNS, warp / across * WARP_ROWS);
}

__global__ void __launch_bounds__(TENSOR_THREADS)
    hgemm_wmma(float *c, const half *a, const half *b, int n)
{
    using namespace nvcuda::wmma;
    constexpr int down = WARP_ROWS / 16, across = WARP_COLUMNS / 16;
    __shared__ HalfTiles tiles;
    int2 corner = warp_corner();
    fragment<accumulator, 16, 16, 16, float> sums[down][across];
    for (int i = 0; i < down; i++)
        for (int j = 0; j < across; j++)
            fill_fragment(sums[i][j], 0);

    for (int base = 0; base < n; base += TENSOR_DEPTH) {
        stage_tiles<false>(tiles, a, b, n, base);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TENSOR_DEPTH; k += 16) {
            fragment<matrix_a, 16, 16, 16, half, row_major> from_a;
            fragment<matrix_b, 16, 16, 16, half, row_major> from_b[across];
            for (int j = 0; j < across; j++)
                load_matrix_sync(from_b[j], &tiles.b[k][corner.x + j * 16], TENSOR_TILE + CHUNK);
            for (int i = 0; i < down; i++) {
                load_matrix_sync(from_a, &tiles.a[corner.y + i * 16][k], TENSOR_DEPTH + CHUNK);
                for (int j = 0; j < across; j++)
                    mma_sync(sums[i][j], from_a, from_b[j], sums[i][j]);
            }
        }
        __syncthreads();
    }
    c += (blockIdx.y * TENSOR_TILE + corner.y) * n + blockIdx.x * TENSOR_TILE + corner.x;
    for (int i = 0; i < down; i++)
        for (int j = 0; j < across; j++)
            store_matrix_sync(&c[i * 16 * n + j * 16], sums[i][j], n, mem_row_major);
}

template <bool transposed> __device__ uint4 load_matrices(const half *row)
{
    uint4 loaded;
    unsigned address = __cvta_generic_to_shared(row);
    if constexpr (transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
                     : "r"(address)
                     : "memory");
    return loaded;
}

__device__ inline void multiply_16x8x16(float4 &sum, uint4 a, unsigned b_low, unsigned b_high)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
}

__global__ void __launch_bounds__(TENSOR_THREADS)
    hgemm_mma(float *c, const half *a, const half *b, int n)
{
    constexpr int down = WARP_ROWS / 16, across = WARP_COLUMNS / 16;
    __shared__ HalfTiles stages[2];
    int2 corner = warp_corner();
    int lane = threadIdx.x % WARP;
    int lane_row = lane % 16, lane_column = lane / 16 * CHUNK;
    float4 sums[down][2 * across] = {};

    stage_tiles<true>(stages[0], a, b, n, 0);
    for (int base = 0, stage = 0; base < n; base += TENSOR_DEPTH, stage ^= 1) {
        asm volatile("cp.async.wait_all;" : : : "memory");
        // One barrier both publishes this stage and frees the other.
        __syncthreads();
        if (base + TENSOR_DEPTH < n)
            stage_tiles<true>(stages[stage ^ 1], a, b, n, base + TENSOR_DEPTH);
        const HalfTiles &tiles = stages[stage];
#pragma unroll
        for (int k = 0; k < TENSOR_DEPTH; k += 16) {
            uint4 from_b[across];
            for (int j = 0; j < across; j++)
                from_b[j] =
                    load_matrices<true>(&tiles.b[k + lane_row][corner.x + j * 16 + lane_column]);
            for (int i = 0; i < down; i++) {
                uint4 from_a =
                    load_matrices<false>(&tiles.a[corner.y + i * 16 + lane_row][k + lane_column]);
                for (int j = 0; j < across; j++) {
                    multiply_16x8x16(sums[i][2 * j], from_a, from_b[j].x, from_b[j].y);
                    multiply_16x8x16(sums[i][2 * j + 1], from_a, from_b[j].z, from_b[j].w);
                }
            }
        }
    }
    c += (blockIdx.y * TENSOR_TILE + corner.y + lane / 4) * n;
    c += blockIdx.x * TENSOR_TILE + corner.x + lane % 4 * 2;
    for (int i = 0; i < down; i++)
        for (int j = 0; j < 2 * across; j++) {
            *(float2 *)&c[i * 16 * n + j * 8] = make_float2(sums[i][j].x, sums[i][j].y);
            *(float2 *)&c[(i * 16 + 8) * n + j * 8] = make_float2(sums[i][j].z, sums[i][j].w);
        }
}
