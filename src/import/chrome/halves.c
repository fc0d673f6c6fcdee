/* Begins and ends, which may come in any order. They are sorted by time, and then paired: on their
 * thread, or by their id if they are asynchronous. */
#include "base/hash.h"
#include "import/chrome/state.h"

enum { SEARCHED_BEGINS = 64 };

/* A half is a row: `peer` is what pairs it, `stack` its line, and `value` holds these. */
enum half_flag {
    HALF_ENDS = 1,
    HALF_ASYNC = 2,
    HALF_LONE = 4,
    HALF_NAMELESS = 8,
    HALF_ROW_SHIFT = 4
};

static uint64_t hash_value(uint64_t hash, const struct json_value *value)
{
    return value ? hash_bytes(hash, value->text, value->size) : hash_mix(hash, 0);
}

uint64_t chrome_id_hash(const struct chrome_event *event, bool is_global)
{
    const struct json_value *both = json_member(event->whole, "id2");
    const struct json_value *local = json_member(both, "local"),
                            *global = json_member(both, "global");
    const struct json_value *id = local ? local : global ? global : event->id;
    int64_t number;
    uint64_t hash = json_scaled(id, 0, &number) ? hash_mix(1, (uint64_t)number) : hash_value(0, id);
    hash = hash_value(hash_value(hash, event->category), json_member(event->whole, "scope"));
    return global || (is_global && !local) ? hash : hash_mix(hash, (uintptr_t)event->line->process);
}

void chrome_take_half(struct chrome *chrome, const struct chrome_event *event)
{
    bool is_async = !strchr("BEU", event->phase);
    enum line_row row;
    chrome_read_args(chrome, event->args);
    struct event described = chrome_describe(chrome, event, &row);
    uint64_t key = is_async ? chrome_id_hash(event, false) : event->line->number;
    /* The old phases do not nest: their name is a part of their id. */
    if (event->phase == 'S' || event->phase == 'F')
        key = hash_value(key, event->name);
    struct row half = {
        .ts = event->ts,
        .id = chrome->halves.count,
        .peer = key,
        .value = (strchr("EeF", event->phase) ? HALF_ENDS : 0) | (is_async ? HALF_ASYNC : 0) |
                 (event->phase == 'U' ? HALF_LONE : 0) | (*chrome->name.items ? 0 : HALF_NAMELESS) |
                 row << HALF_ROW_SHIFT,
        .label = described.label,
        .stack = event->line->number,
        .arg_count = (uint16_t)described.arg_count,
        .kind = (uint8_t)described.kind,
    };
    sorter_add(&chrome->halves, &half, described.args);
    if (!(half.value & HALF_ENDS))
        chrome_take_bound_flow(chrome, event);
}

struct pairing {
    struct chrome *chrome;
    struct map open; /* by key: a batch of begins, the innermost last */
    struct batch early_ends; /* of this instant: their begins may yet come */
    VEC(struct arg) args;
};

static void store_span(struct pairing *pairing, const struct batch *begins, const struct row *begin,
                       const struct row *end, const struct arg *end_args)
{
    struct chrome *chrome = pairing->chrome;
    struct chrome_line *line = chrome->lines.items[begin->stack];
    struct event span = {.label = begin->label, .kind = begin->kind, .ts = begin->ts};
    span.dur = (end ? end->ts : chrome->latest_ts) - begin->ts;
    span.flags = (end ? 0 : ROW_UNFINISHED) | (begin->value & HALF_ASYNC ? ROW_DETACHED : 0);
    if (begin->value & HALF_ASYNC)
        span.track = import_row(chrome->importer, chrome_process_track(chrome, line->process),
                                "ranges", "Asynchronous");
    else
        span.track = chrome_row(chrome, line, (enum line_row)(begin->value >> HALF_ROW_SHIFT));

    /* Where both have an argument, the end's counts. */
    pairing->args.count = 0;
    for (size_t i = 0; i < begin->arg_count; i++)
        *vec_push(&pairing->args) = batch_args(begins, begin)[i];
    for (size_t i = 0; end && i < end->arg_count; i++) {
        size_t at = 0;
        while (at < pairing->args.count && pairing->args.items[at].key != end_args[i].key)
            at++;
        vec_extend(&pairing->args, at + 1);
        pairing->args.items[at] = end_args[i];
    }
    span.args = pairing->args.items;
    span.arg_count = pairing->args.count;
    model_span(chrome->model, &span);
}

static void free_batch(void *batch)
{
    batch_free(batch);
    free(batch);
}

/* Where one span ends as the next begins, times do not tell whose a nameless end is. It goes to
 * the begin that the file has last before it. */
static size_t begin_for_nameless(const struct batch *begins, const struct row *end)
{
    const struct row *rows = begins->rows.items;
    size_t found = begins->rows.count - 1;
    for (size_t at = found; at && rows[at].ts == end->ts && found - at < SEARCHED_BEGINS; at--)
        if (rows[at - 1].id < end->id && rows[at - 1].id > rows[found].id)
            found = at - 1;
    return found;
}

/* An end takes the innermost begin of its name; if `insists`, failing that the innermost. */
static bool close_span(struct pairing *pairing, const struct row *end, const struct arg *args,
                       bool insists)
{
    static const struct repair renamed = {
        SEVERITY_NOTE, "mismatched_end",
        "an end had another name than the begin that it was given to"};
    struct batch *begins = map_get(&pairing->open, end->peer);
    if (!begins)
        return false;
    bool is_named = end->value & HALF_NAMELESS;
    size_t count = begins->rows.count,
           found = is_named ? begin_for_nameless(begins, end) : count - 1;
    for (size_t back = 1; !is_named && back <= MIN(count, SEARCHED_BEGINS); back++)
        if ((is_named = begins->rows.items[count - back].label == end->label))
            found = count - back;
    if (!is_named && !insists)
        return false;
    import_count(pairing->chrome->importer, &renamed, !is_named);

    struct row *begin = &begins->rows.items[found];
    store_span(pairing, begins, begin, end, args);
    if (found + 1 == count && begin->arg_count)
        begins->args.count = begin->first_arg;
    memmove(begin, begin + 1, (--begins->rows.count - found) * sizeof *begin);
    if (!begins->rows.count)
        free_batch(map_remove(&pairing->open, end->peer));
    return true;
}

static void settle_early_ends(struct pairing *pairing)
{
    static const struct repair stray = {SEVERITY_WARNING, "unbalanced_end",
                                        "an end had no begin, and was left out"};
    vec_each (end, &pairing->early_ends.rows)
        if (!close_span(pairing, end, batch_args(&pairing->early_ends, end), true))
            import_count(pairing->chrome->importer, &stray, 1);
    batch_clear(&pairing->early_ends);
}

static void open_span(struct pairing *pairing, const struct row *begin, const struct arg *args)
{
    /* One that is never to be ended gets a key that no end has. */
    uint64_t key = begin->value & HALF_LONE ? UINT64_MAX : begin->peer;
    struct batch *begins = map_get(&pairing->open, key);
    if (!begins) {
        begins = NEW(struct batch);
        map_put(&pairing->open, key, begins);
    }
    batch_add(begins, begin, args);
}

static void close_leftovers(struct pairing *pairing)
{
    static const struct repair unfinished = {
        SEVERITY_NOTE, "unfinished",
        "spans never ended; they run to the trace's end, marked unfinished"};
    struct batch all = {0};
    map_each (slot, &pairing->open) {
        const struct batch *begins = slot->value;
        vec_each (begin, &begins->rows)
            batch_add(&all, begin, batch_args(begins, begin));
    }
    batch_sort(&all);
    vec_each (begin, &all.rows)
        store_span(pairing, &all, begin, NULL, NULL);
    import_count(pairing->chrome->importer, &unfinished, (int64_t)all.rows.count);
    batch_free(&all);
}

void chrome_pair_halves(struct chrome *chrome)
{
    struct pairing pairing = {.chrome = chrome};
    const struct arg *args;
    for (const struct row *half; (half = sorter_next(&chrome->halves, &args));) {
        if (pairing.early_ends.rows.count && pairing.early_ends.rows.items[0].ts < half->ts)
            settle_early_ends(&pairing);
        if (!(half->value & HALF_ENDS))
            open_span(&pairing, half, args);
        else if (!close_span(&pairing, half, args, false))
            batch_add(&pairing.early_ends, half, args);
    }
    settle_early_ends(&pairing);
    close_leftovers(&pairing);
    import_free_sorter(chrome->importer, &chrome->halves);
    map_free(&pairing.open, free_batch);
    batch_free(&pairing.early_ends);
    vec_free(&pairing.args);
}
