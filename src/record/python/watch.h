/* Watching Python from outside: the sampler, and which process each of its discoveries is. */
#pragma once

#include "base/buffer.h"

struct image;
struct recording;

struct python_watch {
    struct python_sampler *sampler; /* NULL if nothing of Python is wanted */
    struct buffer news; /* not yet taken in */
    VEC(struct image *) images; /* by discovery; NULL where that is of no use */
    int64_t greeted_until; /* each process that began before this has its image */
    uint32_t label; /* of samples; 0 until used */
    int64_t ticks, periods; /* of all interpreters; the same unless the sampler fell behind */
};

/* Probes announce Python on the socket, which may be -1. */
void python_watch_begin(struct recording *recording, int socket);
/* For a process without a probe. False if it has no Python to sample. */
bool python_watch(struct image *image);
void python_unwatch(struct image *image);
/* Takes in the sampler's news up to that time. */
void python_watch_advance(struct recording *recording, int64_t until);
/* The same before a sample of that image, which in a long pass is far later than the news so far.
 */
void python_watch_catch_up(const struct image *image, int64_t ts);
/* Before the images go. */
void python_watch_finish(struct recording *recording);
