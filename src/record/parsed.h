/* A record that has been copied out of shared memory and checked. */
#pragma once

#include "record/process.h"
#include "wire/cuda.h"
#include "wire/nccl.h"
#include "wire/pipelines.h"
#include "wire/vulkan.h"

enum { PARSED_ARG_LIMIT = 24 };

struct parsed {
    struct wire_head head;
    int64_t ts;
    const char *name; /* never NULL */
    union {
        struct wire_value value;
        struct wire_channel channel;
        struct wire_thread thread;
        struct wire_rank rank;
        struct wire_nccl nccl;
        struct wire_gate_news gate;
        struct wire_cuda_fact cuda_fact;
        struct wire_cuda_activity cuda_activity;
        struct wire_stack stack;
        struct wire_os_call os_call;
        struct wire_python_function python_function;
        struct wire_allocation allocation;
        struct wire_vulkan vulkan;
        struct wire_pipeline pipeline;
        struct wire_object object;
        struct wire_stream stream;
        struct wire_region region;
        struct wire_clock clock;
        struct wire_launch launch;
        struct wire_completion completion;
    } body;
    struct view args; /* or the bytes of a stack or the like */
};

/* Points into the bytes, which must be private. False if the record is malformed. */
bool parsed_from(struct parsed *record, struct recording *recording, const char *at, size_t size);

struct parsed_args {
    struct arg items[PARSED_ARG_LIMIT];
    size_t count;
    uint32_t color;
    enum event_kind kind; /* KIND_OTHER unless the record has its own */
};

/* The arguments to store, without the colour, the kind and the waits. */
void parsed_read_args(const struct parsed *record, struct recording *recording,
                      struct parsed_args *args);
/* Takes the next argument out of `args`. False if there is none. */
bool parsed_next_text(struct view *args, const char **text);
/* Takes the next handle that the record waits for out of `args`. False at the end. */
bool parsed_next_wait(struct view *args, uint64_t *handle);
