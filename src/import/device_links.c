/* Two sorts. The first, by correlation, gives each work and each order its call. The second, by
 * the calls' times, replays them: what a wait waited for is what had been launched before it. */
#include "import/device_links.h"

#include "base/hash.h"
#include "base/progress.h"
#include "import/importer.h"

enum { ITEM_CALL = 100, ITEM_WORK, CALLS_PER_ID = 4096 };

/* In a sorter, an item is a row: `kind` is an ITEM or a device_order, `label` the scope, `stack`
 * the stream's number from 1, and the arguments hold the duration and the event. */
struct item {
    unsigned kind;
    uint32_t scope, stream;
    struct event_ref ref; /* of the work, or of the call */
    uint64_t event;
};

struct stream_state {
    uint32_t number, scope;
    const struct device *device;
    struct event_ref last_work;
    bool awaited; /* since its last work */
    VEC(struct event_ref) waits; /* of its next work */
};

static void add_item(struct sorter *sorter, int64_t key, bool goes_first, const struct item *item)
{
    struct row row = {
        .ts = key,
        .id = (uint64_t)item->scope << 40 | (uint64_t)!goes_first << 39 | sorter->count,
        .peer = item->ref.id,
        .value = item->ref.ts,
        .label = item->scope,
        .stack = item->stream,
        .kind = (uint8_t)item->kind,
        .arg_count = item->event ? 2 : 1,
    };
    struct arg args[] = {{1, ARG_INT, item->ref.end - item->ref.ts},
                         {2, ARG_INT, (int64_t)item->event}};
    sorter_add(sorter, &row, args);
}

static bool next_item(struct sorter *sorter, int64_t *key, struct item *item)
{
    const struct arg *args;
    const struct row *row = sorter_next(sorter, &args);
    if (!row)
        return false;
    *key = row->ts;
    *item = (struct item){row->kind,
                          row->label,
                          row->stack,
                          {row->peer, row->value, row->value + args[0].value},
                          row->arg_count > 1 ? (uint64_t)args[1].value : 0};
    return true;
}

static uint32_t stream_number(struct device_links *links, uint32_t scope, struct stream *stream)
{
    struct stream_state *state = map_get(&links->stream_states, (uintptr_t)stream);
    if (stream && !state) {
        state = NEW(struct stream_state);
        *vec_push(&links->streams) = state;
        *state = (struct stream_state){(uint32_t)links->streams.count, scope, stream->device};
        map_put(&links->stream_states, (uintptr_t)stream, state);
    }
    return state ? state->number : 0;
}

void import_note_call(struct importer *importer, struct correlation correlation,
                      struct event_ref call)
{
    if (correlation.id != NO_VALUE)
        add_item(&importer->links.by_correlation, correlation.id, true,
                 &(struct item){ITEM_CALL, correlation.scope, 0, call});
}

void import_note_work(struct importer *importer, struct correlation correlation,
                      struct stream *stream, struct event_ref work)
{
    uint32_t number = stream_number(&importer->links, correlation.scope, stream);
    add_item(&importer->links.by_correlation, correlation.id, false,
             &(struct item){ITEM_WORK, correlation.scope, number, work});
}

void import_note_order(struct importer *importer, struct correlation correlation,
                       enum device_order order, struct stream *stream, uint64_t event)
{
    uint32_t number = stream_number(&importer->links, correlation.scope, stream);
    add_item(&importer->links.by_correlation, correlation.id, false,
             &(struct item){order, correlation.scope, number, {0}, event});
    importer->links.has_orders = true;
}

/* Prefers the latest call that began by `ts`, and of calls within each other the outer. */
static struct event_ref choose_call(const struct event_ref *calls, size_t count, int64_t ts)
{
    struct event_ref best = count ? calls[0] : (struct event_ref){0};
    for (const struct event_ref *call = calls; call < calls + count; call++) {
        bool contains_best = call->ts <= best.ts && call->end >= best.end;
        bool is_within_best = call->ts >= best.ts && call->end <= best.end;
        bool is_nearer = best.ts > ts ? call->ts < best.ts : call->ts <= ts && call->ts > best.ts;
        if (contains_best || (is_nearer && !is_within_best))
            best = *call;
    }
    return best;
}

static void join_calls(struct importer *importer, struct sorter *by_time)
{
    static const struct repair no_launch = {
        SEVERITY_NOTE, "launch_missing",
        "device work has no launch call in the trace, and is kept"};
    struct sorter *items = &importer->links.by_correlation;
    struct event_ref *calls = xcalloc(CALLS_PER_ID, sizeof *calls);
    size_t call_count = 0;
    struct correlation present = {0, NO_VALUE};
    struct item item;
    uint64_t done = 0;
    for (int64_t id; next_item(items, &id, &item); done++) {
        if (done % CHUNK_ROWS == 0)
            progress_update(done, items->count);
        if (id != present.id || item.scope != present.scope)
            call_count = 0;
        present = (struct correlation){item.scope, id};
        if (item.kind == ITEM_CALL) {
            if (call_count < CALLS_PER_ID)
                calls[call_count++] = item.ref;
            continue;
        }
        bool is_work = item.kind == ITEM_WORK;
        struct event_ref call = choose_call(calls, call_count, is_work ? item.ref.ts : INT64_MAX);
        if (is_work) {
            model_link(importer->model, LINK_LAUNCH, call.id, call.ts, item.ref.id, item.ref.ts);
            import_count(importer, &no_launch, !call.id);
        } else {
            item.ref = call;
        }
        if (call.id && importer->links.has_orders) {
            item.event = is_work ? 0 : hash_mix(item.scope, item.event) | 1;
            add_item(by_time, call.ts, false, &item);
        }
    }
    free(calls);
}

/* Asking whether work has ended is recorded like waiting for it, so the times must fit too. */
static bool link_wait(struct model *model, struct event_ref work, struct event_ref call)
{
    enum { CLOCK_DISAGREEMENT_NS = 20000 }; /* real traces have a few microseconds */
    bool had_ended = work.end - CLOCK_DISAGREEMENT_NS <= call.end;
    if (had_ended)
        model_link(model, LINK_SYNC, work.id, work.end, call.id, call.end);
    return had_ended;
}

static void await_stream(struct model *model, struct stream_state *stream, struct event_ref call)
{
    stream->awaited = stream->awaited || link_wait(model, stream->last_work, call);
}

static void add_work(struct model *model, struct stream_state *stream, struct event_ref work)
{
    vec_each (cause, &stream->waits)
        model_link(model, LINK_EVENT_WAIT, cause->id, cause->end, work.id, work.ts);
    stream->waits.count = 0;
    /* A graph launches many at once, in no particular order. */
    if (!stream->last_work.id || work.end >= stream->last_work.end)
        stream->last_work = work;
    stream->awaited = false;
}

static void replay_item(struct importer *importer, struct map *events, const struct item *item)
{
    struct model *model = importer->model;
    struct stream_state *stream =
        item->stream ? importer->links.streams.items[item->stream - 1] : NULL;
    const struct event_ref *recorded = map_get(events, item->event);
    if (item->kind == ITEM_WORK && stream) {
        add_work(model, stream, item->ref);
    } else if (item->kind == ORDER_RECORD_EVENT && stream) {
        free(map_put(events, item->event, xmemdup(&stream->last_work, sizeof stream->last_work)));
    } else if (item->kind == ORDER_STREAM_WAITS_EVENT && stream && recorded) {
        bool is_known = recorded->id == stream->last_work.id;
        vec_each (cause, &stream->waits)
            is_known |= cause->id == recorded->id;
        if (!is_known)
            *vec_push(&stream->waits) = *recorded;
    } else if (item->kind == ORDER_HOST_WAITS_EVENT && recorded) {
        link_wait(model, *recorded, item->ref);
    } else if (item->kind == ORDER_HOST_WAITS_STREAM && stream) {
        await_stream(model, stream, item->ref);
    } else if (item->kind == ORDER_HOST_WAITS_DEVICE) {
        vec_each (each, &importer->links.streams)
            if (stream ? (*each)->device == stream->device : (*each)->scope == item->scope)
                await_stream(model, *each, item->ref);
    }
}

void device_links_resolve(struct importer *importer)
{
    struct sorter by_time = {0};
    struct map events = {0};
    join_calls(importer, &by_time);
    import_free_sorter(importer, &importer->links.by_correlation);
    struct item item;
    for (int64_t ts; next_item(&by_time, &ts, &item);)
        replay_item(importer, &events, &item);
    map_free(&events, free);
    import_free_sorter(importer, &by_time);
}

void device_links_free(struct device_links *links)
{
    sorter_free(&links->by_correlation);
    vec_each (stream, &links->streams) {
        vec_free(&(*stream)->waits);
        free(*stream);
    }
    vec_free(&links->streams);
    map_free(&links->stream_states, NULL);
}
