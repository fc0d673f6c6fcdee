/* Reads one Python thread's stack from outside, and checks all that it reads. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "record/python/remote.h"
#include "wire/python_frames.h"

struct stack_reader {
    struct python_memory memory; /* its context is a remote */
    size_t depth;
    uint64_t code_type; /* 0 until an object has proved to be of it */
    struct map codes; /* by address */
    VEC(struct python_frame) frames;
};

struct read_stack {
    struct buffer packed; /* wire_python_frames; empty if the thread runs no Python */
    bool is_cut;
    struct peek peek; /* bytes that change when the thread runs on */
};

/* False if what was read is no stack, as when the thread changed it meanwhile. */
bool stack_reader_read(struct stack_reader *reader, uint64_t thread, struct read_stack *stack);
void stack_reader_free(struct stack_reader *reader);
