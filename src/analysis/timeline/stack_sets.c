#include "analysis/timeline/stack_sets.h"

#include <math.h>

#include "model/python.h"

/* Thread states, CPU slices and the GIL cut across calls, and device work is no call. */
#define NESTING_KINDS \
    ~(DEVICE_KINDS | KIND_BIT(KIND_VIDEO) | KIND_BIT(KIND_THREAD_STATE) | KIND_BIT(KIND_CPU) | \
      KIND_BIT(KIND_RESOURCE) | KIND_BIT(KIND_CORE))

static void add_sample_title(struct buffer *out, struct label label)
{
    out->count = 0;
    if (strcmp(label.source, "gpu") == 0)
        buffer_add_text(out, "GPU: PC samples of the whole run");
    else
        buffer_format(out, "%s: %s", source_title(label.source), label.name);
}

static void find_sample_sets(struct stack_sets *sets, struct store *store,
                             const struct series *series)
{
    struct buffer title = {0};
    struct cursor cursor;
    cursor_open(&cursor, store, series, FILTER_ALL);
    cursor.skips_args = true;
    int64_t last_label = -1;
    for (const struct row *row; (row = cursor_next(&cursor)); last_label = row->label) {
        if (row->label == last_label)
            continue;
        struct label label = store_label(store, row->label);
        add_sample_title(&title, label);
        if (interner_find(&sets->text, title.items, title.count) == INTERNER_ABSENT)
            *vec_push(&sets->all) = (struct stack_set){
                STACKS_OF_SAMPLES, interner_keep(&sets->text, buffer_text(&title)),
                strcmp(label.name, "ns") == 0 ? NULL : interner_keep(&sets->text, label.name)};
    }
    cursor_close(&cursor);
    vec_free(&title);
}

static void find_allocation_sets(struct stack_sets *sets, const char *pool)
{
    static const char *const fates[] = {"all allocations", "live at the peak", "never freed"};
    for (enum allocation_fate fate = 0; fate < COUNT_OF(fates); fate++) {
        char *title = xformat("%s: %s", pool, fates[fate]);
        if (interner_find(&sets->text, title, strlen(title)) == INTERNER_ABSENT)
            *vec_push(&sets->all) =
                (struct stack_set){STACKS_OF_ALLOCATIONS, interner_keep(&sets->text, title), "B",
                                   .pool = pool, .fate = fate};
        free(title);
    }
}

/* The summary tree does not say which rows have stacks, so this looks at the first of them. */
static bool has_stacks(struct store *store, const struct series *series)
{
    enum { ROWS_LOOKED_AT = 64 * CHUNK_ROWS };
    struct cursor cursor;
    cursor_open(&cursor, store, series, FILTER_ALL);
    cursor.skips_args = true;
    bool found = false;
    const struct row *row;
    for (int count = 0; !found && count < ROWS_LOOKED_AT && (row = cursor_next(&cursor)); count++)
        found = row->stack;
    cursor_close(&cursor);
    return found;
}

static bool nests(const struct store *store, const struct series *series, uint64_t kinds)
{
    const struct track *track = &store->catalog.tracks.items[series->track];
    return series_has_spans(store, series, kinds) && track->device == NO_VALUE &&
           strcmp(track->kind, GIL_ROW) != 0;
}

/* A Python call's stack says only which function it is. */
static bool may_have_callers(const struct series *series)
{
    return series->shape == SHAPE_SPAN && series->kinds != KIND_BIT(KIND_PYTHON);
}

void stack_sets_find(struct stack_sets *sets, struct store *store)
{
    static const struct stack_set nested[] = {
        {STACKS_BY_NESTING, "All spans of each thread", NULL, NESTING_KINDS},
        {STACKS_BY_NESTING, "Ranges", NULL, KIND_BIT(KIND_RANGE)},
        {STACKS_BY_NESTING, "Python calls", NULL, KIND_BIT(KIND_PYTHON)},
    };
    *sets = (struct stack_sets){0};
    uint64_t nesting_kinds = 0;
    bool events_have_stacks = false, has_frames = store->catalog.pages[DICTIONARY_FRAMES].count;
    series_each (series, store_all_series(store)) {
        if (series->shape == SHAPE_SAMPLE)
            find_sample_sets(sets, store, series);
        if (nests(store, series, NESTING_KINDS))
            nesting_kinds |= series->kinds;
        if (may_have_callers(series) && has_frames && !events_have_stacks)
            events_have_stacks = has_stacks(store, series);
    }
    for (size_t i = 0; i < COUNT_OF(nested); i++)
        if ((nesting_kinds & nested[i].kinds) && (!i || nesting_kinds != nested[i].kinds))
            *vec_push(&sets->all) = nested[i];
    if (events_have_stacks)
        *vec_push(&sets->all) = (struct stack_set){STACKS_OF_EVENTS, "Calls with their stacks"};
    series_each (series, store_all_series(store))
        if (series_has_allocations(series))
            find_allocation_sets(sets, allocations_pool(store, series)->name);
}

void stack_sets_free(struct stack_sets *sets)
{
    vec_free(&sets->all);
    interner_free(&sets->text);
}

struct open_call {
    uint32_t node;
    int64_t end;
};

struct adding {
    const struct stack_set *set;
    struct store *store;
    struct filter window;
    struct call_tree *tree;
    struct map node_of_stack, node_of_call; /* each value is the node plus 1 */
    VEC(struct frame) frames;
    VEC(struct open_call) open;
    struct buffer name;
};

static uint32_t recall(const struct map *map, uint64_t key)
{
    return (uint32_t)(uintptr_t)map_get(map, key);
}

static uint32_t remember(struct map *map, uint64_t key, uint32_t node)
{
    map_put(map, key, (void *)((uintptr_t)node + 1)); /* NOLINT(performance-no-int-to-ptr) */
    return node;
}

static uint32_t node_of_stack(struct adding *adding, uint32_t stack)
{
    uint32_t node = recall(&adding->node_of_stack, stack);
    if (node)
        return node - 1;
    struct frame frame;
    for (uint32_t id = stack; store_frame(adding->store, id, &frame); id = frame.parent)
        *vec_push(&adding->frames) = frame;
    for (; adding->frames.count; adding->frames.count--) {
        adding->name.count = 0;
        frame_add_name(&adding->name, adding->store, &vec_last(&adding->frames));
        node = call_tree_child(adding->tree, node, buffer_text(&adding->name));
    }
    return remember(&adding->node_of_stack, stack,
                    node ? node : call_tree_child(adding->tree, 0, "[unknown]"));
}

static uint32_t node_of_call(struct adding *adding, uint32_t caller, const struct row *span)
{
    enum { MOST_REMEMBERED = 1 << 20 }; /* every step of a long run may have a label of its own */
    uint64_t key = (uint64_t)caller << 32 | span->label;
    uint32_t node = recall(&adding->node_of_call, key);
    if (node)
        return node - 1;
    adding->name.count = 0;
    range_name_add_short(&adding->name, store_label(adding->store, span->label).name);
    node = call_tree_child(adding->tree, caller, buffer_text(&adding->name));
    return adding->node_of_call.count < MOST_REMEMBERED ? remember(&adding->node_of_call, key, node)
                                                        : node;
}

static double time_within(const struct row *span, struct filter window)
{
    return (double)MIN(row_end(span), window.max_ts) - (double)MAX(span->ts, window.min_end);
}

static void add_stacked_rows(struct adding *adding, const struct series *series)
{
    struct cursor cursor;
    cursor_open(&cursor, adding->store, series,
                series_has_pc_samples(adding->store, series) ? FILTER_ALL : adding->window);
    cursor.skips_args = true;
    cursor.keeps_blocks = false;
    int64_t last_label = -1;
    bool is_in_set = false;
    for (const struct row *row; (row = cursor_next(&cursor));) {
        if (may_have_callers(series) && row->stack) {
            uint32_t node = node_of_call(adding, node_of_stack(adding, row->stack), row);
            adding->tree->nodes.items[node].self += time_within(row, adding->window);
        } else if (series->shape == SHAPE_SAMPLE) {
            if (row->label != last_label) {
                add_sample_title(&adding->name, store_label(adding->store, row->label));
                is_in_set = strcmp(buffer_text(&adding->name), adding->set->title) == 0;
                last_label = row->label;
            }
            uint32_t node =
                is_in_set && isfinite(row->number) ? node_of_stack(adding, row->stack) : 0;
            if (node)
                adding->tree->nodes.items[node].self += row->number;
        }
    }
    cursor_close(&cursor);
}

static void add_allocation(void *context, enum allocation_fate fate,
                           const struct allocation *allocation)
{
    struct adding *adding = context;
    if (fate != adding->set->fate)
        return;
    uint32_t node = node_of_call(adding, node_of_stack(adding, allocation->stack),
                                 &(struct row){.label = allocation->label});
    adding->tree->nodes.items[node].self += allocation->bytes;
}

/* A span's caller is the latest span before it that contains it. */
static void add_nested_spans(struct adding *adding, struct merge *spans)
{
    adding->open.count = 0;
    for (const struct merge_source *next; (next = merge_next(spans));) {
        const struct row *span = next->row;
        if (!(KIND_BIT(span->kind) & adding->set->kinds))
            continue;
        while (adding->open.count && vec_last(&adding->open).end < row_end(span))
            adding->open.count--;
        uint32_t caller = adding->open.count ? vec_last(&adding->open).node : 0;
        uint32_t node = node_of_call(adding, caller, span);
        double time = time_within(span, adding->window);
        adding->tree->nodes.items[node].self += time;
        adding->tree->nodes.items[caller].self -= caller ? time : 0;
        *vec_push(&adding->open) = (struct open_call){node, row_end(span)};
    }
    merge_free(spans);
}

static uint32_t thread_of(const struct catalog *catalog, const struct series *series)
{
    uint32_t thread = track_ancestor(catalog, series->track, "thread");
    return thread ? thread : series->track;
}

static int compare_threads(const void *a, const void *b, void *catalog)
{
    return COMPARE(thread_of(catalog, ((const struct source *)a)->series),
                   thread_of(catalog, ((const struct source *)b)->series));
}

static void add_threads(struct adding *adding, struct sources *sources)
{
    struct catalog *catalog = &adding->store->catalog;
    if (sources->count)
        qsort_r(sources->items, sources->count, sizeof *sources->items, compare_threads, catalog);
    for (size_t at = 0; at < sources->count;) {
        const struct source *first = &sources->items[at];
        struct merge spans;
        merge_init(&spans);
        spans.skips_args = true;
        for (; at < sources->count && !compare_threads(first, &sources->items[at], catalog); at++)
            merge_add(&spans, adding->store, sources->items[at].series, adding->window);
        add_nested_spans(adding, &spans);
    }
}

void stack_set_add_up(const struct stack_set *set, const struct outline *outline, uint32_t row,
                      struct filter window, struct call_tree *tree)
{
    struct adding adding = {set, outline->store, window, tree};
    struct sources nesting = {0};
    enum shape shape = set->origin == STACKS_OF_SAMPLES ? SHAPE_SAMPLE
                       : set->pool                      ? SHAPE_INSTANT
                                                        : SHAPE_SPAN;
    series_each (series, store_all_series(outline->store)) {
        if (series->shape != shape || !outline_row_holds(outline, row, series->track))
            continue;
        if (set->pool) {
            if (series_has_allocations(series) &&
                !strcmp(outline_track(outline, series->track)->name, set->pool))
                allocations_visit(outline->store, series, window, add_allocation, &adding);
        } else if (set->origin != STACKS_BY_NESTING)
            add_stacked_rows(&adding, series);
        else if (nests(outline->store, series, set->kinds))
            *vec_push(&nesting) = (struct source){series};
    }
    add_threads(&adding, &nesting);
    vec_free(&nesting);
    map_free(&adding.node_of_stack, NULL);
    map_free(&adding.node_of_call, NULL);
    vec_free(&adding.frames);
    vec_free(&adding.open);
    vec_free(&adding.name);
}
