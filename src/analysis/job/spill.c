#include "analysis/job/spill.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define MEMORY_BUDGET (32 * MIB)

enum { BLOCK = 64 };

/* Blocks of records, field by field: a width in bytes, and each number as its difference from the
 * record before. Whole words are written and read, so a spare one follows. */
void records_pack(struct buffer *out, const void *records, size_t count, size_t record_size)
{
    size_t fields = record_size / sizeof(int64_t);
    vec_reserve(out, count * (record_size + fields) + 2 * sizeof(uint64_t));
    char *at = out->items + out->count;
    for (size_t first = 0; first < count; first += BLOCK)
        for (size_t field = 0; field < fields; field++) {
            const int64_t *numbers = (const int64_t *)records + first * fields + field;
            size_t size = MIN(count - first, BLOCK);
            uint64_t folded[BLOCK], all = 0;
            int64_t before = first ? *(numbers - fields) : 0;
            for (size_t i = 0; i < size; before = numbers[i++ * fields]) {
                int64_t change = wrapping_sub(numbers[i * fields], before);
                all |= folded[i] = (uint64_t)change << 1 ^ (uint64_t)(change >> 63);
            }
            size_t width = all ? 8 - (size_t)__builtin_clzll(all) / 8 : 0;
            *at++ = (char)width;
            for (size_t i = 0; width && i < size; i++, at += width)
                memcpy(at, &folded[i], sizeof *folded);
        }
    memset(at, 0, sizeof(uint64_t));
    out->count = (size_t)(at - out->items) + sizeof(uint64_t);
}

static void unpack(const uint8_t *at, int64_t *records, size_t count, size_t fields)
{
    for (size_t first = 0; first < count; first += BLOCK)
        for (size_t field = 0; field < fields; field++) {
            int64_t *numbers = records + first * fields + field,
                    number = first ? *(numbers - fields) : 0;
            size_t size = MIN(count - first, BLOCK), width = *at++;
            uint64_t mask = width ? UINT64_MAX >> (64 - 8 * width) : 0, folded;
            for (size_t i = 0; i < size; i++, at += width) {
                memcpy(&folded, at, sizeof folded);
                folded &= mask;
                numbers[i * fields] = number =
                    wrapping_add(number, (int64_t)(folded >> 1 ^ -(folded & 1)));
            }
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
