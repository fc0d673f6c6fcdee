/* Samples all threads of one interpreter, and reads only those that can have run. */
#pragma once

#include "base/buffer.h"
#include "record/python/news.h"
#include "record/python/remote.h"

struct interpreter;

/* What all interpreters share, in the sampler's thread. */
struct sampling_round {
    struct remote remote;
    struct buffer news;
    int64_t origin; /* of the report's time, by CLOCK_MONOTONIC_RAW */
    int64_t period, tick;
    int64_t resumed_at; /* no sample stands for the pause before */
};

struct interpreter *interpreter_create(const struct python_home *home, uint32_t discovery,
                                       size_t depth);
void interpreter_sample(struct interpreter *interpreter, struct sampling_round *round);
/* Takes NULL too. */
void interpreter_free(struct interpreter *interpreter);
