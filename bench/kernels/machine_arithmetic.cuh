// Latency and throughput of single operations, as chains in which each result feeds the next.
#pragma once

#include <type_traits>

#include "machine.cuh"

constexpr int CHEAP_STEPS = 256; // in a loop's body: enough to hide the branch
constexpr int COSTLY_STEPS = 16; // for whole sequences, which must fit the instruction cache
constexpr int INDEPENDENT_CHAINS = 4;

// `x` is the last result, `previous` the one before, and `k` a value that the compiler cannot see.
// Integer chains use `previous` because two steps with the same operand would be merged.
#define OPERATION(name, type, unrolled, ...) \
    struct name { \
        using Value = type; \
        static constexpr int steps = unrolled; \
        static __device__ Value step(Value x, Value previous, Value k) \
        { \
            __VA_ARGS__; \
            return x; \
        } \
    }

#define FLOAT_PTX(text) asm volatile(text : "+f"(x) : "f"(k))
#define WORD_PTX(text) asm volatile(text : "+r"(x) : "r"(previous), "r"(k))
#define MMA_PTX(shape_and_types) \
    asm volatile("mma.sync.aligned." shape_and_types \
                 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1,%2,%3};" \
                 : "+f"(x.x), "+f"(x.y), "+f"(x.z), "+f"(x.w) \
                 : "r"(__float_as_uint(k.x)), "r"(__float_as_uint(k.y)), \
                   "r"(__float_as_uint(k.z)), "r"(__float_as_uint(k.w)))

OPERATION(fp32_add, float, CHEAP_STEPS, x = x + k);
OPERATION(fp32_fma, float, CHEAP_STEPS, x = fmaf(x, k, k));
OPERATION(fp32_divide, float, COSTLY_STEPS, x = k / x);
OPERATION(fp32_sqrt, float, COSTLY_STEPS, x = sqrtf(x));
OPERATION(fp64_add, double, CHEAP_STEPS, x = x + k);
OPERATION(fp64_fma, double, CHEAP_STEPS, x = fma(x, k, k));
OPERATION(fp64_divide, double, COSTLY_STEPS, x = k / x);
OPERATION(half2_fma, unsigned, CHEAP_STEPS, WORD_PTX("fma.rn.f16x2 %0, %0, %2, %2;"));
OPERATION(int_add, unsigned, CHEAP_STEPS, WORD_PTX("add.u32 %0, %0, %1;"));
OPERATION(int_logic, unsigned, CHEAP_STEPS, WORD_PTX("lop3.b32 %0, %0, %1, %2, 0x6a;"));
OPERATION(int_shift, unsigned, CHEAP_STEPS, WORD_PTX("shf.l.wrap.b32 %0, %0, %1, %2;"));
OPERATION(int_multiply_add, unsigned, CHEAP_STEPS, WORD_PTX("mad.lo.u32 %0, %0, %1, %2;"));
OPERATION(int_divide, unsigned, COSTLY_STEPS, WORD_PTX("div.u32 %0, %2, %0;"));
OPERATION(int_divide_by_invariant, unsigned, COSTLY_STEPS, WORD_PTX("div.u32 %0, %0, %2;"));
OPERATION(special_rsqrt, float, CHEAP_STEPS, FLOAT_PTX("rsqrt.approx.ftz.f32 %0, %0;"));
OPERATION(special_exp2, float, CHEAP_STEPS, FLOAT_PTX("ex2.approx.ftz.f32 %0, %0;"));
OPERATION(special_sin, float, CHEAP_STEPS, FLOAT_PTX("sin.approx.ftz.f32 %0, %0;"));
// Results are reinterpreted, not converted back, so that a step is one conversion.
OPERATION(convert_fp32_to_int, float, CHEAP_STEPS, x = __int_as_float(__float2int_rz(x)));
OPERATION(convert_int_to_fp32, float, CHEAP_STEPS, x = __int2float_rn(__float_as_int(x)));
OPERATION(convert_fp32_to_fp64, float, CHEAP_STEPS, x = __int_as_float(__double2hiint(x)));
OPERATION(convert_fp32_to_half2, unsigned, CHEAP_STEPS, WORD_PTX("cvt.rn.f16x2.f32 %0, %0, %2;"));
OPERATION(shuffle, unsigned, CHEAP_STEPS, x = __shfl_xor_sync(ALL_LANES, x, 1));
OPERATION(mma_m16n8k16_half, float4, CHEAP_STEPS, MMA_PTX("m16n8k16.row.col.f32.f16.f16.f32"));
OPERATION(mma_m16n8k8_tf32, float4, CHEAP_STEPS, MMA_PTX("m16n8k8.row.col.f32.tf32.tf32.f32"));

// `values` holds a row of starting values for each chain, then a row of operands.
template <typename Operation, int chains>
__global__ void __launch_bounds__(FULL_BLOCK)
    run_chains(long long *cycles, int iterations, const typename Operation::Value *values,
               typename Operation::Value *results)
{
    using Value = typename Operation::Value;
    Value x[chains], previous[chains], k = values[INDEPENDENT_CHAINS * FULL_BLOCK + threadIdx.x];
    for (int chain = 0; chain < chains; chain++)
        x[chain] = previous[chain] = values[chain * FULL_BLOCK + threadIdx.x];
    time_loop(cycles, iterations, [&] {
#pragma unroll
        for (int step = 0; step < Operation::steps; step++) {
            int chain = step % chains;
            Value next = Operation::step(x[chain], previous[chain], k);
            previous[chain] = x[chain];
            x[chain] = next;
        }
    });
    for (int chain = 0; chain < chains; chain++)
        results[chain * FULL_BLOCK + threadIdx.x] = x[chain];
}

// Operands keep divisions and roots on their usual path: normal numbers and no zero divisor.
template <typename Value> Value random_value(Random &random, bool operand)
{
    if constexpr (std::is_same_v<Value, unsigned>) {
        return operand ? (1 << 24) + random.below(1 << 24) : 1 + random.below(1 << 12);
    } else {
        std::vector<float> v = random.floats(4, 0.5f, 0.9f);
        if constexpr (std::is_same_v<Value, float4>)
            return make_float4(v[0], v[1], v[2], v[3]);
        else
            return v[0];
    }
}

template <typename Operation> void measure_operation(Machine &machine, const char *name)
{
    using Value = typename Operation::Value;
    Random random = {5};
    std::vector<Value> inputs;
    for (int i = 0; i < (INDEPENDENT_CHAINS + 1) * FULL_BLOCK; i++)
        inputs.push_back(random_value<Value>(random, i >= INDEPENDENT_CHAINS * FULL_BLOCK));
    DeviceArray<Value> values(inputs), results(INDEPENDENT_CHAINS * FULL_BLOCK);

    auto cycles_per_step = [&](auto kernel, int threads) {
        auto launch = [&](int iterations) {
            kernel<<<1, threads>>>(machine.cycles.data, iterations, values.data, results.data);
        };
        return machine.cycles_per_iteration(64, launch) / Operation::steps;
    };
    machine.measure("latency", name, "cycles",
                    [&] { return cycles_per_step(run_chains<Operation, 1>, WARP); });
    machine.measure("throughput", name, "lanes/cycle/SM", [&] {
        return FULL_BLOCK / cycles_per_step(run_chains<Operation, INDEPENDENT_CHAINS>, FULL_BLOCK);
    });
}

inline void measure_arithmetic(Machine &machine)
{
#define MEASURE(name) measure_operation<name>(machine, #name)
    MEASURE(fp32_add);
    MEASURE(fp32_fma);
    MEASURE(fp32_divide);
    MEASURE(fp32_sqrt);
    MEASURE(fp64_add);
    MEASURE(fp64_fma);
    MEASURE(fp64_divide);
    MEASURE(half2_fma);
    MEASURE(int_add);
    MEASURE(int_logic);
    MEASURE(int_shift);
    MEASURE(int_multiply_add);
    MEASURE(int_divide);
    MEASURE(int_divide_by_invariant);
    MEASURE(special_rsqrt);
    MEASURE(special_exp2);
    MEASURE(special_sin);
    MEASURE(convert_fp32_to_int);
    MEASURE(convert_int_to_fp32);
    MEASURE(convert_fp32_to_fp64);
    MEASURE(convert_fp32_to_half2);
    MEASURE(shuffle);
    MEASURE(mma_m16n8k16_half);
    MEASURE(mma_m16n8k8_tf32);
#undef MEASURE
}
