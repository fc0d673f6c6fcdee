// Transposes a square matrix, with a plain copy as the ceiling.
#include "harness.cuh"

constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 8;

__global__ void transpose_copy(float *out, const float *in, int n)
{
    int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    for (int i = 0; i < TILE; i += BLOCK_ROWS)
        out[(row + i) * n + column] = in[(row + i) * n + column];
}

__global__ void transpose_naive(float *out, const float *in, int n)
{
    int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    for (int i = 0; i < TILE; i += BLOCK_ROWS)
        out[column * n + row + i] = in[(row + i) * n + column];
}

template <int padding> __device__ void transpose_through_tile(float *out, const float *in, int n)
{
    __shared__ float tile[TILE][TILE + padding];
    int x = threadIdx.x, y = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int i = 0; i < TILE; i += BLOCK_ROWS)
        tile[y + i][x] = in[(top + y + i) * n + left + x];
    __syncthreads();
    for (int i = 0; i < TILE; i += BLOCK_ROWS)
        out[(left + y + i) * n + top + x] = tile[x][y + i];
}

// A column of the tile lies in one bank: a 32-way conflict.
__global__ void transpose_shared(float *out, const float *in, int n)
{
    transpose_through_tile<0>(out, in, n);
}

__global__ void transpose_padded(float *out, const float *in, int n)
{
    transpose_through_tile<1>(out, in, n);
}

int main(int argc, char **argv)
{
    Suite suite(parse_options(argc, argv, "the side of the matrix", TILE, 32768));
    int n = suite.options.size;
    std::vector<float> input = Random{2}.floats((size_t)n * n);
    DeviceArray<float> in(input), out(input.size());

    auto run = [&](const char *name, auto function, auto expected) {
        Kernel kernel = {name, dim3(n / TILE, n / TILE), dim3(TILE, BLOCK_ROWS), 0, 8.0 * n * n};
        suite.run(kernel, function, out, {}, expected, in.data, n);
    };
    auto transposed = [&](size_t at) { return input[at % n * n + at / n]; };
    run("transpose_copy", transpose_copy, [&](size_t at) { return input[at]; });
    run("transpose_naive", transpose_naive, transposed);
    run("transpose_shared", transpose_shared, transposed);
    run("transpose_padded", transpose_padded, transposed);
    return suite.failures != 0;
}
