/* Calls to the C library. Every argument of those that we trace is an integer or a pointer, so all
 * are passed on as words; a function ignores those beyond its own. */
#pragma once

#include "probe/event.h"
#include "wire/os_calls.h"

typedef uintptr_t word;

#define OS_PARAMETERS word a0, word a1, word a2, word a3, word a4, word a5
#define OS_ARGUMENTS a0, a1, a2, a3, a4, a5

typedef word os_function(OS_PARAMETERS);

/* Under a name of our own, since libc's headers give the real one another type. */
#define OS_HOOK(name, ...) \
    EXPORTED word hook_##name(__VA_ARGS__) __asm__(#name); \
    word hook_##name(__VA_ARGS__)

extern os_function *os_targets[WIRE_OS_FUNCTION_COUNT];
/* False until the probe's constructor has run, and for good without `-t osrt`. */
extern bool os_is_traced;

/* The function of that name which the program would have got without us. */
os_function *os_find(const char *name, os_function **cache);

static inline os_function *os_next(const char *name, os_function **cache)
{
    return LIKELY(*cache) ? *cache : os_find(name, cache);
}

static inline os_function *os_target(enum wire_os_function function)
{
    os_function *target = os_targets[function];
    return LIKELY(target) ? target : os_find(wire_os_name(function), &os_targets[function]);
}

/* Makes the call between its two records. */
word os_call(OS_PARAMETERS, enum wire_os_function function);
void os_write_release(enum wire_os_function function, word object);

/* How many threads wait for the objects that have one hash, so that a release which nobody waits
 * for costs one load. Conditions have their own, since threads wait for those for a long time. */
enum { OS_WAITER_SLOTS = 4096 };
extern _Atomic uint32_t os_waiters[2][OS_WAITER_SLOTS];

static inline _Atomic uint32_t *os_waiters_of(enum wire_os_form form, word object)
{
    return &os_waiters[form != OS_LOCK][(object * 0x9e3779b97f4a7c15U) >> 52];
}

_Static_assert(OS_WAITER_SLOTS == 1 << (64 - 52), "the hash's top bits choose the slot");
