// Functions of one thread, which the host's compiler and maths library also answer.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "check.cuh"

#define BOTH __host__ __device__
#ifdef __CUDA_ARCH__
#define EITHER(on_device, on_host) (on_device)
#else
#define EITHER(on_device, on_host) (on_host)
#endif

template <typename T, typename Function>
__global__ void each(T *out, const uint64_t *in, Function f)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = f(in[i], in[(i + 1) % N]);
}

template <typename Function> void compare(const char *name, double tolerance, Function f)
{
    using T = decltype(f(0, 0));
    T *out = managed<T>();
    uint64_t *in = managed<uint64_t>();
    for (int i = 0; i < N; i++)
        in[i] = i % 37 == 0
                    ? -(i % 3)
                    : (uint64_t(random_bits()) << 32 | random_bits()) >> (i % 4 ? 0 : i % 61);
    each<<<N / 128, 128>>>(out, in, f);
    check(
        name, out, N, [&](int i) { return f(in[i], in[(i + 1) % N]); }, tolerance);
}

#define CASE(name, tolerance, ...) \
    struct name##_case { \
        BOTH auto operator()(uint64_t a, uint64_t b) const \
        { \
            [[maybe_unused]] float x = int16_t(a) / 1024.f, y = int16_t(b) / 1024.f; \
            __VA_ARGS__ \
        } \
    }; \
    const bool name##_ran = \
        (cases[case_count++] = [] { compare(#name, tolerance, name##_case()); });

static void (*cases[64])();
static int case_count;

BOTH __noinline__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

struct Shape {
    BOTH virtual int area(int side) const
    {
        return side * side;
    }
};

struct Triangle : Shape {
    BOTH int area(int side) const override
    {
        return side * side / 2;
    }
};

BOTH __noinline__ int area_of(const Shape &shape, int side)
{
    return shape.area(side);
}

struct Triple {
    char tag;
    double weight;
    short counts[3];
};

BOTH __noinline__ Triple turned(Triple in)
{
    return {char(in.tag + 1), -in.weight, {in.counts[2], in.counts[0], in.counts[1]}};
}

BOTH uint32_t reversed(uint32_t bits)
{
    uint32_t out = 0;
    for (int i = 0; i < 32; i++)
        out |= (bits >> i & 1) << (31 - i);
    return out;
}

// clang-format off
CASE(divide32, 0, int d = int(b) >> (b & 31) | 2; return int(a) / d + int(a) % d + uint32_t(a) / uint32_t(d) + int(a) / 7;)
CASE(divide64, 0, int64_t d = int64_t(b) >> (b & 63) & ~1ll | 2; return int64_t(a) / d ^ int64_t(a) % d ^ a / uint64_t(d) ^ a % 1000003;)
CASE(wide_multiply, 0, return uint64_t((unsigned __int128)a * b >> 64) ^ uint64_t((__int128)int64_t(a) * int64_t(b) >> 70) ^ int64_t(int(a)) * int(b);)
CASE(divide128, 0, return uint64_t((((unsigned __int128)a << 40) + b) / (b | 1));)
CASE(shifts, 0, return a << (b & 63) ^ uint64_t(int64_t(a) >> (b >> 6 & 63)) ^ (uint32_t(a) << (b & 31) | uint32_t(a) >> (-b & 31));)
CASE(narrow_integers, 0, return int8_t(a) * uint8_t(b) + short(a >> 8) / 3 + uint16_t(a * b) % 10 + abs(int8_t(b)) + (short(a) < short(b));)
CASE(bit_counts, 0, return EITHER(__popcll(a) + 100 * __clzll(a | 1) + 10000 * __ffs(b), __builtin_popcountll(a) + 100 * __builtin_clzll(a | 1) + 10000 * __builtin_ffs(b));)
CASE(bit_orders, 0, return EITHER(__brev(a) ^ __byte_perm(b, 0, 0x0123), reversed(a) ^ __builtin_bswap32(b));)
CASE(byte_dot_product, 0, int sum = 5; for (int i = 0; i < 32; i += 8) sum += int8_t(a >> i) * int8_t(b >> i); return EITHER(__dp4a(int(a), int(b), 5), sum);)
CASE(byte_vectors, 0, uint32_t sum = 0; for (int i = 0; i < 32; i += 8) sum += abs(uint8_t(a >> i) - uint8_t(b >> i)) + (uint32_t(uint8_t((a >> i) + (b >> i))) << i); return EITHER(__vsadu4(a, b) + __vadd4(a, b), sum);)
CASE(extremes, 0, return double(min(int(a), int(b))) + double(max(a, b) >> 20) + fminf(x, y) + copysignf(x, y);)
CASE(float_division, 0, return x / (y + 0.0001f) + sqrtf(fabsf(x));)
CASE(double_division, 0, return double(a) / (double(b) + 1) + sqrt(double(b));)
CASE(fused, 0, return fmaf(x, y / 3, 1.f / 3) + fma(double(x) / 7, double(y), 0.1);)
CASE(roundings, 0, return int(floorf(x)) + 100 * int(ceilf(y)) + 10000 * llrintf(x * 8) + (long long)(truncf(y) + roundf(x) * 3);)
CASE(conversions, 0, return double(float(a)) + double(float(int(b))) + double(uint32_t(fabsf(x) * 1e7f)) + double(float(double(a) / 3));)
CASE(exponentials, 1e-5, return expf(x / 4) + logf(fabsf(y) + 1) + powf(fabsf(x), 1.5f) + tanhf(y) + erff(x);)
CASE(trigonometry, 1e-5, return sinf(x * 1e6f) + cosf(y) + atan2f(x, y) + fmodf(x, 0.7f);)
CASE(double_functions, 1e-12, return exp(x / 8.0) + sin(y * 1e12) + log1p(fabs(double(x))) + cbrt(double(y)) + lgamma(fabs(x) + 1.0) + pow(fabs(y) + 1.0, 0.3);)
CASE(fast_functions, 1e-4, return EITHER(__expf(x / 8) + __sinf(y) + rsqrtf(fabsf(x) + 1) + __fdividef(x, 3) + __saturatef(y), expf(x / 8) + sinf(y) + 1 / sqrtf(fabsf(x) + 1) + x / 3 + fminf(fmaxf(y, 0), 1));)
CASE(not_numbers, 0, float q = float(a % 3) / float(b % 2); return isnan(q) + 2 * isinf(q) + 4 * !(q < 1) + 8 * (q != q) + 16 * int(fminf(q, 1));)
CASE(half_floats, 0, return float(__hdiv(__hmul_rn(half(x), half(y)) - half(x), half(3))) + float(__hmax(half(x), half(y)));)
CASE(half_pairs, 0, half2 pair = __hadd2(__floats2half2_rn(x, y), __floats2half2_rn(y, 1)); return __low2float(pair) - 3 * __high2float(__habs2(pair));)
CASE(brain_floats, 0, return float(nv_bfloat16(x) + nv_bfloat16(y)) + float(__hmul_rn(nv_bfloat16(x), nv_bfloat16(y))) + float(__float2bfloat16_rz(x));)
CASE(quarter_floats, 0, return float(__nv_fp8_e4m3(x * 20)) + float(__nv_fp8_e5m2(y));)
CASE(collatz, 0, int steps = 0; for (uint64_t n = a % 500 + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2; return steps;)
CASE(mandelbrot, 0, int i = 0; for (int re = 0, im = 0; i < 50 && re * re + im * im < 1 << 18; i++) { int next = (re * re - im * im) / 256 + int8_t(a) * 2; im = re * im / 128 + int8_t(b); re = next; } return i;)
CASE(recursion, 0, return fibonacci(a % 9);)
CASE(virtual_calls, 0, Shape square; Triangle triangle; return area_of(a & 1 ? square : static_cast<Shape &>(triangle), b % 100);)
CASE(structures, 0, Triple out = turned({char(a), x, {short(a), short(b), 3}}); return out.tag + out.weight + out.counts[b % 3];)
CASE(local_arrays, 0, uint8_t keys[16]; for (int i = 0; i < 16; i++) { int at = i; uint8_t key = (i < 8 ? a : b) >> i % 8 * 8; for (; at && keys[at - 1] > key; at--) keys[at] = keys[at - 1]; keys[at] = key; } return keys[a % 16] * 256 + keys[b % 16];)
CASE(jump_tables, 0, int v = b % 1000; for (int i = 0; i < 3; i++) switch ((a >> 4 * i) % 9) { case 0: v += 7; case 1: v *= 3; break; case 2: return v; case 3: v = fibonacci(v % 4); break; case 4: continue; case 5: v ^= 99; break; case 6: v /= 5; break; case 7: v = -v & 255; } return v;)
// clang-format on

int main()
{
    for (int i = 0; i < case_count; i++)
        cases[i]();
}
