#include "probe/vulkan/recording.h"

enum { LONGEST_LABEL = 4096 };

struct step *recording_add_step(struct recording *recording, enum wire_vulkan_step_kind kind)
{
    struct step step = {
        {(uint16_t)kind, 0, WIRE_VULKAN_NO_VALUE, WIRE_VULKAN_NO_VALUE, WIRE_VULKAN_NO_VALUE}};
    if (list_add(&recording->steps, step))
        return &recording->steps.items[recording->steps.count - 1];
    vulkan_report(WIRE_VULKAN_NO_RESOURCES, "memory for a command buffer's steps");
    return NULL;
}

void recording_set_label(struct recording *recording, struct step *step, const char *label)
{
    size_t length = label ? strnlen(label, LONGEST_LABEL) : 0;
    if (!length || !list_reserve(&recording->labels, length + 1))
        return;
    if (label[length])
        event_report_problem(CHANNEL_VULKAN, WIRE_NAME_TRUNCATED, NULL);
    step->label = recording->labels.count + 1;
    *(char *)mempcpy(recording->labels.items + recording->labels.count, label, length) = '\0';
    recording->labels.count += (uint32_t)length + 1;
}

static bool open_chunk(struct recording *recording, enum query_kind kind)
{
    struct recording_state *now = &recording->now;
    struct chunk chunk;
    if (!list_reserve(&recording->chunks, 1) || !queries_take(recording->device, kind, &chunk))
        return false;
    chunk.needs_reset = now->is_in_pass || now->is_by_host;
    now->needs_reset |= chunk.needs_reset;
    if (!chunk.needs_reset)
        recording->device->below.vkCmdResetQueryPool(recording->handle, chunk.pool, chunk.first,
                                                     chunk_capacity(kind));
    recording->chunks.items[recording->chunks.count] = chunk;
    now->open_chunks[kind] = ++recording->chunks.count;
    return true;
}

/* One that is taken must be written, since the copy of its value waits for it. */
static uint32_t take_query(struct recording *recording, enum query_kind kind, VkQueryPool *pool,
                           uint32_t *query)
{
    const struct recording_state *now = &recording->now;
    uint32_t count = now->is_in_pass ? now->views : 1, place = now->open_chunks[kind];
    if (!now->is_timed || !count || count > chunk_capacity(kind))
        return WIRE_VULKAN_NO_VALUE;
    bool fits = place && recording->chunks.items[place - 1].used + count <= chunk_capacity(kind);
    if (!fits && !open_chunk(recording, kind))
        return WIRE_VULKAN_NO_VALUE;
    struct chunk *chunk = &recording->chunks.items[now->open_chunks[kind] - 1];
    uint32_t within = chunk->used;
    chunk->used = (uint8_t)(within + count);
    chunk->further_views |= (uint32_t)((UINT64_C(1) << count) - 2) << within;
    *pool = chunk->pool;
    *query = chunk->first + within;
    return (now->open_chunks[kind] - 1) * WIRE_VULKAN_BLOCK + within * query_width(kind);
}

uint32_t recording_mark(struct recording *recording)
{
    if (recording->now.fresh_mark)
        return recording->now.fresh_mark - 1;
    VkQueryPool pool;
    uint32_t query, index = take_query(recording, QUERY_TIMESTAMP, &pool, &query);
    if (index == WIRE_VULKAN_NO_VALUE)
        return index;
    recording->device->below.vkCmdWriteTimestamp(recording->handle,
                                                 VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
    recording->now.fresh_mark = index + 1;
    return index;
}

uint32_t recording_begin_counting(struct recording *recording, enum query_kind kind)
{
    struct recording_state *now = &recording->now;
    uint32_t index = take_query(recording, kind, &now->counting.pool, &now->counting.query);
    if (index != WIRE_VULKAN_NO_VALUE)
        recording->device->below.vkCmdBeginQuery(recording->handle, now->counting.pool,
                                                 now->counting.query, 0);
    return index;
}

void recording_end_counting(struct recording *recording)
{
    struct recording_state *now = &recording->now;
    if (now->counting.pool)
        recording->device->below.vkCmdEndQuery(recording->handle, now->counting.pool,
                                               now->counting.query);
    now->counting.pool = VK_NULL_HANDLE;
}

void recording_end_run(struct recording *recording)
{
    if (recording->now.has_run)
        recording->steps.items[recording->steps.count - 1].wire.end = recording_mark(recording);
    recording->now.has_run = false;
}

void step_shift(struct wire_vulkan_step *step, uint32_t chunks)
{
    uint32_t *indexes[] = {&step->start, &step->end, &step->statistics};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        if (*indexes[i] != WIRE_VULKAN_NO_VALUE)
            *indexes[i] += chunks * WIRE_VULKAN_BLOCK;
}

void recording_include(struct recording *recording, const struct recording *secondary)
{
    uint32_t first_chunk = recording->chunks.count;
    if (!list_reserve(&recording->chunks, secondary->chunks.count)) {
        vulkan_report(WIRE_VULKAN_NO_RESOURCES, "memory for a secondary command buffer");
        return;
    }
    list_each(chunk, &secondary->chunks)
    {
        recording->chunks.items[recording->chunks.count] = *chunk;
        recording->chunks.items[recording->chunks.count++].is_borrowed = true;
    }
    recording->now.needs_reset |= secondary->now.needs_reset;
    list_each(given, &secondary->steps)
    {
        struct step *step = recording_add_step(recording, given->wire.kind);
        if (!step)
            return;
        step->wire = given->wire;
        step->command = given->command;
        step_shift(&step->wire, first_chunk);
        if (given->label)
            recording_set_label(recording, step, step_name(secondary, given));
    }
}
