// Ordinary kernels of other kinds. They are for checking a timing model: never fit one to them.
#include "harness.cuh"

constexpr int THREADS = 256;
constexpr int ROW = 1024; // the input as a matrix has rows of this length
constexpr int STRIDE = 8; // floats in a sector, so each lane uses a sector of its own
constexpr int BINS = 256;
constexpr int BYTES_PER_THREAD = 16;
constexpr int ELEMENTS_PER_BODY = 1024, ELEMENTS_PER_SPARSE_ROW = 16;
constexpr float EPSILON = 1e-5f, SOFTENING = 1e-2f;

__device__ int global_thread()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// The floor under every time in these tables.
__global__ void store_one(float *out)
{
    *out = 1;
}

__global__ void saxpy(float *out, float a, const float *x, const float *y)
{
    int i = global_thread();
    out[i] = a * x[i] + y[i];
}

__global__ void strided_read(float *out, const float *in)
{
    int i = global_thread();
    out[i] = in[i * STRIDE];
}

template <typename Combine> __device__ float across_block(float value, Combine combine)
{
    __shared__ float of_warp[THREADS / WARP];
    for (int gap = WARP / 2; gap > 0; gap /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, gap));
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < THREADS / WARP; warp++)
        value = combine(value, of_warp[warp]);
    __syncthreads();
    return value;
}

__device__ float block_sum(float value)
{
    return across_block(value, [](float a, float b) { return a + b; });
}

__global__ void softmax(float *out, const float *in)
{
    in += blockIdx.x * ROW, out += blockIdx.x * ROW;
    float peak = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < ROW; i += THREADS)
        peak = fmaxf(peak, in[i]);
    peak = across_block(peak, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < ROW; i += THREADS)
        sum += expf(in[i] - peak);
    sum = block_sum(sum);
    for (int i = threadIdx.x; i < ROW; i += THREADS)
        out[i] = expf(in[i] - peak) / sum;
}

__global__ void layer_norm(float *out, const float *in, const float *gain, const float *bias)
{
    in += blockIdx.x * ROW, out += blockIdx.x * ROW;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < ROW; i += THREADS)
        sum += in[i];
    float mean = block_sum(sum) / ROW;
    for (int i = threadIdx.x; i < ROW; i += THREADS)
        squares += (in[i] - mean) * (in[i] - mean);
    float scale = rsqrtf(block_sum(squares) / ROW + EPSILON);
    for (int i = threadIdx.x; i < ROW; i += THREADS)
        out[i] = (in[i] - mean) * scale * gain[i] + bias[i];
}

__global__ void stencil(float *out, const float *in, int rows)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int at = y * ROW + x;
    if (x == 0 || y == 0 || x == ROW - 1 || y == rows - 1)
        out[at] = in[at];
    else
        out[at] = 0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - ROW] + in[at + ROW]);
}

__global__ void histogram(unsigned *counts, const uint8_t *in, int n)
{
    static_assert(BINS == THREADS, "a thread clears and flushes one bin");
    __shared__ unsigned block_counts[BINS];
    block_counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = global_thread(); i < n; i += gridDim.x * THREADS)
        atomicAdd(&block_counts[in[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], block_counts[threadIdx.x]);
}

// Inclusive prefix sums within each block.
__global__ void block_scan(float *out, const float *in)
{
    __shared__ float warp_totals[THREADS / WARP];
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    float value = in[global_thread()];
    for (int gap = 1; gap < WARP; gap *= 2) {
        float earlier = __shfl_up_sync(ALL_LANES, value, gap);
        if (lane >= gap)
            value += earlier;
    }
    if (lane == WARP - 1)
        warp_totals[warp] = value;
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++)
        value += warp_totals[earlier];
    out[global_thread()] = value;
}

__host__ __device__ int collatz_steps(unsigned value)
{
    int steps = 0;
    for (; value != 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

__global__ void divergent_loop(int *out, const unsigned *in)
{
    out[global_thread()] = collatz_steps(in[global_thread()]);
}

// A body is its position, with its mass in w.
__global__ void n_body(float *accelerations, const float4 *bodies, int count)
{
    __shared__ float4 tile[THREADS];
    float4 me = bodies[global_thread()];
    float3 sum = {};
    for (int base = 0; base < count; base += THREADS) {
        tile[threadIdx.x] = bodies[base + threadIdx.x];
        __syncthreads();
        for (int i = 0; i < THREADS; i++) {
            float x = tile[i].x - me.x, y = tile[i].y - me.y, z = tile[i].z - me.z;
            float inverse = rsqrtf(x * x + y * y + z * z + SOFTENING);
            float pull = tile[i].w * inverse * inverse * inverse;
            sum.x += x * pull, sum.y += y * pull, sum.z += z * pull;
        }
        __syncthreads();
    }
    ((float3 *)accelerations)[global_thread()] = sum;
}

// Compressed sparse rows, a thread for each row.
__global__ void sparse_matrix_vector(float *out, const int *starts, const int *columns,
                                     const float *values, const float *x)
{
    int row = global_thread();
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    out[row] = sum;
}

static void run_elementwise(Suite &suite, Random &random, int n)
{
    std::vector<float> x = random.floats(n), y = random.floats(n);
    DeviceArray<float> device_x(x), device_y(y), out(n), picked(n / STRIDE), one(1);
    int rows = n / ROW;

    suite.run({"store_one", 1, 1, 0, 4}, store_one, one, {}, [](size_t) { return 1; });

    auto scaled = [&](size_t at) { return 2.5 * x[at] + y[at]; };
    suite.run({"saxpy", n / THREADS, THREADS, 2.0 * n, 12.0 * n}, saxpy, out, {1e-6}, scaled, 2.5f,
              device_x.data, device_y.data);

    auto strided = [&](size_t at) { return x[at * STRIDE]; };
    suite.run({"strided_read", n / STRIDE / THREADS, THREADS, 0, 8.0 * n / STRIDE}, strided_read,
              picked, {}, strided, device_x.data);

    auto smoothed = [&](size_t at) -> double {
        int column = at % ROW, row = at / ROW;
        if (column == 0 || row == 0 || column == ROW - 1 || row == rows - 1)
            return x[at];
        return ((double)x[at] + x[at - 1] + x[at + 1] + x[at - ROW] + x[at + ROW]) / 5;
    };
    suite.run({"stencil", dim3(ROW / 32, rows / 8), dim3(32, 8), 5.0 * n, 8.0 * n}, stencil, out,
              {1e-6}, smoothed, device_x.data, rows);
}

static void run_rowwise(Suite &suite, Random &random, int n)
{
    std::vector<float> x = random.floats(n), gain = random.floats(ROW), bias = random.floats(ROW);
    DeviceArray<float> in(x), device_gain(gain), device_bias(bias), out(n);
    Reference reference = {1e-5, 1 << 13};
    auto row_sum = [&](size_t at, auto term) {
        double sum = 0;
        for (int i = 0; i < ROW; i++)
            sum += term((double)x[at / ROW * ROW + i]);
        return sum;
    };

    auto share = [&](size_t at) {
        return exp((double)x[at]) / row_sum(at, [](double value) { return exp(value); });
    };
    suite.run({"softmax", n / ROW, THREADS, 0, 8.0 * n}, softmax, out, reference, share, in.data);

    auto normalised = [&](size_t at) {
        double mean = row_sum(at, [](double value) { return value; }) / ROW;
        double variance = row_sum(at, [&](double v) { return (v - mean) * (v - mean); }) / ROW;
        return (x[at] - mean) / sqrt(variance + EPSILON) * gain[at % ROW] + bias[at % ROW];
    };
    suite.run({"layer_norm", n / ROW, THREADS, 0, 8.0 * n}, layer_norm, out, reference, normalised,
              in.data, device_gain.data, device_bias.data);

    auto prefix = [&](size_t at) {
        double sum = 0;
        for (size_t i = at / THREADS * THREADS; i <= at; i++)
            sum += x[i];
        return sum;
    };
    suite.run({"block_scan", n / THREADS, THREADS, 0, 8.0 * n}, block_scan, out, reference, prefix,
              in.data);
}

static void run_histogram(Suite &suite, Random &random, int n)
{
    std::vector<uint8_t> bytes(n);
    std::vector<unsigned> counts(BINS);
    for (uint8_t &byte : bytes) {
        byte = random.below(BINS);
        counts[byte]++;
    }
    DeviceArray<uint8_t> in(bytes);
    DeviceArray<unsigned> out(BINS);
    auto expected = [&](size_t bin) { return counts[bin]; };
    suite.run({"histogram", n / THREADS / BYTES_PER_THREAD, THREADS, 0, 1.0 * n}, histogram, out,
              {0, BINS, 0}, expected, in.data, n);
}

static void run_divergent_loop(Suite &suite, Random &random, int n)
{
    std::vector<unsigned> starts(n);
    // No sequence that starts this low overflows 32 bits.
    for (unsigned &start : starts)
        start = 1 + random.below(1 << 16);
    DeviceArray<unsigned> in(starts);
    DeviceArray<int> out(n);
    auto expected = [&](size_t at) { return collatz_steps(starts[at]); };
    suite.run({"divergent_loop", n / THREADS, THREADS, 0, 8.0 * n}, divergent_loop, out, {},
              expected, in.data);
}

static void run_n_body(Suite &suite, Random &random, int count)
{
    std::vector<float> bodies = random.floats(4 * count, 0, 1);
    DeviceArray<float> in(bodies), out(3 * count);
    auto expected = [&](size_t at) {
        const float *me = &bodies[at / 3 * 4];
        double sum = 0;
        for (int i = 0; i < count; i++) {
            const float *other = &bodies[4 * i];
            double squared = SOFTENING;
            for (int axis = 0; axis < 3; axis++)
                squared += ((double)other[axis] - me[axis]) * ((double)other[axis] - me[axis]);
            sum += ((double)other[at % 3] - me[at % 3]) * other[3] / (squared * sqrt(squared));
        }
        return sum;
    };
    suite.run({"n_body", count / THREADS, THREADS, 19.0 * count * count, 28.0 * count}, n_body, out,
              {1e-4, 768}, expected, (const float4 *)in.data, count);
}

static void run_sparse(Suite &suite, Random &random, int rows)
{
    std::vector<int> starts = {0}, columns;
    for (int row = 0; row < rows; row++) {
        for (int left = 1 + random.below(2 * ELEMENTS_PER_SPARSE_ROW - 1); left > 0; left--)
            columns.push_back(random.below(rows));
        starts.push_back(columns.size());
    }
    std::vector<float> values = random.floats(columns.size()), x = random.floats(rows);
    DeviceArray<int> device_starts(starts), device_columns(columns);
    DeviceArray<float> device_values(values), device_x(x), out(rows);
    auto expected = [&](size_t row) {
        double sum = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++)
            sum += (double)values[i] * x[columns[i]];
        return sum;
    };
    Kernel kernel = {"sparse_matrix_vector", rows / THREADS, THREADS, 2.0 * values.size(),
                     8.0 * values.size() + 12.0 * rows};
    suite.run(kernel, sparse_matrix_vector, out, {1e-5}, expected, device_starts.data,
              device_columns.data, device_values.data, device_x.data);
}

int main(int argc, char **argv)
{
    Suite suite(parse_options(argc, argv, "the number of elements", 8 * ROW, 1 << 28));
    int n = suite.options.size;
    Random random = {4};
    run_elementwise(suite, random, n);
    run_rowwise(suite, random, n);
    run_histogram(suite, random, n);
    run_divergent_loop(suite, random, n);
    run_n_body(suite, random, std::max(n / ELEMENTS_PER_BODY / THREADS, 1) * THREADS);
    run_sparse(suite, random, n / ELEMENTS_PER_SPARSE_ROW);
    return suite.failures != 0;
}
