// C = A B for square row-major matrices: the single-precision ladder, then the tensor cores.
#include "harness.cuh"
#include "sgemm_tensor.cuh"

constexpr int TILE = 32; // side of a block's outputs, without register blocking
constexpr int TILE_1D = 64;
constexpr int TILE_2D = 128;
constexpr int DEPTH = 8; // columns of A staged at a time, with register blocking
constexpr int PATCH = 8; // side of a thread's outputs
constexpr int THREADS_1D = TILE_1D * TILE_1D / PATCH;
constexpr int THREADS_2D = TILE_2D * TILE_2D / (PATCH * PATCH);

__device__ float row_times_column(const float *a, const float *b, int n, int row, int column)
{
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    return sum;
}

// Lanes run down a column, so each reads a different row of A.
__global__ void sgemm_naive(float *c, const float *a, const float *b, int n)
{
    int row = blockIdx.x * TILE + threadIdx.x;
    int column = blockIdx.y * TILE + threadIdx.y;
    c[row * n + column] = row_times_column(a, b, n, row, column);
}

__global__ void sgemm_coalesced(float *c, const float *a, const float *b, int n)
{
    int row = blockIdx.y * TILE + threadIdx.y;
    int column = blockIdx.x * TILE + threadIdx.x;
    c[row * n + column] = row_times_column(a, b, n, row, column);
}

__global__ void sgemm_shared(float *c, const float *a, const float *b, int n)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int base = 0; base < n; base += TILE) {
        a_tile[y][x] = a[row * n + base + x];
        b_tile[y][x] = b[(base + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void __launch_bounds__(THREADS_1D)
    sgemm_blocked_1d(float *c, const float *a, const float *b, int n)
{
    __shared__ float a_tile[TILE_1D][DEPTH], b_tile[DEPTH][TILE_1D];
    int top = blockIdx.y * TILE_1D, left = blockIdx.x * TILE_1D;
    int x = threadIdx.x % TILE_1D, y = threadIdx.x / TILE_1D;
    int a_row = threadIdx.x / DEPTH, a_column = threadIdx.x % DEPTH;
    float sums[PATCH] = {};
    for (int base = 0; base < n; base += DEPTH) {
        a_tile[a_row][a_column] = a[(top + a_row) * n + base + a_column];
        b_tile[y][x] = b[(base + y) * n + left + x];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < PATCH; i++)
                sums[i] += a_tile[y * PATCH + i][k] * b_tile[k][x];
        __syncthreads();
    }
    for (int i = 0; i < PATCH; i++)
        c[(top + y * PATCH + i) * n + left + x] = sums[i];
}

__global__ void __launch_bounds__(THREADS_2D)
    sgemm_blocked_2d(float *c, const float *a, const float *b, int n)
{
    __shared__ float a_tile[TILE_2D][DEPTH], b_tile[DEPTH][TILE_2D];
    int top = blockIdx.y * TILE_2D, left = blockIdx.x * TILE_2D;
    int x = threadIdx.x % (TILE_2D / PATCH) * PATCH, y = threadIdx.x / (TILE_2D / PATCH) * PATCH;
    float sums[PATCH][PATCH] = {};
    for (int base = 0; base < n; base += DEPTH) {
#pragma unroll
        for (int pass = 0; pass < TILE_2D * DEPTH / THREADS_2D; pass++) {
            unsigned at = pass * THREADS_2D + threadIdx.x;
            a_tile[at / DEPTH][at % DEPTH] = a[(top + at / DEPTH) * n + base + at % DEPTH];
            b_tile[at / TILE_2D][at % TILE_2D] = b[(base + at / TILE_2D) * n + left + at % TILE_2D];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < PATCH; i++)
                for (int j = 0; j < PATCH; j++)
                    sums[i][j] += a_tile[y + i][k] * b_tile[k][x + j];
        __syncthreads();
    }
    for (int i = 0; i < PATCH; i++)
        for (int j = 0; j < PATCH; j++)
            c[(top + y + i) * n + left + x + j] = sums[i][j];
}

// A's tile is stored transposed, so that a thread's values of both operands are contiguous.
__global__ void __launch_bounds__(THREADS_2D)
    sgemm_vectorised(float *c, const float *a, const float *b, int n)
{
    __shared__ __align__(16) float a_tile[DEPTH][TILE_2D], b_tile[DEPTH][TILE_2D];
    int top = blockIdx.y * TILE_2D, left = blockIdx.x * TILE_2D;
    int x = threadIdx.x % (TILE_2D / PATCH) * PATCH, y = threadIdx.x / (TILE_2D / PATCH) * PATCH;
    int a_row = threadIdx.x * 4 / DEPTH, a_column = threadIdx.x * 4 % DEPTH;
    int b_row = threadIdx.x * 4 / TILE_2D, b_column = threadIdx.x * 4 % TILE_2D;
    float sums[PATCH][PATCH] = {};
    for (int base = 0; base < n; base += DEPTH) {
        float4 from_a = *(const float4 *)&a[(top + a_row) * n + base + a_column];
        a_tile[a_column][a_row] = from_a.x;
        a_tile[a_column + 1][a_row] = from_a.y;
        a_tile[a_column + 2][a_row] = from_a.z;
        a_tile[a_column + 3][a_row] = from_a.w;
        *(float4 *)&b_tile[b_row][b_column] =
            *(const float4 *)&b[(base + b_row) * n + left + b_column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < PATCH; i++)
                for (int j = 0; j < PATCH; j++)
                    sums[i][j] += a_tile[k][y + i] * b_tile[k][x + j];
        __syncthreads();
    }
    for (int i = 0; i < PATCH; i++)
        for (int j = 0; j < PATCH; j += 4)
            *(float4 *)&c[(top + y + i) * n + left + x + j] =
                make_float4(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
}

template <typename T> struct Product {
    Suite &suite;
    std::vector<T> a, b;
    DeviceArray<T> device_a, device_b;
    DeviceArray<float> device_c;

    Product(Suite &suite, const std::vector<float> &left, const std::vector<float> &right)
        : suite(suite), a(left.begin(), left.end()), b(right.begin(), right.end()), device_a(a),
          device_b(b), device_c(a.size())
    {
    }

    void run(const char *name, void (*function)(float *, const T *, const T *, int), int tile,
             dim3 block)
    {
        int n = suite.options.size;
        auto expected = [&](size_t at) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += (double)(float)a[at / n * n + k] * (float)b[k * n + at % n];
            return sum;
        };
        Kernel kernel = {name, dim3(n / tile, n / tile), block, 2.0 * n * n * n,
                         (2.0 * sizeof(T) + sizeof(float)) * n * n};
        suite.run(kernel, function, device_c, {1e-4, (size_t)(1 << 24) / n}, expected,
                  device_a.data, device_b.data, n);
    }
};

int main(int argc, char **argv)
{
    Suite suite(parse_options(argc, argv, "the side of the matrices", TILE_2D, 16384));
    size_t count = (size_t)suite.options.size * suite.options.size;
    Random random = {1};
    std::vector<float> a = random.floats(count), b = random.floats(count);

    Product<float> singles(suite, a, b);
    singles.run("sgemm_naive", sgemm_naive, TILE, dim3(TILE, TILE));
    singles.run("sgemm_coalesced", sgemm_coalesced, TILE, dim3(TILE, TILE));
    singles.run("sgemm_shared", sgemm_shared, TILE, dim3(TILE, TILE));
    singles.run("sgemm_blocked_1d", sgemm_blocked_1d, TILE_1D, THREADS_1D);
    singles.run("sgemm_blocked_2d", sgemm_blocked_2d, TILE_2D, THREADS_2D);
    singles.run("sgemm_vectorised", sgemm_vectorised, TILE_2D, THREADS_2D);

    Product<half> halves(suite, a, b);
    halves.run("hgemm_wmma", hgemm_wmma, TENSOR_TILE, TENSOR_THREADS);
    halves.run("hgemm_mma", hgemm_mma, TENSOR_TILE, TENSOR_THREADS);
    return suite.failures != 0;
}
