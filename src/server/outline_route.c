#include "analysis/device_rows.h"
#include "analysis/reports.h"
#include "analysis/timeline/first_view.h"
#include "server/routes.h"

static void add_strip(struct buffer *out, const struct outline *outline, uint32_t id)
{
    static const char *const types[] = {"spans", "marks", "counter", "activity"};
    static const char *const layers[LAYER_COUNT] = {"Graphs", "Kernels", "Memory", "Video"};
    const struct strip *strip = outline_strip(outline, id);
    json_open(out, NULL, '{');
    json_add_int(out, "id", id);
    json_add_text(out, "type", types[strip->type]);
    uint64_t kinds = 0;
    vec_each (source, &strip->sources)
        kinds |= source->series->kinds;
    if (strip->layer == LAYER_COMPUTE && kinds != KIND_BIT(KIND_KERNEL))
        json_add_text(out, "layer",
                      kinds & KIND_BIT(KIND_KERNEL) ? "Kernels and other"
                      : kinds & KIND_BIT(KIND_DRAW) ? "Graphics"
                                                    : "Other");
    else if (strip->layer != NO_VALUE)
        json_add_text(out, "layer", layers[strip->layer]);
    if (strip->type == STRIP_COUNTER) {
        json_add_real(out, "low", strip->sources.items[0].series->root.summary.low);
        json_add_real(out, "high", strip->sources.items[0].series->root.summary.high);
    }
    json_close(out, '}');
}

static void add_if_known(struct buffer *out, const char *key, int64_t value)
{
    if (value != NO_VALUE)
        json_add_int(out, key, value);
}

static void add_track_facts(struct buffer *out, const struct catalog *catalog,
                            const struct track *track, const struct summary *work)
{
    bool is_device = strcmp(track->kind, "device") == 0;
    if (strcmp(track->kind, "process") == 0) {
        add_if_known(out, "pid", track->pid);
        add_if_known(out, "rank", track->rank);
    } else if (strcmp(track->kind, "thread") == 0) {
        add_if_known(out, "tid", track->tid);
    } else if (is_device) {
        add_if_known(out, "device", track->device);
    }
    if (track->color)
        json_add_int(out, "color", track->color);
    if (work[track->id].count) {
        json_add_int(out, "busy", work[track->id].busy);
        if (!is_device)
            json_add_real(out, "share", device_row_share(catalog, work, track));
    }
}

static void add_row(struct buffer *out, const struct outline *outline, uint32_t id,
                    const struct summary *work)
{
    const struct outline_row *row = &outline->rows.items[id];
    json_open(out, NULL, '{');
    json_add_int(out, "id", id);
    json_add_int(out, "parent", row->parent);
    json_add_text(out, "kind", row->kind);
    json_add_text(out, "name", row->name);
    if (row->unit)
        json_add_text(out, "unit", row->unit);
    if (row->starts_open)
        json_add_bool(out, "open", true);
    if (row->activity)
        json_add_int(out, "activity", row->activity);
    if (outline_track(outline, id))
        add_track_facts(out, &outline->store->catalog, outline_track(outline, id), work);
    json_open(out, "strips", '[');
    for (uint32_t i = 0; i < row->strip_count; i++)
        add_strip(out, outline, row->first_strip + i);
    json_close(out, ']');
    json_close(out, '}');
}

static void add_run(struct buffer *out, struct store *store)
{
    json_open(out, "meta", '[');
    vec_each (entry, &store->catalog.meta) {
        json_open(out, NULL, '[');
        json_add_text(out, NULL, entry->key);
        json_add_text(out, NULL, entry->value);
        json_close(out, ']');
    }
    json_close(out, ']');
    int64_t troubles = 0;
    vec_each (diagnostic, &store->catalog.diagnostics)
        troubles += diagnostic->severity > SEVERITY_NOTE;
    json_add_int(out, "troubles", troubles);

    struct analysis_input input = {&store, 1, FILTER_ALL};
    json_open(out, "tables", '[');
    for (const struct report_kind *kind = report_kinds; kind < report_kinds + report_kind_count;
         kind++) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", kind->name);
        json_add_text(out, "title", kind->title);
        json_add_text(out, "help", kind->help);
        json_add_bool(out, "applies", report_kind_applies(kind, &input));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void answer_outline(struct request *request)
{
    const struct outline *outline = request->outline;
    struct buffer *out = &request->body;
    struct filter window = request_window(request);
    if (!request_is_good(request))
        return;
    json_add_int(out, "start", outline->start);
    json_add_int(out, "end", outline->end);
    json_add_int(out, "events", outline->event_count);
    json_add_int(out, "hostOverview", outline->host_overview);
    json_add_int(out, "deviceOverview", outline->device_overview);
    add_run(out, outline->store);

    struct summary *work = device_rows_add_up(outline->store, window);
    struct outline_ids rows = {0};
    first_view_order(outline, work, &rows);
    json_open(out, "rows", '[');
    vec_each (id, &rows)
        add_row(out, outline, *id, work);
    json_close(out, ']');
    vec_free(&rows);
    free(work);
}
