/* Sealing: an external merge sort of the series that arrived out of order, then the footer. */
#include <errno.h>

#include "base/progress.h"
#include "store/catalog_codec.h"
#include "store/lanes.h"
#include "store/writer.h"

enum { MERGE_WIDTH = 64 };

/* Blocks that follow one another in time, and the place reached in them. */
struct run {
    VEC(struct run_block) blocks;
    size_t next_block, next_row;
    struct batch batch;
};

struct run_list {
    VEC(struct run *) runs;
};

/* Where merged rows go: to one series, or spread over lanes. */
struct merge_output {
    struct store_writer *writer;
    struct chunk_head like;
    bool gives_lanes;
    struct lanes lanes;
    struct series_writer *by_lane[LANE_DEEPEST + 1];
};

static const struct row *run_row(const struct run *run)
{
    return &run->batch.rows.items[run->next_row];
}

static bool has_earlier_row(const void *a, const void *b)
{
    return row_compare(run_row(a), run_row(b)) < 0;
}

static bool ends_earlier(const void *a, const void *b)
{
    return vec_last(&((const struct run *)a)->blocks).last_ts <
           vec_last(&((const struct run *)b)->blocks).last_ts;
}

static int compare_block_starts(const void *a, const void *b)
{
    return COMPARE(((const struct run_block *)a)->first_ts,
                   ((const struct run_block *)b)->first_ts);
}

/* As few runs as possible: a series with only a few late rows needs two or three. */
static struct run_list chain_into_runs(struct series_writer *series)
{
    struct run_list list = {0};
    struct heap by_end = {.precedes = ends_earlier};
    vec_sort(&series->blocks, compare_block_starts);
    vec_each (block, &series->blocks) {
        struct run *run = heap_top(&by_end);
        if (run && vec_last(&run->blocks).last_ts < block->first_ts) {
            heap_pop(&by_end);
        } else {
            run = NEW(struct run);
            *vec_push(&list.runs) = run;
        }
        *vec_push(&run->blocks) = *block;
        heap_push(&by_end, run);
    }
    vec_free(&by_end.nodes);
    return list;
}

static bool load_next_block(struct store_writer *writer, struct run *run)
{
    if (run->next_block == run->blocks.count || store_failure(writer))
        return false;
    progress_update(++writer->blocks_merged, writer->blocks_to_merge);
    struct block block = {0};
    struct chunk_head head;
    bool loaded = block_read(&writer->file, run->blocks.items[run->next_block++].offset, &block) &&
                  chunk_decode(&writer->codec, buffer_view(&block.payload), &head, &run->batch);
    vec_free(&block.payload);
    run->next_row = 0;
    if (!loaded)
        writer->file.write_error = EIO;
    return loaded;
}

static void output_row(struct merge_output *out, struct row row, const struct arg *args)
{
    uint32_t lane = 0;
    if (out->gives_lanes) {
        row.depth = lanes_place(&out->lanes, row.ts, row_end(&row));
        lane = lane_of_depth(row.depth);
    }
    if (!out->by_lane[lane]) {
        out->by_lane[lane] = series_writer_create(out->writer, out->like.track, out->like.shape,
                                                  out->gives_lanes ? lane : out->like.lane);
        out->by_lane[lane]->derived = true;
    }
    store_append(out->writer, out->by_lane[lane], &row, args);
}

/* Frees the runs. */
static void merge_runs(struct merge_output *out, struct run **runs, size_t count)
{
    struct heap heap = {.precedes = has_earlier_row};
    for (size_t i = 0; i < count; i++)
        if (load_next_block(out->writer, runs[i]))
            heap_push(&heap, runs[i]);
    for (struct run *run; (run = heap_top(&heap));) {
        output_row(out, *run_row(run), batch_args(&run->batch, run_row(run)));
        if (++run->next_row < run->batch.rows.count || load_next_block(out->writer, run))
            heap_sink_top(&heap);
        else
            heap_pop(&heap);
    }
    vec_free(&heap.nodes);
    for (size_t i = 0; i < count; i++) {
        vec_free(&runs[i]->blocks);
        batch_free(&runs[i]->batch);
        free(runs[i]);
    }
}

static void supersede(struct store_writer *writer, struct series_writer *series)
{
    writer->superseded_bytes += series->file_bytes;
    series_writer_clear(writer, series);
}

static struct run *merge_into_run(struct store_writer *writer, const struct chunk_head *like,
                                  struct run **runs)
{
    struct merge_output out = {.writer = writer, .like = *like};
    merge_runs(&out, runs, MERGE_WIDTH);
    struct run *merged = NEW(struct run);
    struct series_writer *series = out.by_lane[0];
    if (series) {
        series_writer_flush(writer, series);
        vec_each (block, &series->blocks)
            *vec_push(&merged->blocks) = *block;
        supersede(writer, series);
    }
    return merged;
}

static void sort_series(struct store_writer *writer, struct series_writer *series)
{
    struct run_list list = chain_into_runs(series);
    size_t done = 0;
    for (; list.runs.count - done > MERGE_WIDTH; done += MERGE_WIDTH) {
        struct run *merged = merge_into_run(writer, &series->head, list.runs.items + done);
        *vec_push(&list.runs) = merged;
    }
    struct merge_output out = {
        .writer = writer, .like = series->head, .gives_lanes = series->head.lane == LANE_AUTO};
    lanes_init(&out.lanes);
    merge_runs(&out, list.runs.items + done, list.runs.count - done);
    lanes_free(&out.lanes);
    vec_free(&list.runs);
    supersede(writer, series);
}

static void list_series(struct store_writer *writer, struct series_writer *series)
{
    struct series listed = {
        .serial = series->head.serial,
        .track = series->head.track,
        .shape = series->head.shape,
        .lane = series->head.lane == LANE_AUTO ? 0 : series->head.lane,
        .kinds = series->kinds,
        .root = tree_builder_finish(&series->tree, &writer->file, &writer->codec),
    };
    catalog_set_end(&writer->catalog, listed.root.summary.end);
    *vec_push(&writer->catalog.series) = listed;
    series_writer_clear(writer, series);
}

void store_seal(struct store_writer *writer)
{
    /* All that was recorded reaches the file before any of it is rearranged. */
    store_flush_references(writer);
    vec_each (series, &writer->series) {
        series_writer_flush(writer, *series);
        (*series)->unjournaled = false;
    }
    writer->unjournaled.count = 0;
    if (catalog_has_changes(&writer->catalog))
        catalog_write(&writer->catalog, CATALOG_CHANGES, &writer->file, &writer->codec);

    writer->blocks_merged = writer->blocks_to_merge = 0;
    vec_each (series, &writer->series)
        writer->blocks_to_merge += (*series)->disordered ? (*series)->blocks.count : 0;

    /* Sorting appends series, which this loop then reaches. */
    for (size_t i = 0; i < writer->series.count; i++) {
        struct series_writer *series = writer->series.items[i];
        series_writer_flush(writer, series);
        if (series->blocks.count && series->disordered)
            sort_series(writer, series);
        else if (series->blocks.count)
            list_series(writer, series);
        else
            series_writer_clear(writer, series);
    }
    vec_each (series, &writer->series)
        free(*series);
    writer->series.count = writer->unjournaled.count = 0;
    map_free(&writer->series_by_key, NULL);
    catalog_write(&writer->catalog, CATALOG_WHOLE, &writer->file, &writer->codec);
}
