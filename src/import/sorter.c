#include "import/sorter.h"

#include <errno.h>

#include "base/file.h"

void sorter_add(struct sorter *sorter, const struct row *row, const struct arg *args)
{
    if (!sorter->writer) {
        struct track track = track_blank("other", "");
        sorter->writer = store_create(file_create_scratch(UINT64_MAX));
        sorter->series =
            store_series(sorter->writer, store_add_track(sorter->writer, &track), SHAPE_INSTANT, 0);
        sorter->series->sorts_ties = true;
    }
    sorter->count++;
    store_append(sorter->writer, sorter->series, row, args);
}

const struct row *sorter_next(struct sorter *sorter, const struct arg **args)
{
    if (sorter->writer) {
        struct error ignored;
        store_seal(sorter->writer);
        sorter->failure = store_failure(sorter->writer);
        if (!sorter->failure &&
            store_open(sorter->writer->file.fd, &sorter->sorted, &ignored) != STORE_OPENED)
            sorter->failure = EIO;
        if (sorter->sorted)
            cursor_open(&sorter->cursor, sorter->sorted, store_all_series(sorter->sorted).first,
                        FILTER_ALL);
        store_writer_free(sorter->writer);
        sorter->writer = NULL;
    }
    const struct row *row = cursor_next(&sorter->cursor);
    if (args)
        *args = row ? cursor_args(&sorter->cursor, row) : NULL;
    return row;
}

int sorter_free(struct sorter *sorter)
{
    int failure = sorter->failure;
    if (sorter->writer)
        store_writer_free(sorter->writer);
    cursor_close(&sorter->cursor);
    store_close(sorter->sorted);
    *sorter = (struct sorter){0};
    return failure;
}
