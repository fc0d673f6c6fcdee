/* Takes records out of the kernel's rings, and gives them in order of time.
 *
 * A sample carries up to 64 KiB of stack, and an unprivileged user's rings may hold only a few. So
 * a thread of its own empties them, while the recorder is busy with a large library's symbols. */
#pragma once

#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>

#include "base/vec.h"

/* What every sample begins with, and every other record ends with. */
struct perf_origin {
    uint32_t pid, tid;
    uint64_t time;
    uint32_t cpu, unused;
};

struct perf_record {
    struct perf_origin origin;
    uint64_t arrival;
    struct perf_event_header header;
    size_t size; /* of the body, without the origin and without a stack's unused room */
    bool was_foreseen;
    uint64_t body[];
};

struct perf_records {
    struct perf_record **items;
    size_t count, capacity;
};

/* A zeroed one is empty. */
struct perf_queue {
    VEC(struct perf_event_mmap_page *) rings;
    size_t ring_size, stack_size, register_count;
    int epoll, stopper;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* over the rings' tails and these three */
    struct perf_records arrived;
    uint64_t arrivals;
    size_t bytes_held;

    struct perf_records sorted;
    size_t taken;
};

/* False, with errno set, if the memory cannot be locked. */
bool perf_queue_map(struct perf_queue *queue, int fd);
void perf_queue_start(struct perf_queue *queue, const int *fds, size_t count);
void perf_queue_free(struct perf_queue *queue);

/* Takes in all that the kernel has written. */
void perf_queue_collect(struct perf_queue *queue);
/* The earliest of those, to free; NULL if it is later than that. */
struct perf_record *perf_queue_next(struct perf_queue *queue, uint64_t latest_time);
