#include "record/ring_reader.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/host_records.h"
#include "record/os_calls.h"
#include "record/python/calls.h"

/* How much is read before the writer is told of the room. */
#define STRETCH_BYTES (256 * KIB)

static bool move_to(const struct process *process, struct ring_reader *ring, uint64_t offset,
                    uint64_t size)
{
    if (offset < sizeof *process->segment || offset % WIRE_UNIT || size < WIRE_FIRST_RING_SIZE ||
        (size & (size - 1)) || offset + size > process->segment_size)
        return false;
    ring->offset = (uint32_t)offset;
    ring->size = (uint32_t)size;
    return true;
}

/* All of a head but its ticks, as one number. */
static uint64_t head_form(struct wire_head head)
{
    uint64_t form;
    memcpy(&form, (const char *)&head + sizeof head.ticks, sizeof form);
    return form;
}

/* Each is read once, since the program can change it. */
static uint64_t ticks_at(const char *record)
{
    return ((const volatile uint64_t *)record)[0];
}

static uint64_t form_at(const char *record)
{
    return ((const volatile uint64_t *)record)[1];
}

/* Begins and ends without arguments are nearly all that a busy ring holds. This takes a run of
 * them on one channel straight from shared memory, and gives the place of the first other record.
 */
static NOINLINE const char *take_channel_run(struct recording *recording, struct channel *channel,
                                             uint16_t number, const char *at, const char *end)
{
    struct timebase *timebase = &recording->timebase;
    struct nest *nest = channel->nest;
    const struct scope scope = channel->scope;
    const enum event_kind kind = channel->kind;
    const uint64_t end_form =
        head_form((struct wire_head){.units = 1, .channel = number, .type = WIRE_END});
    const uint64_t nameless_begin_form =
        head_form((struct wire_head){.units = 1, .channel = number, .type = WIRE_BEGIN});
    const uint64_t per_name_unit = head_form((struct wire_head){.units = 1, .name_units = 1});

    while (at < end) {
        __builtin_prefetch(at + 1024);
        uint64_t form = form_at(at);
        if (form == end_form && nest->open.count) {
            channel->last_ended = nest_end(nest, timebase_convert(timebase, ticks_at(at)), 0);
            at += WIRE_UNIT;
            continue;
        }
        size_t name_units = (uint16_t)(form >> 8 * (offsetof(struct wire_head, name_units) - 8));
        if (form != nameless_begin_form + name_units * per_name_unit ||
            name_units * WIRE_UNIT >= (size_t)(end - at))
            break;
        uint32_t label =
            name_units == 1
                ? labels_find(&recording->labels, &scope, at + WIRE_UNIT, 1, 0)
                : labels_find(&recording->labels, &scope, at + WIRE_UNIT, name_units, 0);
        int64_t ts = timebase_convert(timebase, ticks_at(at));
        at += (1 + name_units) * WIRE_UNIT;
        if (at < end && form_at(at) == end_form) {
            channel->last_ended =
                nest_leaf(nest, ts, timebase_convert(timebase, ticks_at(at)), label, kind);
            at += WIRE_UNIT;
        } else {
            nest_begin(nest, ts, label, kind, 0);
        }
    }
    return at;
}

static const char *take_plain_spans(struct process *process, const struct ring_reader *ring,
                                    const char *at, const char *end)
{
    for (const char *before = NULL; ring->thread && at < end && at != before;) {
        before = at;
        if (ring->functions && (at = python_take_calls(process, ring, at, end)) == end)
            break;
        uint16_t number = ((const volatile struct wire_head *)at)->channel;
        if (number >= ring->thread->channels[ring->in_handler].count)
            break;
        struct channel *channel = &ring->thread->channels[ring->in_handler].items[number];
        if (channel->nest)
            at = take_channel_run(process->recording, channel, number, at, end);
    }
    return at;
}

/* Takes the record at the ring's position. False if it is malformed. */
static bool take_record(struct process *process, struct ring_reader *ring, const char *at,
                        size_t until_wrap, uint64_t unread)
{
    struct wire_head head = *(const volatile struct wire_head *)at;
    size_t size = head.type == WIRE_PAD ? until_wrap : (size_t)head.units * WIRE_UNIT;
    if (!size || size > until_wrap || size > unread)
        return false;
    ring->position += size;
    if (head.type == WIRE_PAD)
        return true;
    if (head.type == WIRE_JUMP)
        return move_to(process, ring, head.ticks >> 32, (uint32_t)head.ticks);

    char local[1024];
    char *copy = size <= sizeof local ? local : xmalloc(size);
    bool taken = host_take_record(process, ring, memcpy(copy, at, size), size);
    if (copy != local)
        free(copy);
    return taken;
}

static bool take_stretch(struct process *process, struct ring_reader *ring, uint64_t published)
{
    uint64_t stop = MIN(published, ring->position + STRETCH_BYTES);
    while (ring->position < stop) {
        size_t start = ring->position & (ring->size - 1), until_wrap = ring->size - start;
        const char *at = (const char *)process->segment + ring->offset + start;
        const char *end = at + MIN(until_wrap, stop - ring->position);
        const char *reached = take_plain_spans(process, ring, at, end);
        ring->position += (uint64_t)(reached - at);
        if (reached < end &&
            !take_record(process, ring, reached, until_wrap - (size_t)(reached - at),
                         published - ring->position))
            return false;
    }
    return true;
}

static void wake_writer(struct wire_ring *shared)
{
    atomic_thread_fence(memory_order_seq_cst); /* pairs with the one in wait_for_room */
    if (atomic_load(&shared->writer_waits) && atomic_exchange(&shared->writer_waits, 0))
        syscall(SYS_futex, &shared->writer_waits, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void abandon(struct process *process, struct ring_reader *ring)
{
    ring->abandoned = true;
    model_diagnose(process->recording->model,
                   DIAGNOSTIC(LOSS, "record", "corrupt_buffer", .count = 1, .track = process->track,
                              .timed = true, .ts = timebase_now(&process->recording->timebase)),
                   "the program wrote over a thread's trace buffer; its later events are lost");
}

static void count_drops(struct process *process, struct ring_reader *ring,
                        const struct wire_ring *shared)
{
    uint64_t dropped = atomic_load_explicit(&shared->dropped, memory_order_relaxed);
    if (dropped > ring->dropped && !ring->abandoned)
        model_diagnose(
            process->recording->model,
            DIAGNOSTIC(LOSS, "probe", "dropped", .count = (int64_t)(dropped - ring->dropped),
                       .track = ring->thread ? task_track(ring->thread->task) : process->track,
                       .bearing = BEARS_ON_JUST_BEFORE, .timed = true,
                       .ts = timebase_now(&process->recording->timebase)),
            "events were dropped because a buffer was full");
    ring->dropped = dropped;
}

uint64_t ring_drain(struct process *process, struct ring_reader *ring, struct wire_ring *shared)
{
    /* Pairs with the release in ring_publish. */
    uint64_t published = atomic_load_explicit(&shared->published, memory_order_acquire);
    uint64_t first_position = ring->position;
    if (published != ring->position && !ring->abandoned &&
        (published - ring->position > process->segment_size || published % WIRE_UNIT ||
         (!ring->size && !move_to(process, ring, shared->first_offset, WIRE_FIRST_RING_SIZE))))
        abandon(process, ring);

    while (ring->position != published) {
        if (!ring->abandoned && !take_stretch(process, ring, published))
            abandon(process, ring);
        if (ring->abandoned)
            ring->position = first_position = published;
        atomic_store_explicit(&shared->consumed, ring->position, memory_order_release);
        if (published - ring->position <= ring->size / 4)
            wake_writer(shared);
    }
    if (atomic_load_explicit(&shared->writer_waits, memory_order_relaxed)) {
        atomic_store(&shared->consumed, ring->position);
        wake_writer(shared);
    }
    count_drops(process, ring, shared);
    os_count_free_locks(process, ring, shared);
    return ring->position - first_position;
}
