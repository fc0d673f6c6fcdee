/* Pushed ranges in order of start, with their places in the nesting.
 *
 * A row counts children that come after it. To keep memory bounded, rows are written a page at a
 * time, behind a sweep that counts the children within the page. Those in later pages, which few
 * ranges have, are counted by a sweep of their own beforehand. */
#include "analysis/reports.h"
#include "analysis/span_names.h"

enum { PAGE_RANGES = 16384 };

struct open_range {
    int64_t id, parent; /* ids count from 1, and 0 is none */
    int64_t end, level;
};

struct thread_ranges {
    VEC(struct open_range) open; /* in order of start */
};

struct sweep {
    struct merge spans;
    struct map threads; /* by the address of their track */
    const struct merge_source *span;
    const struct track *track;
    const struct thread_ranges *thread;
    struct open_range range;
};

struct children {
    int64_t count, time;
};

static struct thread_ranges *thread_of(struct sweep *sweep)
{
    const struct catalog *catalog = &sweep->span->cursor.store->catalog;
    uint32_t track = sweep->span->cursor.series->track;
    uint32_t ancestor = track_ancestor(catalog, track, "thread");
    sweep->track = &catalog->tracks.items[ancestor ? ancestor : track];
    struct thread_ranges *thread = map_get(&sweep->threads, (uintptr_t)sweep->track);
    if (!thread) {
        thread = NEW(struct thread_ranges);
        map_put(&sweep->threads, (uintptr_t)sweep->track, thread);
    }
    return thread;
}

/* A range's parent is the latest that contains it, of any domain. An empty one contains nothing. */
static bool sweep_next(struct sweep *sweep)
{
    do
        sweep->span = merge_next(&sweep->spans);
    while (sweep->span &&
           (sweep->span->row->kind != KIND_RANGE || (sweep->span->row->flags & ROW_DETACHED)));
    if (!sweep->span)
        return false;
    const struct row *row = sweep->span->row;
    struct thread_ranges *thread = thread_of(sweep);
    /* Whatever ends before this range does is no parent of it, and loses its later children to it.
     */
    while (thread->open.count && vec_last(&thread->open).end < row_end(row))
        thread->open.count--;
    int64_t level = (int64_t)thread->open.count;
    sweep->range = (struct open_range){sweep->range.id + 1, level ? vec_last(&thread->open).id : 0,
                                       row_end(row), level};
    if (row->dur > 0)
        *vec_push(&thread->open) = sweep->range;
    sweep->thread = thread;
    return true;
}

static void sweep_start(struct sweep *sweep, const struct analysis_input *input)
{
    *sweep = (struct sweep){0};
    input_merge_spans(input, KIND_BIT(KIND_RANGE), &sweep->spans);
}

static void free_thread(void *thread)
{
    vec_free(&((struct thread_ranges *)thread)->open);
    free(thread);
}

static void sweep_free(struct sweep *sweep)
{
    merge_free(&sweep->spans);
    map_free(&sweep->threads, free_thread);
}

static bool shares_page_with_parent(const struct open_range *range)
{
    return (range->parent - 1) / PAGE_RANGES == (range->id - 1) / PAGE_RANGES;
}

static void add_children(struct children *children, int64_t count, int64_t time)
{
    children->count += count;
    children->time = wrapping_add(children->time, time);
}

static void count_late_children(const struct analysis_input *input, struct map *by_parent)
{
    struct sweep sweep;
    sweep_start(&sweep, input);
    while (sweep_next(&sweep)) {
        if (!sweep.range.parent || shares_page_with_parent(&sweep.range))
            continue;
        struct children *children = map_get(by_parent, (uint64_t)sweep.range.parent);
        if (!children) {
            children = NEW(struct children);
            map_put(by_parent, (uint64_t)sweep.range.parent, children);
        }
        add_children(children, 1, sweep.span->row->dur);
    }
    sweep_free(&sweep);
}

static void count_page(struct sweep *scout, const struct map *late, struct children *page)
{
    for (size_t i = 0; i < PAGE_RANGES && sweep_next(scout); i++) {
        const struct children *later = map_get(late, (uint64_t)scout->range.id);
        page[i] = later ? *later : (struct children){0};
        if (scout->range.parent && shares_page_with_parent(&scout->range))
            add_children(&page[(scout->range.parent - 1) % PAGE_RANGES], 1, scout->span->row->dur);
    }
}

static bool write_range(const struct sweep *sweep, const char *name, struct children children,
                        struct buffer *text, struct table_sink *sink)
{
    const struct row *row = sweep->span->row;
    const struct open_range *range = &sweep->range;
    text->count = 0;
    for (int64_t level = 0; level < range->level; level++)
        buffer_add_text(text, "--");
    buffer_add(text, name, strlen(name) + 1);
    size_t stack = text->count;
    for (int64_t level = 0; level <= range->level; level++) {
        buffer_add_char(text, ':');
        buffer_add_decimal(text,
                           level < range->level ? sweep->thread->open.items[level].id : range->id);
    }
    const char *tree = buffer_text(text);
    struct cell cells[] = {
        cell_int(row->ts),
        cell_int(row_end(row)),
        cell_int(row->dur),
        cell_int(children.time),
        cell_int(wrapping_sub(row->dur, children.time)),
        cell_text(name),
        cell_if_known(sweep->track->pid),
        cell_if_known(sweep->track->tid),
        cell_int(range->level),
        cell_int(children.count),
        cell_int(range->id),
        cell_if_known(range->parent ? range->parent : NO_VALUE),
        cell_text(tree + stack),
        cell_text(tree),
    };
    return sink->row(sink, cells);
}

void report_nvtx_pushpop_trace(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Start (ns)", COLUMN_TIMESTAMP, 0, "when it was pushed"},
        {"End (ns)", COLUMN_TIMESTAMP, 8, "when it was popped"},
        {"Duration (ns)", COLUMN_NS, 0, "the time between"},
        {"DurChild (ns)", COLUMN_NS, 4, "sum of its direct children's durations"},
        {"DurNonChild (ns)", COLUMN_NS, 2, "its duration less that sum"},
        {"Name", COLUMN_TEXT, 11, RANGE_HELP},
        {"PID", COLUMN_PLAIN, 5, "the process"},
        {"TID", COLUMN_PLAIN, 1, "the thread"},
        {"Lvl", COLUMN_COUNT, 6, "how many ranges it lies within"},
        {"NumChild", COLUMN_COUNT, 3, "how many direct children it has"},
        {"RangeId", COLUMN_PLAIN, 7, "its row in this table, from 1"},
        {"ParentId", COLUMN_PLAIN, 9, "the RangeId of the range directly around it"},
        {"RangeStack", COLUMN_TEXT, 10, "the RangeIds from the outermost range to this one"},
        {"NameTree", COLUMN_TREE, 0, "the name, after two dashes for each level"},
    };
    struct map late = {0};
    count_late_children(input, &late);
    struct children *page = xcalloc(PAGE_RANGES, sizeof *page);
    struct span_names *names = span_names_create(input);
    struct buffer text = {0};
    struct sweep scout, sweep;
    sweep_start(&scout, input);
    sweep_start(&sweep, input);

    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t at = 0; sweep_next(&sweep); at = (at + 1) % PAGE_RANGES) {
        if (!at) {
            count_page(&scout, &late, page);
            span_names_free(names); /* each range may have a name of its own */
            names = span_names_create(input);
        }
        const struct span_name *name =
            span_name_of(names, sweep.span->cursor.store, sweep.span->row);
        if (!write_range(&sweep, name->shown, page[at], &text, sink))
            break;
    }
    sink->end(sink);
    sweep_free(&scout);
    sweep_free(&sweep);
    vec_free(&text);
    span_names_free(names);
    free(page);
    map_free(&late, free);
}
