#include "probe/ring.h"

#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "probe/segment.h"

enum {
    SLACK = 4 * WIRE_UNIT, /* always left free, for a JUMP and the like */
    STALL_RECORD = 2 * WIRE_UNIT,
    WAIT_MS = 100,
    /* A recorder that cannot be rung, and shows no heartbeat this many times, counts as dead. */
    SILENT_WAITS = 100,
};

bool ring_create(struct ring *ring, uint32_t index)
{
    struct reservation first =
        segment_reserve(sizeof(struct wire_held) + WIRE_FIRST_RING_SIZE, false);
    if (!first.bytes)
        return false;
    *ring = (struct ring){
        .bytes = first.bytes + sizeof(struct wire_held),
        .mask = WIRE_FIRST_RING_SIZE - 1,
        .shared = &attachment->segment->rings[index],
        .segment = attachment->segment,
        .held = (struct wire_held *)first.bytes,
    };
    atomic_store(&ring->shared->first_offset, first.offset + (uint32_t)sizeof(struct wire_held));
    return true;
}

static void map_scratch_at(const void *start, size_t size)
{
    uintptr_t first = (uintptr_t)start & ~(getauxval(AT_PAGESZ) - 1);
    syscall(SYS_mmap, first, (uintptr_t)start + size - first, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

void ring_stand_in(const struct ring *ring)
{
    map_scratch_at(ring->bytes, ring->mask + 1);
    map_scratch_at(ring->held, sizeof *ring->held);
    map_scratch_at(ring->shared, sizeof *ring->shared);
}

/* It is the parent's, or of a recording that the process has left. */
static bool is_stale(const struct ring *ring)
{
    return ring->segment != attachment->segment;
}

void ring_set_paused(struct ring *ring, bool paused)
{
    ring->paused = paused;
    ring->limit = 0;
}

static uint64_t capacity(const struct ring *ring)
{
    return ring->mask + 1;
}

static uint64_t unread_bytes(const struct ring *ring)
{
    /* Pairs with the release in ring_drain: the recorder is done with what lies before. */
    uint64_t consumed = atomic_load_explicit(&ring->shared->consumed, memory_order_acquire);
    uint64_t unread = ring->position - MAX(consumed, ring->first_position);
    return MIN(unread, capacity(ring));
}

static uint64_t bytes_until_wrap(const struct ring *ring)
{
    return capacity(ring) - (ring->position & ring->mask);
}

/* What writing `size` bytes takes, with the padding if they do not fit before the wrap. */
static uint64_t bytes_taken(const struct ring *ring, size_t size)
{
    return size + (size > bytes_until_wrap(ring) ? bytes_until_wrap(ring) : 0);
}

static void write_head(struct ring *ring, enum wire_type type, uint64_t ticks, size_t size)
{
    struct wire_head *head = (struct wire_head *)(ring->bytes + (ring->position & ring->mask));
    *head = (struct wire_head){
        .ticks = ticks, .units = (uint16_t)(size / WIRE_UNIT), .type = (uint8_t)type};
}

static void pad_if_needed(struct ring *ring, size_t size)
{
    if (size > bytes_until_wrap(ring)) {
        write_head(ring, WIRE_PAD, 0, WIRE_UNIT);
        ring_publish(ring, bytes_until_wrap(ring));
    }
}

static bool grow(struct ring *ring)
{
    uint64_t size = capacity(ring) * WIRE_RING_GROWTH;
    if (size > WIRE_LARGEST_RING_SIZE)
        return false;
    BLOCK_SIGNALS; /* a handler might not return */
    struct reservation larger = segment_reserve(size, true);
    if (!larger.bytes)
        return false;
    write_head(ring, WIRE_JUMP, (uint64_t)larger.offset << 32 | size, WIRE_UNIT);
    ring_publish(ring, WIRE_UNIT);
    ring->bytes = larger.bytes;
    ring->mask = size - 1;
    ring->first_position = ring->position;
    return true;
}

static void end_capture(const struct ring *ring)
{
    atomic_store(&ring->segment->capture, WIRE_CAPTURE_ENDED);
}

/* False if nothing tells whether the recorder lives. */
static bool ring_doorbell(const struct ring *ring)
{
    int failure = session_send(WIRE_DOORBELL, 0, "");
    bool rang = !failure || failure == EAGAIN;
    if (failure == ECONNREFUSED || (!rang && session_recorder_has_died()))
        end_capture(ring);
    return rang;
}

static bool has_room(const struct ring *ring, size_t size)
{
    return unread_bytes(ring) + bytes_taken(ring, size) + SLACK <= capacity(ring);
}

/* Waits for a good part of the ring, so that one wait is not followed at once by the next. */
static bool wait_for_room(struct ring *ring)
{
    struct wire_segment *segment = ring->segment;
    uint64_t began = probe_ticks();
    uint32_t heartbeat = segment->heartbeat;
    for (int silent = 0; unread_bytes(ring) > capacity(ring) / 4;) {
        silent = ring_doorbell(ring) || heartbeat != segment->heartbeat ? 0 : silent + 1;
        heartbeat = segment->heartbeat;
        if (silent == SILENT_WAITS)
            end_capture(ring);
        if (atomic_load(&segment->capture) == WIRE_CAPTURE_ENDED || is_stale(ring))
            return false;
        atomic_store(&ring->shared->writer_waits, 1);
        atomic_thread_fence(memory_order_seq_cst); /* pairs with the one in wake_writer */
        if (unread_bytes(ring) > capacity(ring) / 4)
            syscall(SYS_futex, &ring->shared->writer_waits, FUTEX_WAIT, 1,
                    &(struct timespec){.tv_nsec = WAIT_MS * NS_PER_MS}, NULL, 0);
    }
    pad_if_needed(ring, STALL_RECORD);
    write_head(ring, WIRE_STALL, probe_ticks(), STALL_RECORD);
    memcpy(ring->bytes + (ring->position & ring->mask) + WIRE_UNIT,
           &(struct wire_value){.value = began}, sizeof(struct wire_value));
    ring_publish(ring, STALL_RECORD);
    return true;
}

/* What a ring that drops keeps free from records of that rank. An end may need padding too. */
static uint64_t kept_free(const struct ring *ring, enum record_rank rank)
{
    if (ring->policy == RING_WAITS || rank == RANK_ESSENTIAL)
        return 0;
    return (ring->open_spans + 2) * 4 * WIRE_UNIT + (rank < RANK_CLOSING ? capacity(ring) / 8 : 0);
}

bool ring_is_crowded(const struct ring *ring)
{
    return unread_bytes(ring) + kept_free(ring, RANK_ORDINARY) > capacity(ring) / 2;
}

static bool admit(struct ring *ring, size_t size, enum record_rank rank)
{
    if (size > capacity(ring) / 4)
        return false;
    if (ring->policy == RING_WAITS)
        return has_room(ring, size) || wait_for_room(ring);
    return unread_bytes(ring) + bytes_taken(ring, size) + SLACK + kept_free(ring, rank) <=
           capacity(ring);
}

bool ring_make_room(struct ring *ring, size_t size, enum record_rank rank)
{
    if ((ring->paused && rank == RANK_ORDINARY) || is_stale(ring))
        return false;
    KEEP_ERRNO;
    bool was_dropping = ring->dropping;
    while (!was_dropping && size > capacity(ring) / 4 && grow(ring))
        ;
    if (!was_dropping && ring_is_crowded(ring) && !grow(ring))
        ring_doorbell(ring);
    ring->limit = 0;
    ring->dropping = !admit(ring, size, rank);
    if (ring->dropping) {
        atomic_fetch_add_explicit(&ring->shared->dropped, 1, memory_order_relaxed);
        return false;
    }
    pad_if_needed(ring, size);

    /* Come back within a quarter of the ring, to wake the recorder in time. A ring that drops
     * comes back sooner, since each begin adds to what it must keep free. */
    uint64_t taken = unread_bytes(ring) + SLACK + kept_free(ring, RANK_ORDINARY);
    uint64_t spare = capacity(ring) - MIN(taken, capacity(ring));
    uint64_t stride = MIN(ring->policy == RING_DROPS ? spare / 5 : spare, capacity(ring) / 4);
    if (!ring->paused)
        ring->limit = ring->position + MIN(stride, bytes_until_wrap(ring));
    ring->dropping = was_dropping && ring_is_crowded(ring);
    return true;
}
