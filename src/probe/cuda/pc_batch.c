#include "probe/cuda/pc_batch.h"

#include <limits.h>

enum { MOST_SAMPLES = 256, TEXT_BYTES = 2 * PATH_MAX, ROOM_FOR_TWO_TEXTS = PATH_MAX + 256 };

static const char *function;
static char texts[TEXT_BYTES];
static size_t texts_size;
static struct {
    struct wire_cuda_activity activity;
    struct wire_pc_batch head;
    struct wire_pc_sample samples[MOST_SAMPLES];
    char room[TEXT_BYTES + WIRE_UNIT];
} batch;

static uint16_t place_of(const char *text)
{
    size_t at = 0;
    while (at < texts_size && strcmp(texts + at, text) != 0)
        at += strlen(texts + at) + 1;
    if (at == texts_size)
        texts_size = (size_t)(stpcpy(texts + at, text) + 1 - texts);
    return (uint16_t)at;
}

static bool is_same_function(const char *other)
{
    return other == function || (other && function && strcmp(other, function) == 0);
}

void pc_batch_add(const struct pc_sample *sample)
{
    if (batch.head.count == MOST_SAMPLES || texts_size > TEXT_BYTES - ROOM_FOR_TWO_TEXTS ||
        !is_same_function(sample->function))
        pc_batch_flush();
    function = sample->function;
    batch.head.device = sample->device;
    batch.head.period = sample->period;
    batch.samples[batch.head.count++] =
        (struct wire_pc_sample){(uint32_t)sample->offset, sample->line, sample->count,
                                place_of(sample->file), place_of(sample->reason)};
}

void pc_batch_flush(void)
{
    size_t samples_size = batch.head.count * sizeof *batch.samples;
    size_t before_texts = sizeof batch.activity + sizeof batch.head + samples_size;
    batch.head.kind = WIRE_CUDA_PC_BATCH;
    batch.activity.size = sizeof batch.head + samples_size + texts_size;
    memset(mempcpy((char *)&batch + before_texts, texts, texts_size), 0, WIRE_UNIT);
    if (batch.head.count)
        event_write(&(struct record){
            WIRE_CUDA_ACTIVITY, 0, CHANNEL_CUDA, .name = text_of(function), .body = &batch,
            .body_size = before_texts + (texts_size + WIRE_UNIT - 1) / WIRE_UNIT * WIRE_UNIT});
    batch.head.count = 0;
    texts_size = 0;
    function = NULL;
}
