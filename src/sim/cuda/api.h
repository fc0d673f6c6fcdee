/* Defines an entry point, under each name that CUDA's headers may turn it into. */
#pragma once

#include "sim/cuda/device.h"

#define EXPORTED __attribute__((visibility("default")))
#define ALSO(name, other) EXPORTED extern __typeof__(name) other __attribute__((alias(#name)))

#define API_AS(name, shown, parameters, ...) \
    EXPORTED int name parameters \
    { \
        return call_begin() ? call_end(shown, (__VA_ARGS__)) : CUDA_NO_DEVICE; \
    } \
    ALSO(name, name##_ptsz); \
    ALSO(name, name##_ptds)

#define API(name, parameters, ...) API_AS(name, #name, parameters, __VA_ARGS__)

#define DRIVER_API(name, parameters, ...) \
    API(name, parameters, __VA_ARGS__); \
    ALSO(name, name##_v2); \
    ALSO(name, name##_v2_ptsz); \
    ALSO(name, name##_v2_ptds)

/* Stores a result through the caller's pointer, and gives the call's status. */
#define ANSWER(out, value) ((out) ? (*(out) = (value), CUDA_SUCCESS) : CUDA_INVALID_VALUE)
/* The first of two steps to fail. */
#define THEN(first, second) \
    __extension__({ \
        int status_ = (first); \
        status_ ? status_ : (second); \
    })
#define FIRST_DEVICE(device) ((device) ? CUDA_INVALID_DEVICE : CUDA_SUCCESS)

typedef struct dimensions dim3;
typedef const void *stream;

static inline struct task in_rows(struct task task, size_t rows, size_t to_pitch, size_t from_pitch)
{
    task.rows = rows;
    task.to_pitch = to_pitch;
    task.from_pitch = from_pitch;
    return task;
}
