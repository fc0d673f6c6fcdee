#include "import/sqlite/pages.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/progress.h"
#include "import/reader.h"

enum { FILE_PAGE_SIZE = 16, FILE_RESERVED = 20, FILE_PAGE_COUNT = 28, FILE_ENCODING = 56 };
enum { FILE_HEADER_BYTES = 100, SMALLEST_PAGE = 512, SMALLEST_USABLE = 480 };
enum { PAGE_INTERIOR = 5, PAGE_LEAF = 13, PAGE_CELL_COUNT = 3, PAGE_LAST_CHILD = 8 };
enum { LEAF_HEADER_BYTES = 8, INTERIOR_HEADER_BYTES = 12, LINK_BYTES = 4 };

static inline uint64_t big_endian(const void *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | ((const uint8_t *)bytes)[i];
    return value;
}

static inline uint64_t take_big_endian(struct view *view, size_t size)
{
    struct view taken = view_take(view, size);
    return big_endian(taken.at, taken.size);
}

/* SQLite's own kind: big-endian, and with eight bits in a ninth byte. */
static inline uint64_t take_varint(struct view *view)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        uint64_t byte = take_big_endian(view, 1);
        value = value << 7 | (byte & 0x7f);
        if (LIKELY(byte < 0x80))
            return value;
    }
    return value << 8 | take_big_endian(view, 1);
}

void page_file_open(struct page_file *file, int fd)
{
    struct stat status;
    uint8_t header[FILE_HEADER_BYTES];
    *file = (struct page_file){fd, .is_cut_short = true};
    if (fstat(fd, &status) != 0 || !file_read_at(fd, header, sizeof header, 0))
        return;
    file->size = (uint64_t)status.st_size;
    uint32_t size = (uint32_t)big_endian(header + FILE_PAGE_SIZE, 2);
    size = size == 1 ? 65536 : size;
    if (size >= SMALLEST_PAGE && size - header[FILE_RESERVED] >= SMALLEST_USABLE) {
        file->page_size = size;
        file->usable_size = size - header[FILE_RESERVED];
    }
    file->is_utf8 = big_endian(header + FILE_ENCODING, 4) == 1;
    file->is_cut_short = big_endian(header + FILE_PAGE_COUNT, 4) * size > file->size;
}

static bool read_page(struct page_cursor *cursor, uint64_t number, void *bytes, size_t size)
{
    struct page_file *file = cursor->file;
    if (!number || !cursor->pages_left)
        return false;
    cursor->pages_left--;
    file->bytes_read += file->page_size;
    if (file->bytes_read % MIB == 0)
        progress_update(MIN(file->bytes_read, file->size), file->size);
    return file_read_at(file->fd, bytes, size, (number - 1) * file->page_size);
}

static bool is_leaf(const struct page_level *level)
{
    return level->bytes[level->header] == PAGE_LEAF;
}

static uint32_t cell_list(const struct page_level *level)
{
    return level->header + (is_leaf(level) ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES);
}

static bool descend(struct page_cursor *cursor, uint64_t number)
{
    if (cursor->depth == PAGE_DEPTH_LIMIT)
        return false;
    uint32_t size = cursor->file->usable_size;
    struct page_level *level = &cursor->levels[cursor->depth];
    level->bytes = level->bytes ? level->bytes : xmalloc(size);
    if (!read_page(cursor, number, level->bytes, size))
        return false;
    level->header = number == 1 ? FILE_HEADER_BYTES : 0;
    level->cell_count = (uint32_t)big_endian(level->bytes + level->header + PAGE_CELL_COUNT, 2);
    level->next_cell = 0;
    bool is_valid = (is_leaf(level) || level->bytes[level->header] == PAGE_INTERIOR) &&
                    cell_list(level) + 2 * level->cell_count <= size;
    cursor->depth += is_valid;
    return is_valid;
}

struct page_cursor *page_cursor_open(struct page_file *file, uint32_t root)
{
    struct page_cursor *cursor = NEW(struct page_cursor);
    cursor->file = file;
    cursor->pages_left = file->size / file->page_size + 1;
    cursor->rowid = INT64_MIN;
    cursor->damage_count = !descend(cursor, root);
    return cursor;
}

void page_cursor_close(struct page_cursor *cursor)
{
    for (size_t i = 0; i < PAGE_DEPTH_LIMIT; i++)
        free(cursor->levels[i].bytes);
    vec_free(&cursor->long_record);
    free(cursor);
}

/* From the start of the level's next cell to the end of its page. */
static struct view take_cell(const struct page_cursor *cursor, struct page_level *level)
{
    struct view page = view_of(level->bytes, cursor->file->usable_size);
    view_take(&page,
              big_endian(level->bytes + cell_list(level) + (size_t)2 * level->next_cell++, 2));
    return page;
}

static bool next_leaf_cell(struct page_cursor *cursor, struct view *cell)
{
    while (cursor->depth) {
        struct page_level *level = &cursor->levels[cursor->depth - 1];
        if (level->next_cell < level->cell_count) {
            *cell = take_cell(cursor, level);
            if (is_leaf(level))
                return true;
            cursor->damage_count += !descend(cursor, take_big_endian(cell, LINK_BYTES));
        } else if (!is_leaf(level) && level->next_cell++ == level->cell_count) {
            const uint8_t *last = level->bytes + level->header + PAGE_LAST_CHILD;
            cursor->damage_count += !descend(cursor, big_endian(last, LINK_BYTES));
        } else {
            cursor->depth--;
        }
    }
    return false;
}

/* A record that is too long for its page goes on in a chain of others. */
static struct view gather_record(struct page_cursor *cursor, struct view cell, uint64_t size)
{
    uint64_t usable = cursor->file->usable_size, least = (usable - 12) * 32 / 255 - 23;
    uint64_t local = least + (size - least) % (usable - LINK_BYTES);
    struct view head = view_take(&cell, local <= usable - 35 ? local : least);
    uint64_t next = take_big_endian(&cell, LINK_BYTES);
    struct buffer *record = &cursor->long_record;
    record->count = 0;
    buffer_add(record, head.at, head.size);
    while (record->count < size) {
        size_t part = MIN(size - record->count, usable - LINK_BYTES);
        vec_reserve(record, LINK_BYTES + part);
        char *end = record->items + record->count;
        if (size > READER_ITEM_LIMIT || !read_page(cursor, next, end, LINK_BYTES + part))
            return (struct view){.bad = true};
        next = big_endian(end, LINK_BYTES);
        memmove(end, end + LINK_BYTES, part);
        record->count += part;
    }
    return buffer_view(record);
}

static inline struct value take_value(struct view *body, uint64_t type)
{
    enum { TYPE_REAL = 7, TYPE_ZERO, TYPE_ONE, TYPE_BYTES = 12 };
    static const uint8_t integer_sizes[] = {0, 1, 2, 3, 4, 6, 8};
    if (type && type < TYPE_REAL) {
        int unused_bits = 64 - 8 * integer_sizes[type];
        uint64_t bits = take_big_endian(body, integer_sizes[type]) << unused_bits;
        return (struct value){SQLITE_INTEGER, .integer = (int64_t)bits >> unused_bits};
    }
    if (type >= TYPE_BYTES) {
        struct view bytes = view_take(body, (type - TYPE_BYTES) / 2);
        return (struct value){type % 2 ? SQLITE_TEXT : SQLITE_BLOB, (uint32_t)bytes.size,
                              .bytes = bytes.at};
    }
    if (type == TYPE_ZERO || type == TYPE_ONE)
        return (struct value){SQLITE_INTEGER, .integer = type == TYPE_ONE};
    if (type == TYPE_REAL)
        return (struct value){SQLITE_FLOAT, .real = bits_double((int64_t)take_big_endian(body, 8))};
    return (struct value){SQLITE_NULL};
}

/* A record is its header's size, its values' types, and its values. It may have too few. */
static bool read_record(struct view record, struct value *values, size_t count)
{
    struct view body = record;
    struct view types = view_take(&body, take_varint(&record));
    take_varint(&types);
    for (size_t i = 0; i < count; i++) {
        uint64_t type = types.size ? take_varint(&types) : 0;
        values[i] = type ? take_value(&body, type) : (struct value){SQLITE_NULL};
    }
    return !types.bad && !body.bad;
}

bool page_cursor_next(struct page_cursor *cursor, struct value *values, size_t count)
{
    for (struct view cell; next_leaf_cell(cursor, &cell); cursor->damage_count++) {
        uint64_t size = take_varint(&cell);
        int64_t previous = cursor->rowid;
        cursor->rowid = (int64_t)take_varint(&cell);
        struct view record = size <= cursor->file->usable_size - 35
                                 ? view_take(&cell, size)
                                 : gather_record(cursor, cell, size);
        if (cursor->rowid > previous && read_record(record, values, count))
            return true;
    }
    return false;
}
