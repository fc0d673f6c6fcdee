// Each check prints its name and "ok" or "wrong".
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <numeric>

constexpr int N = 1024;

inline uint32_t random_bits()
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

template <typename T> T *managed(size_t count = N)
{
    T *items;
    cudaMallocManaged(&items, count * sizeof(T));
    memset((void *)items, 0, count * sizeof(T));
    return items;
}

template <typename T> T *random_below(uint32_t limit, size_t count = N)
{
    T *items = managed<T>(count);
    for (size_t i = 0; i < count; i++)
        items[i] = T(float(random_bits() % limit));
    return items;
}

template <typename T, typename Expected>
void check(const char *name, const T *got, int count, Expected expected, double tolerance = 0)
{
    cudaError_t status = cudaDeviceSynchronize();
    for (int i = 0; i < count; i++) {
        T wanted = expected(i);
        double error = fabs(double(got[i]) - double(wanted));
        bool is_close = tolerance && error <= tolerance * fmax(fabs(double(wanted)), 1);
        if (status || !(got[i] == wanted || is_close)) {
            printf("%s wrong at %d: %.17g, not %.17g (%s)\n", name, i, double(got[i]),
                   double(wanted), cudaGetErrorName(status));
            fflush(stdout);
            return;
        }
    }
    printf("%s ok\n", name);
}
