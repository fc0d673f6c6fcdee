/* Writing events: what every source calls. */
#pragma once

#include "probe/held.h"

#define NO_DEPTH (-2) /* what NVTX returns when no tool keeps track */
#define HANDLE_EPOCH_SHIFT 54

struct text {
    const char *bytes; /* need not end in a NUL */
    size_t length;
};

static inline struct text text_of(const char *text)
{
    return (struct text){text, text ? strlen(text) : 0};
}

/* Cuts between characters. */
static inline size_t text_kept_length(struct text text, size_t limit)
{
    size_t length = MIN(text.length, limit);
    for (int back = 0; back < 3 && length < text.length && (text.bytes[length] & 0xc0) == 0x80;
         back++)
        length--;
    return length;
}

struct probe_arg {
    enum wire_key key;
    enum wire_arg_type type;
    uint64_t value;
    const char *text;
};

struct probe_args {
    size_t count;
    struct probe_arg items[12];
};

static inline void args_add(struct probe_args *args, enum wire_key key, int64_t value)
{
    args->items[args->count++] = (struct probe_arg){key, WIRE_INT, (uint64_t)value, NULL};
}

struct record {
    enum wire_type type;
    unsigned flags;
    uint16_t channel;
    uint64_t ticks; /* 0 for the moment of writing */
    struct text name;
    const void *body;
    size_t body_size;
    const struct probe_arg *args;
    size_t arg_count;
    const void *const *waits; /* handles of events, written as waits_for arguments */
    size_t wait_count;
    bool is_fact; /* it is written during a pause, even if others of its type are not */
};

#define BODY(object) .body = &(object), .body_size = sizeof(object)

/* Any record but the begin or end of a span. False if it was not written. */
bool event_write(const struct record *record);
void event_write_value(enum wire_type type, uint16_t channel, unsigned flags, uint64_t value);
void event_report_problem(uint16_t channel, enum wire_problem problem, const char *details);
/* Marks, starts, counters and names: as event_write, but a null or overlong name is counted. */
bool event_write_named(struct record *record);

/* Both give the span's depth, from 0. An unbalanced end gives -1. */
int event_begin(uint16_t channel, struct text name, const struct probe_arg *args, size_t arg_count);
int event_end(uint16_t channel, const struct probe_arg *args, size_t arg_count, bool *written);
/* For what is learned of afterwards. Ticks of 0 stand for now. */
int event_end_at(uint64_t ticks, uint16_t channel, const struct probe_arg *args, size_t arg_count,
                 bool *written);
int event_begin_at(uint64_t ticks, uint16_t channel, struct text name, const struct probe_arg *args,
                   size_t arg_count);

/* Gives a handle for event_stop; 0 if the range is not recorded. */
uint64_t event_start(uint16_t channel, struct text name, const struct probe_arg *args,
                     size_t arg_count);
void event_stop(uint64_t handle);

/* The commonest events, in the fewest instructions; anything unusual goes the general way. */

static ALWAYS_INLINE struct wire_head *plain_begin_room(struct writer *writer, uint16_t channel,
                                                        size_t name_units)
{
    struct ring *ring = &writer->ring;
    const struct channel_state *state = &writer->channels[channel];
    if (UNLIKELY(ring->position + (1 + name_units) * WIRE_UNIT > ring->limit || !state->declared ||
                 state->skipped))
        return NULL;
    return (struct wire_head *)(ring->bytes + (ring->position & ring->mask));
}

/* These two also leave the writer. */

static ALWAYS_INLINE int plain_begin_publish(struct writer *writer, uint16_t channel,
                                             struct wire_head *head, size_t name_units,
                                             uint64_t ticks)
{
    struct channel_state *state = &writer->channels[channel];
    head->units = (uint16_t)(1 + name_units);
    head->name_units = (uint16_t)name_units;
    head->channel = channel;
    head->type = WIRE_BEGIN;
    head->flags = 0;
    head->ticks = ticks;
    ring_publish(&writer->ring, (1 + name_units) * WIRE_UNIT);
    writer->ring.open_spans++;
    int depth = (int)(state->inherited + state->depth++);
    writer_leave(writer);
    return depth;
}

static ALWAYS_INLINE int plain_end_publish(struct writer *writer, uint16_t channel, uint64_t ticks)
{
    struct ring *ring = &writer->ring;
    struct channel_state *state = &writer->channels[channel];
    *(struct wire_head *)(ring->bytes + (ring->position & ring->mask)) =
        (struct wire_head){.ticks = ticks, .units = 1, .channel = channel, .type = WIRE_END};
    ring_publish(ring, WIRE_UNIT);
    ring->open_spans--;
    int depth = (int)(state->inherited + --state->depth);
    writer_leave(writer);
    return depth;
}

/* Apart, so that the paths which read the counter call nothing, and so save no registers. */
int plain_begin_by_clock(struct writer *writer, uint16_t channel, struct wire_head *head,
                         size_t name_units);
int plain_end_by_clock(struct writer *writer, uint16_t channel);

int event_begin_plain(uint16_t channel, struct text name);
int event_begin_string(uint16_t channel, const char *name);

/* event_begin_string's quick path: a short name is measured as it is copied. */
static ALWAYS_INLINE int event_begin_string_inline(uint16_t channel, const char *name)
{
    struct writer *writer = LIKELY(name) ? writer_try_enter() : NULL;
    if (UNLIKELY(!writer))
        return event_begin_string(channel, name);
    if (writer->ring.paused) {
        int depth = held_add_quickly(writer, channel, name);
        writer_leave(writer);
        return LIKELY(depth >= 0) ? depth : event_begin_string(channel, name);
    }
    struct wire_head *head = plain_begin_room(writer, channel, SHORT_TEXT_UNITS);
    size_t name_units = LIKELY(head) ? copy_short_text(head + 1, name) : 0;
    if (UNLIKELY(!name_units || gate_may_watch(head + 1))) {
        writer_leave(writer);
        return event_begin_string(channel, name);
    }
    return LIKELY(settings.options & WIRE_USE_COUNTER)
               ? plain_begin_publish(writer, channel, head, name_units, clock_ticks(true))
               : plain_begin_by_clock(writer, channel, head, name_units);
}

static ALWAYS_INLINE int event_end_plain(uint16_t channel)
{
    struct writer *writer = writer_try_enter();
    if (UNLIKELY(!writer))
        return event_end(channel, NULL, 0, NULL);
    const struct ring *ring = &writer->ring;
    const struct channel_state *state = &writer->channels[channel];
    if (state->skipped) {
        int depth = held_remove_quickly(writer, channel);
        writer_leave(writer);
        return LIKELY(depth >= 0) ? depth : event_end(channel, NULL, 0, NULL);
    }
    if (UNLIKELY(ring->position + WIRE_UNIT > ring->limit || !state->depth ||
                 state->depth == state->watched)) {
        writer_leave(writer);
        return event_end(channel, NULL, 0, NULL);
    }
    return LIKELY(settings.options & WIRE_USE_COUNTER)
               ? plain_end_publish(writer, channel, clock_ticks(true))
               : plain_end_by_clock(writer, channel);
}

/* For the core's other files. */
bool record_write(struct writer *writer, const struct record *record);
bool record_write_undeclared(struct writer *writer, const struct record *record);
