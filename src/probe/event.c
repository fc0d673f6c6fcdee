#include "probe/event.h"

enum { WAIT_LIMIT = 16384, ARG_TEXT_LIMIT = 4096 };

static char *put_text(char *at, const char *bytes, size_t length)
{
    size_t size = wire_text_units(length) * WIRE_UNIT;
    memset(at + size - WIRE_UNIT, 0, WIRE_UNIT);
    memcpy(at, bytes, length);
    return at + size;
}

static char *put_arg(char *at, const struct probe_arg *arg, size_t text_length)
{
    bool is_text = arg->type == WIRE_TEXT;
    *(struct wire_arg *)at = (struct wire_arg){
        .key = (uint16_t)arg->key,
        .type = (uint16_t)arg->type,
        .text_units = is_text ? (uint32_t)wire_text_units(text_length) : 0,
        .value = arg->value,
    };
    return is_text ? put_text(at + WIRE_UNIT, arg->text, text_length) : at + WIRE_UNIT;
}

static size_t arg_text_length(const struct probe_arg *arg)
{
    return arg->type == WIRE_TEXT ? text_kept_length(text_of(arg->text), ARG_TEXT_LIMIT) : 0;
}

static enum record_rank rank_of(const struct record *record)
{
    static const uint8_t ranks[WIRE_TYPE_END] = {
        [WIRE_END] = RANK_ESSENTIAL,      [WIRE_STOP] = RANK_CLOSING,
        [WIRE_COMPLETE] = RANK_CLOSING,   [WIRE_THREAD_BEGIN] = RANK_CLOSING,
        [WIRE_THREAD_END] = RANK_CLOSING, [WIRE_GATE] = RANK_CLOSING,
        [WIRE_CHANNEL] = RANK_FACT,       [WIRE_START] = RANK_FACT,
        [WIRE_COUNTER] = RANK_FACT,       [WIRE_PROBLEM] = RANK_FACT,
        [WIRE_NAME] = RANK_FACT,          [WIRE_CONTEXT] = RANK_FACT,
        [WIRE_STREAM] = RANK_FACT,        [WIRE_MEMORY_CREATED] = RANK_FACT,
        [WIRE_GRAPH] = RANK_FACT,         [WIRE_GRAPH_NODE] = RANK_FACT,
        [WIRE_REGION] = RANK_FACT,        [WIRE_CLOCK] = RANK_FACT,
        [WIRE_HOST_EVENT] = RANK_FACT,    [WIRE_SIGNAL] = RANK_FACT,
        [WIRE_ALLOCATION] = RANK_FACT,    [WIRE_PYTHON_FUNCTION] = RANK_FACT,
        [WIRE_PYTHON_STACK] = RANK_FACT,  [WIRE_CUDA_ACTIVITY] = RANK_FACT,
        [WIRE_RANK] = RANK_FACT,
    };
    return MAX(ranks[record->type], record->is_fact ? RANK_FACT : RANK_ORDINARY);
}

bool record_write_undeclared(struct writer *writer, const struct record *record)
{
    size_t name_length = record->name.bytes ? text_kept_length(record->name, WIRE_TEXT_LIMIT) : 0;
    size_t name_units = record->name.bytes ? wire_text_units(name_length) : 0;
    size_t wait_count = MIN(record->wait_count, WAIT_LIMIT);
    size_t units = 1 + name_units + record->body_size / WIRE_UNIT + record->arg_count + wait_count;
    for (size_t i = 0; i < record->arg_count; i++)
        if (record->args[i].type == WIRE_TEXT)
            units += wire_text_units(arg_text_length(&record->args[i]));

    struct wire_head *head = ring_reserve(&writer->ring, units * WIRE_UNIT, rank_of(record));
    if (!head)
        return false;
    char *at = (char *)(head + 1);
    if (record->name.bytes)
        at = put_text(at, record->name.bytes, name_length);
    if (record->body_size)
        at = mempcpy(at, record->body, record->body_size);
    for (size_t i = 0; i < record->arg_count; i++)
        at = put_arg(at, &record->args[i], arg_text_length(&record->args[i]));
    for (size_t i = 0; i < wait_count; i++) {
        struct probe_arg wait = {WIRE_KEY_waits_for, WIRE_UINT, (uintptr_t)record->waits[i], NULL};
        at = put_arg(at, &wait, 0);
    }
    *head = (struct wire_head){
        .ticks = record->ticks ? record->ticks : probe_ticks(),
        .units = (uint16_t)units,
        .name_units = (uint16_t)name_units,
        .channel = record->channel,
        .type = (uint8_t)record->type,
        .flags = (uint8_t)record->flags,
    };
    ring_publish(&writer->ring, units * WIRE_UNIT);
    return true;
}

static struct channel_state *channel_state(struct writer *writer, uint16_t channel)
{
    writer->channels_used = MAX(writer->channels_used, channel + 1U);
    return &writer->channels[channel];
}

static bool declare(struct writer *writer, uint16_t channel)
{
    struct channel_state *state = channel_state(writer, channel);
    if (!state->declared) {
        struct wire_channel source = {channel_source(channel), channel == CHANNEL_CUDA_DRIVER};
        struct record declaration = {
            .type = WIRE_CHANNEL,
            .channel = channel,
            .name = text_of(channel_domain(channel)),
            BODY(source),
        };
        state->declared = record_write_undeclared(writer, &declaration);
    }
    return state->declared;
}

bool record_write(struct writer *writer, const struct record *record)
{
    return declare(writer, record->channel) && record_write_undeclared(writer, record);
}

static void write_problem(struct writer *writer, uint16_t channel, enum wire_problem problem,
                          const char *details)
{
    struct wire_value code = {.value = problem};
    record_write(writer, &(struct record){.type = WIRE_PROBLEM,
                                          .channel = channel,
                                          .name = text_of(details),
                                          BODY(code)});
}

static bool record_write_named(struct writer *writer, struct record *record)
{
    if (!record->name.bytes) {
        record->name.bytes = "";
        write_problem(writer, record->channel, WIRE_NULL_NAME, NULL);
    } else if (record->name.length > WIRE_TEXT_LIMIT) {
        write_problem(writer, record->channel, WIRE_NAME_TRUNCATED, NULL);
    }
    return record_write(writer, record);
}

bool event_write(const struct record *record)
{
    struct writer *writer = writer_enter();
    if (!writer)
        return false;
    bool written = record_write(writer, record);
    writer_leave(writer);
    return written;
}

bool event_write_named(struct record *record)
{
    struct writer *writer = writer_enter();
    if (!writer)
        return false;
    bool written = record_write_named(writer, record);
    writer_leave(writer);
    return written;
}

void event_write_value(enum wire_type type, uint16_t channel, unsigned flags, uint64_t value)
{
    struct wire_value body = {.value = value};
    event_write(&(struct record){.type = type, .flags = flags, .channel = channel, BODY(body)});
}

void event_report_problem(uint16_t channel, enum wire_problem problem, const char *details)
{
    struct writer *writer = writer_enter();
    if (writer) {
        write_problem(writer, channel, problem, details);
        writer_leave(writer);
    }
}

int event_begin(uint16_t channel, struct text name, const struct probe_arg *args, size_t arg_count)
{
    return event_begin_at(0, channel, name, args, arg_count);
}

int event_begin_at(uint64_t ticks, uint16_t channel, struct text name, const struct probe_arg *args,
                   size_t arg_count)
{
    bool is_watched = gate_range_begins(channel, name.bytes, name.length);
    struct writer *writer = writer_enter();
    if (!writer)
        return NO_DEPTH;
    struct channel_state *state = channel_state(writer, channel);
    int depth = (int)(state->inherited + state->depth + state->skipped);
    struct record record = {.type = WIRE_BEGIN,
                            .channel = channel,
                            .ticks = ticks,
                            .name = name,
                            .args = args,
                            .arg_count = arg_count};

    if (writer->ring.paused) {
        declare(writer, channel);
        held_add(writer, channel, name.bytes, name.length);
        state->skipped++;
    } else if (state->skipped) {
        /* Within a dropped span: written, it would take that span's end for its own. */
        writer->ring.shared->dropped++;
        state->skipped++;
    } else if (record_write_named(writer, &record)) {
        state->depth++;
        writer->ring.open_spans++;
    } else {
        state->skipped++;
    }
    if (is_watched)
        state->watched = state->depth + state->skipped;
    writer_leave(writer);
    return depth;
}

NOINLINE int plain_begin_by_clock(struct writer *writer, uint16_t channel, struct wire_head *head,
                                  size_t name_units)
{
    return plain_begin_publish(writer, channel, head, name_units, clock_ticks(false));
}

NOINLINE int plain_end_by_clock(struct writer *writer, uint16_t channel)
{
    return plain_end_publish(writer, channel, clock_ticks(false));
}

int event_begin_plain(uint16_t channel, struct text name)
{
    struct writer *writer = writer_try_enter();
    if (LIKELY(writer)) {
        size_t name_units = wire_text_units(name.length);
        struct wire_head *head = plain_begin_room(writer, channel, name_units);
        if (LIKELY(head && name.bytes && name.length <= WIRE_TEXT_LIMIT)) {
            put_text((char *)(head + 1), name.bytes, name.length);
            if (LIKELY(!gate_may_watch(head + 1)))
                return plain_begin_publish(writer, channel, head, name_units, probe_ticks());
        }
        writer_leave(writer);
    }
    return event_begin(channel, name, NULL, 0);
}

int event_begin_string(uint16_t channel, const char *name)
{
    return event_begin_plain(channel, text_of(name));
}

int event_end(uint16_t channel, const struct probe_arg *args, size_t arg_count, bool *written)
{
    return event_end_at(0, channel, args, arg_count, written);
}

int event_end_at(uint64_t ticks, uint16_t channel, const struct probe_arg *args, size_t arg_count,
                 bool *written)
{
    if (written)
        *written = false;
    struct writer *writer = writer_enter();
    if (!writer)
        return NO_DEPTH;
    struct channel_state *state = channel_state(writer, channel);
    int depth = (int)(state->inherited + state->depth + state->skipped) - 1;
    bool was_watched = state->watched && state->watched == state->depth + state->skipped;
    if (was_watched)
        state->watched = 0;

    if (state->skipped) {
        if (state->skipped-- == state->held)
            held_remove(writer, channel);
    } else if (state->depth) {
        /* Stamped before any wait for room, which is no part of the span. */
        struct record record = {
            .type = WIRE_END, .channel = channel, .ticks = ticks ? ticks : probe_ticks()};
        record.args = args;
        record.arg_count = arg_count;
        bool ended = record_write_undeclared(writer, &record);
        if (written)
            *written = ended;
        state->depth--;
        writer->ring.open_spans--;
    } else if (state->inherited) {
        state->inherited--;
    } else {
        write_problem(writer, channel, WIRE_UNBALANCED_POP, NULL);
    }
    writer_leave(writer);
    if (was_watched)
        gate_range_ended();
    return depth;
}

uint64_t event_start(uint16_t channel, struct text name, const struct probe_arg *args,
                     size_t arg_count)
{
    bool is_watched = gate_range_begins(channel, name.bytes, name.length);
    struct writer *writer = writer_enter();
    if (!writer)
        return 0;
    struct wire_value handle = {.value = ++writer->last_handle};
    struct record record = {.type = WIRE_START, .channel = channel, .name = name, BODY(handle)};
    record.args = args;
    record.arg_count = arg_count;
    bool written = record_write_named(writer, &record);
    writer_leave(writer);
    if (is_watched)
        attachment->gate.started_range = handle.value;
    return written || is_watched ? handle.value : 0;
}

void event_stop(uint64_t handle)
{
    struct writer *writer = handle ? writer_enter() : NULL;
    if (!writer)
        return;
    uint64_t epoch = handle >> HANDLE_EPOCH_SHIFT;
    bool is_an_ancestors = epoch && epoch < writer->last_handle >> HANDLE_EPOCH_SHIFT;
    struct wire_value body = {.value = handle};
    if (!is_an_ancestors)
        record_write_undeclared(
            writer, &(struct record){.type = WIRE_STOP, .ticks = probe_ticks(), BODY(body)});
    writer_leave(writer);
    if (handle == attachment->gate.started_range)
        gate_range_ended();
}
