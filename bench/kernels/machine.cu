// Microbenchmarks for the constants of a timing model's machine file.
#include "machine_arithmetic.cuh"
#include "machine_memory.cuh"

constexpr int BARRIERS = 64; // in a loop's body
constexpr int ATOMICS = 16;

__global__ void repeat_barrier(long long *cycles, int iterations)
{
    time_loop(cycles, iterations, [] {
#pragma unroll
        for (int i = 0; i < BARRIERS; i++)
            __syncthreads();
    });
}

static void measure_barriers(Machine &machine)
{
    for (int threads = WARP; threads <= FULL_BLOCK; threads *= 2) {
        auto launch = [&](int count) {
            repeat_barrier<<<1, threads>>>(machine.cycles.data, count);
        };
        machine.measure("barrier", std::to_string(threads) + " threads", "cycles",
                        [&] { return machine.cycles_per_iteration(64, launch) / BARRIERS; });
    }
}

// `mask` and `amount` are arguments so that the compiler cannot combine a warp's additions.
template <typename T, bool in_shared, bool dependent>
__global__ void repeat_atomic(long long *cycles, int iterations, T *counters, unsigned mask,
                              T amount)
{
    __shared__ T shared_counters[FULL_BLOCK];
    unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    if (in_shared)
        shared_counters[threadIdx.x] = 0;
    T *counter = in_shared ? &shared_counters[me & mask] : &counters[me & mask];
    time_loop(cycles, iterations, [&] {
#pragma unroll
        for (int i = 0; i < ATOMICS; i++) {
            T before = atomicAdd(counter, amount);
            if (dependent)
                amount = before;
        }
    });
    if (in_shared)
        counters[me] = shared_counters[threadIdx.x];
}

template <typename T> static void measure_atomics(Machine &machine, const std::string &type)
{
    int blocks = machine.resident_blocks();
    DeviceArray<T> counters(blocks * FULL_BLOCK);
    auto launch = [&](auto kernel, int grid, int threads, unsigned mask, int iterations) {
        kernel<<<grid, threads>>>(machine.cycles.data, iterations, counters.data, mask, 1);
    };
    auto cycles_per_atomic = [&](auto kernel, int threads, unsigned mask, int iterations) {
        auto run = [&](int count) { launch(kernel, 1, threads, mask, count); };
        return machine.cycles_per_iteration(iterations, run) / ATOMICS;
    };
    auto verify_total = [&](const char *name, auto kernel, int grid, unsigned mask) {
        counters.fill_bytes(0);
        launch(kernel, grid, FULL_BLOCK, mask, 1);
        finish_launches();
        std::vector<T> totals = counters.download();
        machine.verify(name, std::accumulate(totals.begin(), totals.end(), 0.0) ==
                                 (double)grid * FULL_BLOCK * ATOMICS);
    };

    counters.fill_bytes(0);
    machine.measure("shared_atomic_latency", type, "cycles",
                    [&] { return cycles_per_atomic(repeat_atomic<T, true, true>, 1, ~0u, 64); });
    machine.measure("global_atomic_latency", type, "cycles",
                    [&] { return cycles_per_atomic(repeat_atomic<T, false, true>, 1, ~0u, 64); });

    auto in_shared = repeat_atomic<T, true, false>, in_global = repeat_atomic<T, false, false>;
    for (unsigned mask : {~0u, 0u}) {
        std::string parameter = type + (mask ? " own address" : " one address");
        int iterations = mask ? 16 : 1;
        verify_total("shared_atomic_throughput", in_shared, 1, mask);
        machine.measure("shared_atomic_throughput", parameter, "lanes/cycle/SM", [&] {
            return FULL_BLOCK / cycles_per_atomic(in_shared, FULL_BLOCK, mask, iterations);
        });
        verify_total("global_atomic_throughput", in_global, blocks, mask);
        machine.measure("global_atomic_throughput", parameter, "lanes/ns", [&] {
            auto run = [&] { launch(in_global, blocks, FULL_BLOCK, mask, iterations); };
            return 1e-3 * counters.count * ATOMICS * iterations / microseconds_per_launch(1, run);
        });
    }
}

__global__ void empty()
{
}

static void measure_launches(Machine &machine)
{
    auto launch = [] { empty<<<1, WARP>>>(); };
    machine.measure("event_pair", "no kernel", "us",
                    [] { return microseconds_per_launch(1, [] {}); });
    machine.measure("empty_kernel", "alone", "us",
                    [&] { return microseconds_per_launch(1, launch); });
    machine.measure("empty_kernel", "batch of 32", "us",
                    [&] { return microseconds_per_launch(32, launch); });

    constexpr int blocks = 1 << 20;
    for (int threads = WARP; threads <= FULL_BLOCK; threads *= 2)
        machine.measure("block_dispatch", std::to_string(threads) + " threads", "blocks/us", [&] {
            return blocks / microseconds_per_launch(1, [&] { empty<<<blocks, threads>>>(); });
        });
}

__device__ long long global_nanoseconds()
{
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void compare_clocks(double *megahertz, long long cycles, float *out)
{
    float x = threadIdx.x * 1e-3f;
    long long start_time = global_nanoseconds(), start = clock64(), now;
    do {
#pragma unroll
        for (int i = 0; i < CHEAP_STEPS; i++)
            x = fmaf(x, -x, 1.9f); // chaotic, so that bits keep switching and drawing power
        now = clock64();
    } while (now - start < cycles);
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *megahertz = 1e3 * (now - start) / (global_nanoseconds() - start_time);
    out[threadIdx.x] = x;
}

static void measure_clock(Machine &machine)
{
    DeviceArray<double> megahertz(1);
    DeviceArray<float> out(FULL_BLOCK);
    auto measure = [&](const char *load, int blocks, int threads) {
        machine.measure("sm_clock", load, "MHz", [&] {
            compare_clocks<<<blocks, threads>>>(megahertz.data, 40000000, out.data);
            finish_launches();
            return megahertz.download()[0];
        });
    };
    measure("one warp", 1, WARP);
    measure("fp32 on every SM", machine.device.multiProcessorCount, FULL_BLOCK);
}

static void print_properties()
{
    static const struct {
        const char *name, *unit;
        cudaDeviceAttr attribute;
    } properties[] = {
        {"compute_capability_major", "", cudaDevAttrComputeCapabilityMajor},
        {"compute_capability_minor", "", cudaDevAttrComputeCapabilityMinor},
        {"sms", "", cudaDevAttrMultiProcessorCount},
        {"threads_per_sm", "", cudaDevAttrMaxThreadsPerMultiProcessor},
        {"blocks_per_sm", "", cudaDevAttrMaxBlocksPerMultiprocessor},
        {"registers_per_sm", "", cudaDevAttrMaxRegistersPerMultiprocessor},
        {"shared_per_sm", "bytes", cudaDevAttrMaxSharedMemoryPerMultiprocessor},
        {"shared_per_block", "bytes", cudaDevAttrMaxSharedMemoryPerBlock},
        {"shared_per_block_opt_in", "bytes", cudaDevAttrMaxSharedMemoryPerBlockOptin},
        {"shared_reserved_per_block", "bytes", cudaDevAttrReservedSharedMemoryPerBlock},
        {"constant_memory", "bytes", cudaDevAttrTotalConstantMemory},
        {"l2", "bytes", cudaDevAttrL2CacheSize},
        {"sm_clock", "kHz", cudaDevAttrClockRate},
        {"memory_clock", "kHz", cudaDevAttrMemoryClockRate},
        {"memory_bus", "bits", cudaDevAttrGlobalMemoryBusWidth},
    };
    for (const auto &property : properties) {
        int value;
        CHECK(cudaDeviceGetAttribute(&value, property.attribute, 0));
        printf("property,%s,%s,%d,%d,%d\n", property.name, property.unit, value, value, value);
    }
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv, "the MiB that the DRAM tests cover", 64, 8192);
    if (options.size & (options.size - 1) || options.repeats == 0)
        exit_with_usage(argv[0], "SIZE must be a power of two, and REPEATS at least 1.");
    Machine machine(options.repeats);
    print_properties();
    measure_clock(machine);
    measure_launches(machine);
    measure_arithmetic(machine);
    measure_barriers(machine);
    measure_shared_bandwidth(machine);
    measure_global_bandwidth(machine, options.size * MIB);
    measure_latencies(machine, options.size * MIB);
    measure_atomics<unsigned>(machine, "int");
    measure_atomics<float>(machine, "fp32");
    return machine.failures != 0;
}
