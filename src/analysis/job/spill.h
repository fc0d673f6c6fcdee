/* Arrays of records that are put aside until later: packed, and beyond a budget in a scratch file.
 * A record is a struct of nothing but int64_t. */
#pragma once

#include "base/buffer.h"

struct spill {
    int fd; /* 0 until there is a file */
    uint64_t file_size, held;
    VEC(char *) kept;
    struct buffer bytes;
};

struct spilled {
    const char *memory; /* or NULL, if it is in the file */
    uint64_t offset, size, count;
};

void records_pack(struct buffer *out, const void *records, size_t count, size_t record_size);

struct spilled spill_put_packed(struct spill *spill, struct view packed, size_t count);
struct spilled spill_put(struct spill *spill, const void *records, size_t count,
                         size_t record_size);
void spill_read(struct spill *spill, struct spilled piece, void *records, size_t record_size);
void spill_free(struct spill *spill);

#define spill_put_vec(spill, v) spill_put(spill, (v)->items, (v)->count, sizeof *(v)->items)
#define spill_read_vec(spill, piece, v) \
    ((v)->count = 0, vec_reserve(v, (piece).count), (v)->count = (piece).count, \
     spill_read(spill, piece, (v)->items, sizeof *(v)->items))
