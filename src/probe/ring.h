/* The writing end of a ring. One thread owns it, and nothing here is re-entered. */
#pragma once

#include "probe/session.h"

enum ring_policy {
    RING_WAITS, /* for the recorder, when it is full */
    RING_DROPS, /* and counts, but always keeps room to end the spans that it began */
};

struct ring {
    char *bytes;
    uint64_t mask;
    uint64_t position;
    uint64_t limit; /* a record that ends here or before needs no further check */
    struct wire_ring *shared;
    uint64_t open_spans;
    uint64_t first_position; /* in the present bytes */
    enum ring_policy policy;
    bool paused;
};

/* Sets up the ring at that index of the segment. */
bool ring_create(struct ring *ring, uint32_t index);
struct wire_held *ring_held(const struct ring *ring);
void ring_set_paused(struct ring *ring, bool paused);

bool ring_make_room(struct ring *ring, size_t size, bool ends_span);

/* Where a record of `size` bytes goes, or NULL if it is not to be written. */
static ALWAYS_INLINE void *ring_reserve(struct ring *ring, size_t size, bool ends_span)
{
    if (UNLIKELY(ring->position + size > ring->limit) && !ring_make_room(ring, size, ends_span))
        return NULL;
    return ring->bytes + (ring->position & ring->mask);
}

static ALWAYS_INLINE void ring_publish(struct ring *ring, size_t size)
{
    ring->position += size;
    /* Pairs with the acquire in the recorder's ring_drain: a thread that is killed before this
     * store exposes no partial record. */
    atomic_store_explicit(&ring->shared->published, ring->position, memory_order_release);
}
