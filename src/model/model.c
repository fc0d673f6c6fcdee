#include "model/model.h"

#include "base/text.h"
#include "model/device.h"
#include "model/flame_chart.h"
#include "model/open_spans.h"
#include "model/projection.h"
#include "model/rollup.h"
#include "store/spool.h"
#include "store/vacuum.h"

struct model *model_adopt(struct store_writer *store)
{
    struct model *model = NEW(struct model);
    model->store = store;
    model->rank = NO_VALUE;
    model->has_launches = store->series.count > 0;
    return model;
}

struct model *model_create(int fd)
{
    return model_adopt(store_create(fd));
}

void model_free(struct model *model)
{
    vec_each (device, &model->devices)
        device_free(*device);
    vec_free(&model->devices);
    vec_free(&model->nests);
    vec_free(&model->started);
    for (size_t i = 0; i < COUNT_OF(model->repaired); i++)
        vec_free(&model->repaired[i]);
    store_writer_free(model->store);
    free(model->host);
    free(model);
}

void model_checkpoint(struct model *model, int64_t now)
{
    model_announce_open_spans(model);
    catalog_set_end(&model->store->catalog, now);
    store_checkpoint(model->store);
}

int model_finish(struct model *model, const char *path)
{
    store_seal(model->store);
    if (model->has_launches && !store_failure(model->store) && project_ranges(model))
        store_seal(model->store);
    if (!store_failure(model->store) && flame_charts_draw(model))
        store_seal(model->store);
    while (!store_failure(model->store) && rollups_add(model->store))
        store_seal(model->store);
    if (path)
        store_vacuum(model->store, path);
    int failure = store_failure(model->store);
    model_free(model);
    return failure;
}

/* The result lasts until the same slot is used again. */
static const char *repair(struct model *model, size_t slot, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strnlen(text, TEXT_LIMIT + 1);
    bool valid = utf8_is_valid(text);
    if (valid && size <= TEXT_LIMIT)
        return text;

    struct diagnostic note = DIAGNOSTIC(NOTE, "model", "invalid_utf8", .count = 1,
                                        .message = "text was not UTF-8; such bytes read \\xNN");
    if (!valid)
        catalog_diagnose(&model->store->catalog, &note);
    struct buffer *repaired = &model->repaired[slot];
    repaired->count = 0;
    text_add_repaired(repaired, text);
    if (repaired->count > TEXT_LIMIT) {
        for (repaired->count = TEXT_LIMIT; (repaired->items[repaired->count] & 0xc0) == 0x80;)
            repaired->count--;
        note = DIAGNOSTIC(LOSS, "model", "text_truncated", .count = 1,
                          .message = "text longer than 1 MiB was cut");
        catalog_diagnose(&model->store->catalog, &note);
    }
    return buffer_text(repaired);
}

void model_set_host(struct model *model, const char *host, int64_t rank)
{
    replace_string(&model->host, repair(model, 0, host));
    model->rank = rank;
}

struct track model_child_of(const struct model *model, uint32_t parent, const char *kind,
                            const char *name)
{
    struct track child = model->store->catalog.tracks.items[parent];
    child.id = child.flags = child.color = 0;
    child.parent = parent;
    child.kind = kind;
    child.name = name;
    child.unit = NULL;
    return child;
}

static uint32_t overflow_track(struct model *model)
{
    if (!model->overflow_track) {
        struct track overflow = track_blank("other", "All further rows");
        model->overflow_track = store_add_track(model->store, &overflow);
    }
    model_diagnose(model, DIAGNOSTIC(LOSS, "model", "too_many_tracks", .count = 1),
                   "a report holds %u rows; the events of further ones share the last",
                   TRACK_LIMIT - 1);
    return model->overflow_track;
}

uint32_t model_put_track(struct model *model, struct track track)
{
    track.name = repair(model, 0, track.name);
    track.unit = repair(model, 1, track.unit);
    if (!track.id)
        return model->store->catalog.tracks.count < TRACK_LIMIT - 1
                   ? store_add_track(model->store, &track)
                   : overflow_track(model);
    if (track.id != model->overflow_track)
        catalog_put_track(&model->store->catalog, &track);
    return track.id;
}

uint32_t model_add_process(struct model *model, int64_t pid, const char *name)
{
    struct track process = track_blank("process", name);
    process.host = model->host;
    process.rank = model->rank;
    process.process_id = ++model->last_process_id;
    process.pid = pid;
    return model_put_track(model, process);
}

void model_set_rank(struct model *model, uint32_t process, int64_t rank)
{
    const struct catalog *catalog = &model->store->catalog;
    if (!process || catalog->tracks.items[process].rank == rank)
        return;
    for (size_t id = process; id < catalog->tracks.count; id++) {
        struct track track = catalog->tracks.items[id];
        track.rank = rank;
        if (track.process_id == catalog->tracks.items[process].process_id)
            model_put_track(model, track);
    }
}

uint32_t model_add_thread(struct model *model, uint32_t process, int64_t tid, const char *name)
{
    struct track thread = model_child_of(model, process, "thread", name);
    thread.tid = tid;
    return model_put_track(model, thread);
}

uint32_t model_add_named_track(struct model *model, uint32_t parent, const char *kind,
                               const char *name, unsigned flags)
{
    struct track row = model_child_of(model, parent, kind, name);
    row.flags = flags;
    return model_put_track(model, row);
}

uint32_t model_add_counter(struct model *model, uint32_t parent, const char *name, const char *unit)
{
    struct track counter = model_child_of(model, parent, "counter", name);
    counter.unit = unit;
    return model_put_track(model, counter);
}

void model_rename(struct model *model, uint32_t track, const char *name)
{
    struct track renamed = model->store->catalog.tracks.items[track];
    if (!track || strcmp(renamed.name, name) == 0)
        return;
    renamed.name = name;
    model_put_track(model, renamed);
}

static uint32_t add_label(struct model *model, struct label label, bool is_passing)
{
    label.name = label.name ? repair(model, 0, label.name) : "";
    label.source = label.source ? repair(model, 1, label.source) : "";
    label.domain = label.domain ? repair(model, 2, label.domain) : "";
    return store_add_label(model->store, &label, is_passing);
}

uint32_t model_label(struct model *model, struct label label)
{
    return add_label(model, label, false);
}

uint32_t model_passing_label(struct model *model, struct label label)
{
    return add_label(model, label, true);
}

uint32_t model_string(struct model *model, const char *text)
{
    return text ? store_add_string(model->store, repair(model, 0, text)) : 0;
}

uint32_t model_stack(struct model *model, uint32_t caller, const struct location *location)
{
    struct frame frame = {.address = location->address, .parent = caller, .line = location->line};
    frame.function = model_string(model, location->function);
    frame.module = model_string(model, location->module);
    frame.file = model_string(model, location->file);
    frame.language = model_string(model, location->language);
    return store_add_frame(model->store, &frame);
}

void model_report_exhausted_track(struct model *model, uint32_t track)
{
    model_diagnose(model, DIAGNOSTIC(LOSS, "model", "too_many_events", .count = 1, .track = track),
                   "a row holds %u events; further ones were dropped", UINT32_MAX);
}

static ALWAYS_INLINE struct event_ref append(struct model *model, uint32_t track, enum shape shape,
                                             const struct row *row, const struct arg *args)
{
    if (row->id) {
        uint32_t lane = shape == SHAPE_SPAN ? LANE_AUTO : 0;
        store_append(model->store, store_series(model->store, track, shape, lane), row, args);
    }
    return (struct event_ref){row->id, row->ts, row_end(row)};
}

struct event_ref model_span(struct model *model, const struct event *event)
{
    struct row row = model_row_of_event(model, event);
    return append(model, event->track, SHAPE_SPAN, &row, event->args);
}

struct event_ref model_instant(struct model *model, const struct event *event)
{
    struct row row = model_row_of_event(model, event);
    row.dur = 0;
    return append(model, event->track, SHAPE_INSTANT, &row, event->args);
}

void model_counter(struct model *model, uint32_t track, int64_t ts, double value)
{
    struct row row = {.ts = ts, .id = model_new_id(model, track), .number = value};
    append(model, track, SHAPE_COUNTER, &row, NULL);
}

void model_sample(struct model *model, const struct event *event, double weight)
{
    struct row row = model_row_of_event(model, event);
    row.dur = 0;
    row.number = weight;
    append(model, event->track, SHAPE_SAMPLE, &row, event->args);
}

void model_link(struct model *model, enum link_kind kind, uint64_t cause, int64_t cause_ts,
                uint64_t effect, int64_t effect_ts)
{
    if (!cause || !effect)
        return;
    struct row out = {
        .ts = cause_ts, .id = cause, .peer = effect, .peer_ts = effect_ts, .kind = (uint8_t)kind};
    struct row in = {
        .ts = effect_ts, .id = effect, .peer = cause, .peer_ts = cause_ts, .kind = (uint8_t)kind};
    append(model, event_track(cause), SHAPE_LINK_OUT, &out, NULL);
    append(model, event_track(effect), SHAPE_LINK_IN, &in, NULL);
    model->has_launches |= kind == LINK_LAUNCH;
}

void model_diagnose(struct model *model, struct diagnostic diagnostic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvformat(format, arguments);
    va_end(arguments);
    struct buffer repaired = {0};
    text_add_repaired(&repaired, message);
    diagnostic.message = buffer_text(&repaired);
    size_t row = catalog_diagnose(&model->store->catalog, &diagnostic);
    if (model->store->is_spool && diagnostic.bearing)
        spool_note(model->store,
                   (struct occurrence){row, diagnostic.ts, diagnostic.count, diagnostic.dur});
    vec_free(&repaired);
    free(message);
}

void model_set_meta(struct model *model, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value = xvformat(format, arguments);
    va_end(arguments);
    catalog_set_meta(&model->store->catalog, repair(model, 0, key), repair(model, 1, value));
    free(value);
}

void model_clock_snapshot(struct model *model, const char *domain, int64_t reading, int64_t ts)
{
    catalog_add_clock(&model->store->catalog, domain, reading, ts);
}
