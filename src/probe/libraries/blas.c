/* BLAS and CBLAS. Integers and pointers travel apart from floating-point arguments on both of our
 * CPUs, so one signature passes on those of any routine, bit for bit. */
#include "probe/libraries/target.h"

#define PARAMETERS \
    word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, \
        word a10, word a11, word a12, word a13, word a14, word a15, double f0, double f1
#define WORDS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15

/* Only those that give a real number, or nothing, are traced. */
typedef double routine(PARAMETERS);

struct description {
    const char *name;
    bool is_fortran; /* which passes every argument by reference */
    int8_t m, n, k; /* their places among the arguments that are not real numbers; -1 for none */
};

static NOINLINE double trace(PARAMETERS, const struct description *routine_of, const void *caller)
{
    routine *target = (routine *)library_required_target(routine_of->name, caller);
    if (!session_traces(WIRE_SOURCE_BLAS))
        return target(WORDS, f0, f1);
    static const enum wire_key keys[] = {WIRE_KEY_m, WIRE_KEY_n, WIRE_KEY_k};
    const word words[] = {WORDS};
    const int8_t places[] = {routine_of->m, routine_of->n, routine_of->k};
    struct probe_arg shape[COUNT_OF(keys)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (places[i] >= 0) {
            /* The low half will do whether the library's integers have 32 bits or 64. */
            word given = words[places[i]];
            int32_t size = routine_of->is_fortran ? *(const int32_t *)given : (int32_t)given;
            shape[count++] = (struct probe_arg){keys[i], WIRE_INT, (uint64_t)(int64_t)size, NULL};
        }
    event_begin(CHANNEL_BLAS, text_of(routine_of->name), shape, count);
    uint64_t began = stack_before_call(WIRE_STACK_OF_LIBRARY_CALL);
    double result = target(WORDS, f0, f1);
    stack_after_call(WIRE_STACK_OF_LIBRARY_CALL, CHANNEL_BLAS, began);
    event_end(CHANNEL_BLAS, NULL, 0, NULL);
    return result;
}

#define HOOK(symbol, is_fortran, ...) \
    EXPORTED double symbol(PARAMETERS); \
    double symbol(PARAMETERS) \
    { \
        static const struct description description = {#symbol, is_fortran, __VA_ARGS__}; \
        return trace(WORDS, f0, f1, &description, __builtin_return_address(0)); \
    }

#define AFTER(place, skipped) ((place) < 0 ? -1 : (place) + (skipped))

/* The places are Fortran's. CBLAS puts the layout first, if there is a matrix. The names that end
 * in 64_ or begin with scipy_ are those of the OpenBLAS in NumPy's and SciPy's wheels. */
#define CBLAS(symbol, has_layout, m, n, k) \
    HOOK(symbol, false, AFTER(m, has_layout), AFTER(n, has_layout), AFTER(k, has_layout))
#define ROUTINE(name, has_layout, ...) \
    HOOK(name##_, true, __VA_ARGS__) \
    HOOK(scipy_##name##_, true, __VA_ARGS__) \
    CBLAS(cblas_##name, has_layout, __VA_ARGS__) \
    CBLAS(cblas_##name##64_, has_layout, __VA_ARGS__) \
    CBLAS(scipy_cblas_##name##64_, has_layout, __VA_ARGS__)

#define REAL(name, ...) ROUTINE(s##name, __VA_ARGS__) ROUTINE(d##name, __VA_ARGS__)
#define COMPLEX(name, ...) ROUTINE(c##name, __VA_ARGS__) ROUTINE(z##name, __VA_ARGS__)
#define ALL(name, ...) REAL(name, __VA_ARGS__) COMPLEX(name, __VA_ARGS__)

/* clang-format off */
ALL(gemm, 1, 2, 3, 4) ALL(symm, 1, 2, 3, -1) COMPLEX(hemm, 1, 2, 3, -1)
ALL(syrk, 1, -1, 2, 3) ALL(syr2k, 1, -1, 2, 3) COMPLEX(herk, 1, -1, 2, 3)
ALL(trmm, 1, 4, 5, -1) ALL(trsm, 1, 4, 5, -1)
ALL(gemv, 1, 1, 2, -1) REAL(symv, 1, -1, 1, -1) ALL(trsv, 1, -1, 3, -1) REAL(ger, 1, 0, 1, -1)
ALL(axpy, 0, -1, 0, -1) ALL(scal, 0, -1, 0, -1) REAL(dot, 0, -1, 0, -1) REAL(nrm2, 0, -1, 0, -1)
    /* clang-format on */
