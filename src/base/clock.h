/* Reading the host's clocks. Header-only, because the probe shares it. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The CPU's counter is used only when the kernel itself runs on the source named here. */
#if defined(__x86_64__)
#define CLOCK_COUNTER_SOURCE "tsc"
static inline uint64_t clock_counter(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define CLOCK_COUNTER_SOURCE "arch_sys_counter"
static inline uint64_t clock_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#else
#define CLOCK_COUNTER_SOURCE "none"
static inline uint64_t clock_counter(void)
{
    return (uint64_t)clock_ns(CLOCK_MONOTONIC_RAW);
}
#endif

static inline uint64_t clock_ticks(_Bool use_counter)
{
    return __builtin_expect(use_counter, 1) ? clock_counter()
                                            : (uint64_t)clock_ns(CLOCK_MONOTONIC_RAW);
}
