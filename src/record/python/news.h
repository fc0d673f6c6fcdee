/* What the sampler's thread tells the recorder's. Each item is followed by `size` bytes. */
#pragma once

#include "record/python/locate.h"

enum news_type {
    NEWS_STACK, /* a thread's packed frames; with none, it has left Python */
    NEWS_CUT_STACK,
    NEWS_SAME_STACK,
    NEWS_NO_STACK, /* each reading of it failed */
    NEWS_TICK, /* ends a round: threads that it did not name are as they were */
    NEWS_DISCOVERY,
};

struct news {
    uint32_t discovery; /* that it follows from; they are numbered from 0 as they are told */
    uint32_t type;
    int64_t ts;
    union {
        int64_t tid;
        int64_t periods; /* that a tick stands for */
    };
    size_t size;
};

enum probe_presence { PROBE_ABSENT, PROBE_OUTSIDE_PYTHON, PROBE_IN_PYTHON };

struct discovery {
    struct python_home home;
    enum python_finding finding;
    enum probe_presence probe;
};
