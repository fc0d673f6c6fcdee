#include "analysis/timeline/event_list.h"

#include "base/clock.h"
#include "base/text.h"

enum { MOST_ROWS_COUNTED = 20000000 };

struct candidate {
    const struct event_query *query;
    struct row row;
    const char *name; /* only in order of name; owned once it is kept */
};

struct listing {
    const struct outline *outline;
    const struct event_query *query;
    VEC(const struct series *) series;
    VEC(bool) matches; /* by label; empty if all match */
    struct heap kept; /* with the last in order on top */
    size_t wanted;
};

static const char *shown_name(const struct outline *outline, const struct row *row)
{
    const char *name = store_label(outline->store, row->label).name;
    return row->kind == KIND_KERNEL ? kernel_names_get(&outline->kernels, name) : name;
}

static int compare_starts(int64_t ts, uint64_t id, const struct row *other)
{
    return ts != other->ts ? COMPARE(ts, other->ts) : COMPARE(id, other->id);
}

static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
    const struct event_query *query = a->query;
    int by_start = compare_starts(a->row.ts, a->row.id, &b->row);
    int order = query->order == ORDER_START      ? by_start
                : query->order == ORDER_DURATION ? COMPARE(a->row.dur, b->row.dur)
                                                 : strcmp(a->name, b->name);
    return !order ? by_start : query->descends ? -order : order;
}

static bool comes_later(const void *a, const void *b)
{
    return compare_candidates(a, b) > 0;
}

static bool contains(const struct event_query *query, const char *name)
{
    return query->is_whole_name ? strcmp(name, query->text) == 0
                                : text_contains_in_any_case(name, query->text);
}

static bool find_matching_labels(struct listing *listing)
{
    struct store *store = listing->outline->store;
    const struct event_query *query = listing->query;
    struct buffer shortened = {0};
    vec_each (page, &store->catalog.pages[DICTIONARY_LABELS])
        for (uint32_t id = page->first_id; id - page->first_id < page->count; id++) {
            const char *name = store_label(store, id).name;
            shortened.count = 0;
            if (query->is_whole_name)
                range_name_add_short(&shortened, name);
            if (contains(query, name) || contains(query, buffer_text(&shortened)) ||
                contains(query, kernel_names_get(&listing->outline->kernels, name))) {
                vec_extend(&listing->matches, (size_t)id + 1);
                listing->matches.items[id] = true;
            }
        }
    vec_free(&shortened);
    return listing->matches.count;
}

static struct listing start_listing(const struct outline *outline, const struct event_query *query)
{
    struct listing listing = {outline, query, .kept.precedes = comes_later,
                              .wanted = query->skipped + query->limit};
    if (*query->text && !find_matching_labels(&listing))
        return listing;
    uint64_t kinds = query->kind && *query->kind ? 0 : UINT64_MAX;
    for (unsigned kind = 0; !kinds && kind < KIND_COUNT; kind++)
        kinds = strcmp(event_kind_name(kind), query->kind) == 0 ? KIND_BIT(kind) : 0;
    series_each (series, store_all_series(outline->store))
        if (series->shape <= SHAPE_INSTANT && (series->kinds & kinds) &&
            (series_holds_events(outline->store, series) || series->track == query->row) &&
            filter_may_pass(&query->window, &series->root.summary) &&
            outline_row_holds(outline, query->row, series->track))
            *vec_push(&listing.series) = series;
    return listing;
}

static void free_listing(struct listing *listing)
{
    vec_free(&listing->series);
    vec_free(&listing->matches);
    vec_free(&listing->kept.nodes);
}

static bool name_matches(const struct listing *listing, const struct row *row)
{
    return !listing->matches.count ||
           (row->label < listing->matches.count && listing->matches.items[row->label]);
}

static void free_candidate(struct candidate *candidate)
{
    free((char *)candidate->name);
    free(candidate);
}

static void offer(struct listing *listing, const struct row *row)
{
    const struct event_query *query = listing->query;
    int side = query->descends ? 1 : -1;
    if (query->after_id && compare_starts(query->after_ts, query->after_id, row) != side)
        return;
    struct candidate candidate = {query, *row};
    if (query->order == ORDER_NAME)
        candidate.name = shown_name(listing->outline, row);
    if (listing->kept.nodes.count == listing->wanted) {
        if (comes_later(&candidate, heap_top(&listing->kept)))
            return;
        free_candidate(heap_pop(&listing->kept));
    }
    candidate.name = candidate.name ? xstrdup(candidate.name) : NULL;
    heap_push(&listing->kept, xmemdup(&candidate, sizeof candidate));
}

/* Whether no row under the entry can displace one that is kept. */
static bool is_hopeless(const struct listing *listing, const struct summary *rows)
{
    if (listing->kept.nodes.count < listing->wanted || listing->query->order == ORDER_NAME)
        return false;
    const struct row *last = &((const struct candidate *)heap_top(&listing->kept))->row;
    bool descends = listing->query->descends, starts_later = rows->first_ts > last->ts;
    if (listing->query->order == ORDER_START)
        return descends ? rows->last_ts < last->ts : starts_later;
    return descends ? rows->longest < last->dur || (rows->longest == last->dur && starts_later)
                    : !last->dur && starts_later;
}

static void scan(struct listing *listing, struct filter filter)
{
    vec_each (series, &listing->series) {
        struct cursor cursor;
        cursor_open(&cursor, listing->outline->store, *series, filter);
        cursor.skips_args = true;
        cursor.keeps_blocks = false;
        cursor.backwards = listing->query->order == ORDER_START && listing->query->descends;
        for (const struct tree_entry *entry; (entry = cursor_next_entry(&cursor));)
            if (!is_hopeless(listing, &entry->summary) && cursor_enter(&cursor, entry))
                for (const struct row *row = cursor.next; row != cursor.end; row++)
                    if (name_matches(listing, row) && filter_passes(&filter, row))
                        offer(listing, row);
        cursor_close(&cursor);
    }
}

/* In ever wider slices, so that a series without a match is not read to its end first. */
static void scan_by_start(struct listing *listing)
{
    const struct event_query *query = listing->query;
    __int128 first = MAX(query->window.min_ts, listing->outline->start);
    __int128 last = MIN(query->window.max_ts, listing->outline->end);
    if (query->after_id && query->descends)
        last = MIN(last, query->after_ts);
    else if (query->after_id)
        first = MAX(first, query->after_ts);
    for (__int128 width = NS_PER_MS; first <= last && listing->kept.nodes.count < listing->wanted;
         width *= 4) {
        struct filter slice = query->window;
        slice.min_ts = (int64_t)(query->descends ? MAX(first, last - width + 1) : first);
        slice.max_ts = (int64_t)(query->descends ? last : MIN(last, first + width - 1));
        scan(listing, slice);
        if (query->descends)
            last -= width;
        else
            first += width;
    }
}

void event_list_write(const struct outline *outline, const struct event_query *query,
                      struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Name", COLUMN_TEXT}, {"Start", COLUMN_TIMESTAMP}, {"Duration", COLUMN_NS},
        {"Kind", COLUMN_TEXT}, {"Track", COLUMN_PLAIN},     {"Id", COLUMN_PLAIN},
    };
    struct listing listing = start_listing(outline, query);
    if (query->order == ORDER_START)
        scan_by_start(&listing);
    else
        scan(&listing, query->window);

    size_t count = listing.kept.nodes.count;
    struct row *rows = xcalloc(count + 1, sizeof *rows);
    for (size_t at = count; at-- > 0;) {
        struct candidate *candidate = heap_pop(&listing.kept);
        rows[at] = candidate->row;
        free_candidate(candidate);
    }
    sink->begin(sink, columns, COUNT_OF(columns));
    for (const struct row *row = rows + MIN(query->skipped, count); row < rows + count; row++) {
        struct cell cells[] = {
            cell_text(shown_name(outline, row)),
            cell_int(row->ts),
            cell_int(row->dur),
            cell_text(event_kind_name(row->kind)),
            cell_int(event_track(row->id)),
            cell_int((int64_t)row->id),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    free(rows);
    free_listing(&listing);
}

static int64_t count_matches(const struct listing *listing)
{
    int64_t count = 0;
    vec_each (series, &listing->series) {
        struct cursor cursor;
        cursor_open(&cursor, listing->outline->store, *series, listing->query->window);
        cursor.skips_args = true;
        cursor.keeps_blocks = false;
        for (const struct row *row; (row = cursor_next(&cursor));)
            count += name_matches(listing, row);
        cursor_close(&cursor);
    }
    return count;
}

int64_t event_list_count(const struct outline *outline, const struct event_query *query)
{
    struct listing listing = start_listing(outline, query);
    int64_t count = 0;
    vec_each (series, &listing.series)
        count = wrapping_add(count, store_summarize(outline->store, *series, query->window).count);
    if (*query->text)
        count = count <= MOST_ROWS_COUNTED ? count_matches(&listing) : -1;
    free_listing(&listing);
    return count;
}
