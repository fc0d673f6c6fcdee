#include "analysis/job/spill.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define MEMORY_BUDGET (32 * MIB)

enum { LONGEST_VARINT = 10 };

/* Each number as its difference from the same field of the record before. */
void records_pack(struct buffer *out, const void *records, size_t count, size_t record_size)
{
    const int64_t *numbers = records;
    size_t fields = record_size / sizeof *numbers;
    vec_reserve(out, count * fields * LONGEST_VARINT);
    uint8_t *at = (uint8_t *)out->items + out->count;
    for (size_t i = 0; i < count * fields; i++) {
        int64_t change = wrapping_sub(numbers[i], i < fields ? 0 : numbers[i - fields]);
        uint64_t folded = (uint64_t)change << 1 ^ (uint64_t)(change >> 63);
        for (; folded >= 0x80; folded >>= 7)
            *at++ = (uint8_t)(folded | 0x80);
        *at++ = (uint8_t)folded;
    }
    out->count = (size_t)((char *)at - out->items);
}

static void unpack(const uint8_t *at, int64_t *numbers, size_t count, size_t fields)
{
    for (size_t i = 0; i < count * fields; i++) {
        uint64_t folded = *at & 0x7f;
        for (unsigned shift = 7; *at++ & 0x80; shift += 7)
            folded |= (uint64_t)(*at & 0x7f) << shift;
        numbers[i] = wrapping_add((int64_t)(folded >> 1 ^ -(folded & 1)),
                                  i < fields ? 0 : numbers[i - fields]);
    }
}

struct spilled spill_put_packed(struct spill *spill, struct view packed, size_t count)
{
    struct spilled piece = {NULL, spill->file_size, packed.size, count};
    if (!count)
        return piece;
    if (spill->held > MEMORY_BUDGET && !spill->fd)
        spill->fd = file_create_scratch(UINT64_MAX);
    /* Where no file can be written, memory has to do. */
    if (spill->fd > 0 && file_write_at(spill->fd, packed.at, packed.size, piece.offset)) {
        spill->file_size += packed.size;
    } else {
        piece.memory = *vec_push(&spill->kept) = xmemdup(packed.at, packed.size);
        spill->held += packed.size;
    }
    return piece;
}

struct spilled spill_put(struct spill *spill, const void *records, size_t count, size_t record_size)
{
    spill->bytes.count = 0;
    records_pack(&spill->bytes, records, count, record_size);
    return spill_put_packed(spill, buffer_view(&spill->bytes), count);
}

void spill_read(struct spill *spill, struct spilled piece, void *records, size_t record_size)
{
    spill->bytes.count = 0;
    if (piece.count && !piece.memory &&
        !file_read_at(spill->fd, buffer_grow(&spill->bytes, piece.size), piece.size,
                      piece.offset)) {
        fprintf(stderr, "tutti: cannot read a scratch file: %s\n", strerror(errno));
        exit(EXIT_FAILURE);
    }
    unpack((const uint8_t *)(piece.memory ? piece.memory : spill->bytes.items), records,
           piece.count, record_size / sizeof(int64_t));
}

void spill_free(struct spill *spill)
{
    if (spill->fd > 0)
        close(spill->fd);
    vec_each (memory, &spill->kept)
        free(*memory);
    vec_free(&spill->kept);
    vec_free(&spill->bytes);
    *spill = (struct spill){0};
}
