#include "store/vacuum.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/catalog_codec.h"
#include "store/cursor.h"

/* Copies a block as it is, and updates its offset. */
static bool copy_block(struct store *from, struct block_file *to, uint64_t *offset)
{
    if (!block_read(&from->file, *offset, &from->block))
        return false;
    *offset = block_append(to, from->block.type, 0, buffer_view(&from->block.payload));
    return !to->write_error;
}

static bool copy_series(struct store *from, struct block_file *to, struct series *series)
{
    struct tree_builder tree = {0};
    struct cursor cursor;
    cursor_open(&cursor, from, series, FILTER_ALL);
    bool copied = true;
    uint64_t old_offset = 0, new_offset = 0;
    for (const struct tree_entry *leaf; copied && (leaf = cursor_next_leaf(&cursor));) {
        if ((uint64_t)leaf->offset != old_offset) {
            old_offset = new_offset = (uint64_t)leaf->offset;
            copied = copy_block(from, to, &new_offset);
        }
        struct tree_entry moved = *leaf;
        moved.offset = (int64_t)new_offset;
        tree_builder_add(&tree, to, &from->codec, &moved);
    }
    cursor_close(&cursor);
    copied = copied && old_offset;
    if (copied)
        series->root = tree_builder_finish(&tree, to, &from->codec);
    tree_builder_free(&tree);
    return copied;
}

static bool copy_report(struct store *from, int fd)
{
    struct catalog *catalog = &from->catalog;
    struct block_file to;
    block_file_create(&to, fd);
    catalog_write(catalog, CATALOG_DESCRIPTION, &to, &from->codec);
    for (size_t kind = 0; kind < DICTIONARY_COUNT; kind++)
        vec_each (page, &catalog->pages[kind])
            if (!copy_block(from, &to, &page->offset))
                return false;
    vec_each (series, &catalog->series)
        if (!copy_series(from, &to, series))
            return false;
    catalog_write(catalog, CATALOG_WHOLE, &to, &from->codec);
    return !to.write_error && !from->damage_reported.count;
}

/* The user may have moved the report while it was being written. */
static bool is_still_at(int fd, const char *path)
{
    struct stat ours, there;
    return fstat(fd, &ours) == 0 && lstat(path, &there) == 0 && ours.st_dev == there.st_dev &&
           ours.st_ino == there.st_ino;
}

void store_vacuum(const struct store_writer *writer, const char *path)
{
    if (store_failure(writer) || writer->superseded_bytes < MAX(writer->file.size / 8, 4 * KIB) ||
        !is_still_at(writer->file.fd, path))
        return;
    struct error ignored;
    struct store *from;
    if (store_open(writer->file.fd, &from, &ignored) != STORE_OPENED)
        return;
    char *name;
    int fd = file_create_beside(path, &name);
    if (fd >= 0) {
        bool copied = copy_report(from, fd);
        if (close(fd) != 0 || !copied || rename(name, path) != 0)
            unlink(name);
    }
    free(name);
    store_close(from);
}
