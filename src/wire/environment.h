/* The environment variables that bring the probe into a program. The recorder sets them, and the
 * probe's exec hooks restore them, so this allocates nothing: it may run between vfork and exec. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"
#include "wire/cuda.h"
#include "wire/gate.h"
#include "wire/nccl.h"
#include "wire/records.h"
#include "wire/vulkan.h"

/* The wire_numbers in hexadecimal and between commas, ':', and the socket. Missing ones are 0. */
#define WIRE_SESSION_VARIABLE "TUTTI_SESSION"
#define WIRE_PROBE_VARIABLE "TUTTI_PROBE"
#define WIRE_NVTX_VARIABLE "NVTX_INJECTION64_PATH"

enum wire_option {
    WIRE_RECORDED = 1, /* always set, so that no options means no recording */
    WIRE_USE_COUNTER = 2,
    WIRE_DROP_WHEN_FULL = 4,
    WIRE_FOLLOW_THREADS = 8,
    WIRE_TRACK_GPU_MEMORY = 0x10,
    WIRE_MAPPINGS_UNWATCHED = 0x20, /* the recorder knows only those that it reads in time */
    WIRE_FIRST_SOURCE_OPTION = 0x100,
};

enum wire_number {
    WIRE_OPTIONS,
    WIRE_SAMPLE_PERIOD, /* in nanoseconds; 0 unless the probe is to sample by itself */
    WIRE_QUICKEST_WAKEUP, /* the ticks that a call must take to have slept, or woken another */
    WIRE_FIRST_THRESHOLD, /* by wire_stack_use: the ticks from which a call gets its stack, or 0 */
    WIRE_FIRST_PLAN = WIRE_FIRST_THRESHOLD + WIRE_STACK_OF_ALLOCATION, /* a wire_plan */
    WIRE_RANGE_PREFIX = WIRE_FIRST_PLAN + WIRE_PLAN_NUMBERS, /* of the range that opens a capture */
    WIRE_RANGE_NAME, /* these two are hashes */
    WIRE_RANGE_DOMAIN,
    WIRE_PYTHON_FEATURES,
    WIRE_PYTHON_DEPTH,
    WIRE_CUDA_FEATURES,
    WIRE_CUDA_FLUSH_PERIOD, /* in nanoseconds; 0 for never */
    WIRE_VULKAN_FEATURES,
    WIRE_VULKAN_TIMESTAMPS, /* these two are for each device */
    WIRE_VULKAN_BUFFER_BYTES,
    WIRE_NUMBER_COUNT,
};

#define WIRE_TRACES(source) ((unsigned)WIRE_FIRST_SOURCE_OPTION << (source))

struct wire_variable {
    const char *name, *value;
    const char *separators; /* if set, the first joins the value to the end of the user's list */
    bool is_read_late; /* by a library, rather than as the program starts */
    const char *whole_list; /* for when the user has none, if that is more than the value */
};

struct wire_environment {
    struct wire_variable variables[14];
    size_t count;
};

/* Adds the socket's folder, which has the layer's manifest, to those that Vulkan's loader searches.
 * The text lasts until the next call. */
static inline struct wire_variable wire_vulkan_variable(const char *session)
{
    static char list[sizeof WIRE_VULKAN_USUAL_SEARCH + 108] = WIRE_VULKAN_USUAL_SEARCH ":";
    char *folder = list + sizeof WIRE_VULKAN_USUAL_SEARCH;
    const char *start = strchr(session, '/'), *end = strrchr(session, '/');
    size_t size = MIN((size_t)(end - start), sizeof list - sizeof WIRE_VULKAN_USUAL_SEARCH - 1);
    memcpy(folder, start ? start : "", size);
    folder[size] = '\0';
    return (struct wire_variable){WIRE_VULKAN_SEARCH_VARIABLE, folder, ":", true, list};
}

static inline struct wire_environment wire_environment(const char *session, const char *probe,
                                                       unsigned options)
{
    struct wire_environment wanted = {
        .variables =
            {
                {WIRE_SESSION_VARIABLE, session, NULL},
                {WIRE_PROBE_VARIABLE, probe, NULL},
                {"LD_PRELOAD", probe, ": "},
                /* AddressSanitizer refuses to start behind a preloaded library. */
                {"ASAN_OPTIONS", "verify_asan_link_order=0", ":, "},
            },
        .count = 4,
    };
    unsigned blas = WIRE_TRACES(WIRE_SOURCE_BLAS), dnn = WIRE_TRACES(WIRE_SOURCE_DNN);
    const struct {
        unsigned sources;
        const char *name, *value;
    } switches[] = {
        {WIRE_TRACES(WIRE_SOURCE_NVTX) | blas | dnn, WIRE_NVTX_VARIABLE, probe},
        {WIRE_TRACES(WIRE_SOURCE_CUDA), WIRE_CUDA_VARIABLE, probe},
        {WIRE_TRACES(WIRE_SOURCE_NCCL), WIRE_NCCL_VARIABLE, probe},
        /* With these, NVIDIA's libraries put a range around each of their calls. */
        {blas, "CUBLAS_NVTX_LEVEL", "2"},
        {blas, "CUBLASLT_NVTX_LEVEL", "1"},
        {dnn, "CUDNN_NVTX_LEVEL", "1"},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (options & switches[i].sources)
            wanted.variables[wanted.count++] =
                (struct wire_variable){switches[i].name, switches[i].value, NULL, true};
    if (options & WIRE_TRACES(WIRE_SOURCE_OPENACC))
        wanted.variables[wanted.count++] = (struct wire_variable){"ACC_PROFLIB", probe, ";", true};
    if (options & WIRE_TRACES(WIRE_SOURCE_VULKAN))
        wanted.variables[wanted.count++] = wire_vulkan_variable(session);
    /* Last, because ocl-icd cuts this variable at its first colon, and children inherit that. */
    if (options & WIRE_TRACES(WIRE_SOURCE_OPENCL))
        wanted.variables[wanted.count++] =
            (struct wire_variable){"OPENCL_LAYERS", probe, ":", true};
    return wanted;
}

/* What it is set to where the user has not set it. */
static inline const char *wire_value_alone(const struct wire_variable *variable)
{
    return variable->whole_list ? variable->whole_list : variable->value;
}

static inline char wire_separator(const struct wire_variable *variable)
{
    return *(variable->separators ? variable->separators : ":");
}

/* The value in a NAME=VALUE entry, if it has that name. */
static inline const char *wire_entry_value(const char *entry, const char *name)
{
    size_t size = strlen(name);
    return strncmp(entry, name, size) == 0 && entry[size] == '=' ? entry + size + 1 : NULL;
}

static inline const char *wire_lookup(char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = wire_entry_value(*environment, name);
    return value;
}

/* A plain variable that is set stays as it is: a nested recorder may have set it. */
static inline bool wire_is_satisfied(const struct wire_variable *variable, const char *present)
{
    if (!present || !variable->separators)
        return present && *present;
    size_t wanted_size = strlen(variable->value);
    for (const char *item = present; *item; item += strspn(item, variable->separators)) {
        size_t size = strcspn(item, variable->separators);
        if (size == wanted_size && memcmp(item, variable->value, size) == 0)
            return true;
        item += size;
    }
    return false;
}

/* How many pointers' worth of space wire_complete needs; 0 if nothing is missing. */
static inline size_t wire_space_needed(const struct wire_environment *wanted,
                                       char *const *environment)
{
    size_t text = 0, entries = wanted->count + 1;
    for (size_t i = 0; i < wanted->count; i++) {
        const struct wire_variable *variable = &wanted->variables[i];
        const char *present = wire_lookup(environment, variable->name);
        if (!wire_is_satisfied(variable, present))
            text += strlen(variable->name) + (present ? strlen(present) : 0) +
                    strlen(wire_value_alone(variable)) + sizeof "=:";
    }
    for (; text && environment && *environment; environment++)
        entries++;
    return text ? entries + text / sizeof(char *) + 1 : 0;
}

/* Builds the environment with all that is wanted, in `space`. */
static inline char **wire_complete(const struct wire_environment *wanted, char *const *environment,
                                   char **space)
{
    size_t count = 0;
    for (; environment && environment[count]; count++)
        space[count] = environment[count];
    char *text = (char *)(space + count + wanted->count + 1);

    for (size_t i = 0; i < wanted->count; i++) {
        const struct wire_variable *variable = &wanted->variables[i];
        const char *present = wire_lookup(environment, variable->name);
        if (wire_is_satisfied(variable, present))
            continue;
        size_t kept = 0;
        for (size_t k = 0; k < count; k++)
            if (!wire_entry_value(space[k], variable->name))
                space[kept++] = space[k];
        space[kept] = text;
        count = kept + 1;
        text = stpcpy(stpcpy(text, variable->name), "=");
        if (present && *present) {
            text = stpcpy(text, present);
            *text++ = wire_separator(variable);
        }
        text = stpcpy(text, present && *present ? variable->value : wire_value_alone(variable)) + 1;
    }
    space[count] = NULL;
    return space;
}
