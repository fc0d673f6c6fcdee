/* The writing end of a ring. One thread owns it, and nothing here is re-entered. */
#pragma once

#include "probe/session.h"

enum ring_policy {
    RING_WAITS, /* for the recorder, when it is full */
    RING_DROPS, /* and counts, but always keeps room to end the spans that it began */
};

/* A ring that drops, or is paused, still takes what ends the things that it began. */
enum record_rank {
    RANK_ORDINARY,
    RANK_FACT, /* later events depend on it, so it is written during a pause too */
    RANK_CLOSING, /* ends what any thread began; an eighth of the ring is kept for these */
    RANK_ESSENTIAL, /* ends a span of this ring; there is always room */
};

struct ring {
    char *bytes;
    uint64_t mask;
    uint64_t position;
    uint64_t limit; /* a record that ends here or before needs no further check */
    struct wire_ring *shared;
    uint64_t open_spans;
    uint64_t first_position; /* in the present bytes */
    struct wire_segment *segment;
    struct wire_held *held;
    enum ring_policy policy;
    bool paused;
    bool dropping; /* so growing has failed, and the recorder has been rung */
};

/* Sets up the ring at that index of the segment. */
bool ring_create(struct ring *ring, uint32_t index);
bool ring_is_crowded(const struct ring *ring);
/* In a fork: puts scratch memory where the parent's ring was. */
void ring_stand_in(const struct ring *ring);
void ring_set_paused(struct ring *ring, bool paused);

bool ring_make_room(struct ring *ring, size_t size, enum record_rank rank);

/* Where a record of `size` bytes goes, or NULL if it is not to be written. */
static ALWAYS_INLINE void *ring_reserve(struct ring *ring, size_t size, enum record_rank rank)
{
    if (UNLIKELY(ring->position + size > ring->limit) && !ring_make_room(ring, size, rank))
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
