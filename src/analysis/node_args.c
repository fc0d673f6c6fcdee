#include "analysis/node_args.h"

const char *node_args_read(struct node_args *reader, const struct node *node, struct cell *cells)
{
    struct filter filter = filter_by_id(node->id);
    filter.min_end = filter.max_ts = node->ts;
    memset(cells, 0, reader->args.count * sizeof *cells);
    series_each (series, store_track_series(reader->store, event_track(node->id), SHAPE_SPAN)) {
        cursor_close(&reader->cursor);
        cursor_open(&reader->cursor, reader->store, series, filter);
        reader->cursor.keeps_blocks = true;
        const struct row *row = cursor_next(&reader->cursor);
        if (row) {
            span_args_read(&reader->args, &reader->cursor, row, cells);
            return store_label(reader->store, row->label).name;
        }
    }
    return NULL;
}

void node_args_free(struct node_args *reader)
{
    cursor_close(&reader->cursor);
}
