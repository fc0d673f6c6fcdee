#include "probe/held.h"

#include "probe/event.h"

void held_add(struct writer *writer, uint16_t channel, const char *name, size_t length)
{
    static const char cut_mark[] = "…";
    struct channel_state *state = &writer->channels[channel];
    struct wire_held *held = writer->ring.held;
    uint32_t count = held->count;
    if (state->held != state->skipped || count >= WIRE_HELD_LIMIT)
        return;
    bool fits = length < WIRE_HELD_NAME_SIZE;
    size_t kept =
        fits ? length
             : text_kept_length((struct text){name, length}, WIRE_HELD_NAME_SIZE - sizeof cut_mark);
    memcpy(mempcpy(held->names[count], name ? name : "", kept), fits ? "" : cut_mark,
           fits ? 1 : sizeof cut_mark);
    held->channels[count] = channel;
    atomic_store_explicit(&held->count, count + 1, memory_order_release);
    state->held++;
}

void held_remove(struct writer *writer, uint16_t channel)
{
    struct wire_held *held = writer->ring.held;
    uint32_t count = MIN(held->count, WIRE_HELD_LIMIT), after = count;
    while (after && held->channels[after - 1] != channel)
        after--;
    if (after) {
        memmove(held->names[after - 1], held->names + after, (count - after) * sizeof *held->names);
        memmove(&held->channels[after - 1], held->channels + after,
                (count - after) * sizeof *held->channels);
        atomic_store_explicit(&held->count, count - 1, memory_order_release);
    }
    writer->channels[channel].held--;
}

static bool write_begin(struct writer *writer, uint16_t channel, const char *name)
{
    struct record begin = {WIRE_BEGIN, WIRE_CLIPPED, channel, .name = text_of(name)};
    if (!record_write(writer, &begin))
        return false;
    writer->channels[channel].skipped--;
    writer->channels[channel].depth++;
    writer->ring.open_spans++;
    return true;
}

void held_resume(struct writer *writer)
{
    struct wire_held *held = writer->ring.held;
    uint32_t count = MIN(held->count, WIRE_HELD_LIMIT);
    held->count = 0;
    bool has_room = true;
    for (uint32_t i = 0; i < count && has_room; i++)
        has_room = write_begin(writer, held->channels[i] % WIRE_CHANNEL_LIMIT, held->names[i]);
    for (uint32_t channel = 0; channel < writer->channels_used; channel++) {
        writer->channels[channel].held = 0;
        while (has_room && writer->channels[channel].skipped)
            has_room =
                write_begin(writer, (uint16_t)channel, "[nested too deeply before the capture]");
    }
}
