#include "merge/copy.h"

#include <inttypes.h>

#include "model/communication.h"
#include "model/gpu_metrics.h"

enum { REMEMBERED = 1 << 12 };

struct renumbering {
    uint32_t from, to;
};

struct copier {
    struct report_copy *copy;
    struct store *store;
    struct renumbering strings[REMEMBERED], labels[REMEMBERED];
    VEC(uint32_t) frames; /* by the old id */
    VEC(struct arg) args;
};

bool copy_tracks(struct report_copy *copy, int64_t rank)
{
    const struct catalog *catalog = &copy->report->store->catalog;
    struct model *model = copy->model;
    size_t known = MAX(model->store->catalog.tracks.count, 1);
    int64_t process_offset = model->last_process_id;
    if (known + catalog->tracks.count >= TRACK_LIMIT)
        return false;
    copy->track_offset = (uint32_t)known - 1;
    for (size_t id = 1; id < catalog->tracks.count; id++) {
        struct track track = catalog->tracks.items[id];
        track.parent += track.parent ? copy->track_offset : 0;
        track.rank = track.rank < 0 && rank != NO_RANK ? rank : track.rank;
        if (track.process_id != NO_VALUE)
            track.process_id = wrapping_add(track.process_id, process_offset);
        model->last_process_id = MAX(model->last_process_id, track.process_id);
        store_add_track(model->store, &track);
    }
    return true;
}

static uint32_t new_string(struct copier *copier, uint32_t id)
{
    struct renumbering *known = &copier->strings[id % REMEMBERED];
    if (known->from != id)
        *known = (struct renumbering){
            id, model_string(copier->copy->model, store_string(copier->store, id))};
    return known->to;
}

static uint32_t new_label(struct copier *copier, uint32_t id)
{
    struct renumbering *known = &copier->labels[id % REMEMBERED];
    if (known->from != id)
        *known = (struct renumbering){
            id, id ? model_label(copier->copy->model, store_label(copier->store, id)) : 0};
    return known->to;
}

static uint32_t new_stack(const struct copier *copier, uint32_t id)
{
    return id < copier->frames.count ? copier->frames.items[id] : 0;
}

static void copy_frames(struct copier *copier)
{
    struct frame frame;
    for (uint32_t id = 0; store_next_frame(copier->store, &id, &frame);) {
        frame.parent = new_stack(copier, frame.parent);
        frame.function = new_string(copier, frame.function);
        frame.module = new_string(copier, frame.module);
        frame.file = new_string(copier, frame.file);
        frame.language = new_string(copier, frame.language);
        vec_extend(&copier->frames, (size_t)id + 1);
        copier->frames.items[id] = store_add_frame(copier->copy->model->store, &frame);
    }
}

static void copy_args(struct copier *copier, const struct arg *args, struct row *row)
{
    struct report_copy *copy = copier->copy;
    int64_t group = copy->groups.count ? (intptr_t)map_get(&copy->groups, row->id) : 0;
    uint32_t group_key = group ? model_string(copy->model, KEY_GROUP) : 0;
    copier->args.count = 0;
    for (size_t i = 0; i < row->arg_count; i++) {
        struct arg arg = args[i];
        arg.key = new_string(copier, arg.key);
        arg.value = arg.type == ARG_TEXT ? new_string(copier, (uint32_t)arg.value) : arg.value;
        group = arg.key == group_key ? 0 : group;
        *vec_push(&copier->args) = arg;
    }
    if (group && row->arg_count < UINT16_MAX)
        *vec_push(&copier->args) = (struct arg){group_key, ARG_INT, group};
    row->arg_count = (uint16_t)copier->args.count;
}

static bool is_left_out(const struct catalog *catalog, const struct row *link)
{
    const struct track *own = catalog_track(catalog, event_track(link->id)),
                       *other = catalog_track(catalog, event_track(link->peer));
    return !own || !other ||
           (own->rank >= 0 && other->rank >= 0 && own->rank != other->rank &&
            catalog_meta(catalog, META_MERGED));
}

static void copy_series(struct copier *copier, const struct series *series)
{
    struct report_copy *copy = copier->copy;
    struct store_writer *writer = copy->model->store;
    const struct job_clock *clock = &copy->report->clock;
    struct series_writer *target =
        store_series(writer, series->track + copy->track_offset, series->shape, series->lane);
    bool is_link = series->shape == SHAPE_LINK_OUT || series->shape == SHAPE_LINK_IN;
    struct cursor cursor;
    cursor_open(&cursor, copier->store, series, FILTER_ALL);
    cursor.keeps_blocks = false;
    for (const struct row *next; (next = cursor_next(&cursor));) {
        struct row row = *next;
        if (is_link && is_left_out(&copier->store->catalog, &row))
            continue;
        if (is_link)
            row.peer_ts = job_time(clock, row.peer_ts);
        else
            copy_args(copier, cursor_args(&cursor, next), &row);
        if (!(row.flags & ROW_UNTIMED)) {
            row.ts = job_time(clock, next->ts);
            row.dur = job_time(clock, row_end(next)) - row.ts;
        }
        row.id = copied_id(copy, row.id);
        row.peer = copied_id(copy, row.peer);
        row.label = new_label(copier, row.label);
        row.stack = new_stack(copier, row.stack);
        store_append(writer, target, &row, copier->args.items);
    }
    cursor_close(&cursor);
    series_writer_retire_rows(writer, target);
    copy->model->has_launches |= is_link && (series->kinds & KIND_BIT(LINK_LAUNCH));
}

void copy_rows(struct report_copy *copy)
{
    struct copier *copier = NEW(struct copier);
    copier->copy = copy;
    copier->store = copy->report->store;
    copy_frames(copier);
    series_each (series, store_all_series(copier->store))
        if (series_holds_events(copier->store, series))
            copy_series(copier, series);
    catalog_set_end(&copy->model->store->catalog,
                    job_time(&copy->report->clock, copy->report->end));
    vec_free(&copier->frames);
    vec_free(&copier->args);
    free(copier);
}

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void copy_meta(const struct report_copy *copy, const struct meta_entry *entry,
                      bool is_reference)
{
    const char *key = entry->key, *dot = strrchr(key, '.');
    if (begins_with(key, META_DEVICE_IDENTITY) || begins_with(key, META_METRICS_OF_DEVICE)) {
        char *moved = xformat("%.*s.%lu", (int)(dot - key), key,
                              strtoul(dot + 1, NULL, 10) + copy->track_offset);
        model_set_meta(copy->model, moved, "%s", entry->value);
        free(moved);
    } else if (strcmp(key, "origin") == 0 || strcmp(key, "origin_monotonic_raw") == 0) {
        if (is_reference)
            model_set_meta(
                copy->model, key, "%" PRId64,
                wrapping_sub(strtoll(entry->value, NULL, 10), copy->report->clock.offset));
    } else if (begins_with(key, META_AFFINITY) || (is_reference && strcmp(key, "rank") != 0)) {
        model_set_meta(copy->model, key, "%s", entry->value);
    }
}

void copy_notes(const struct report_copy *copy, bool is_reference)
{
    const struct catalog *from = &copy->report->store->catalog;
    const struct job_clock *clock = &copy->report->clock;
    struct catalog *to = &copy->model->store->catalog;
    vec_each (entry, &from->meta)
        copy_meta(copy, entry, is_reference);
    for (size_t i = 0; is_reference && i < from->clocks.count; i++)
        catalog_add_clock(to, from->clocks.items[i].domain, from->clocks.items[i].reading,
                          job_time(clock, from->clocks.items[i].ts));
    vec_each (each, &from->diagnostics) {
        struct diagnostic row = *each;
        row.track += row.track ? copy->track_offset : 0;
        row.ts = row.timed ? job_time(clock, row.ts) : row.ts;
        catalog_diagnose(to, &row);
    }
}
