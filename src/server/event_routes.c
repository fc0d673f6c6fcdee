#include <inttypes.h>

#include "analysis/timeline/dependencies.h"
#include "analysis/timeline/kernel_command.h"
#include "analysis/timeline/tile.h"
#include "server/routes.h"

enum { MOST_LINKS = 5000, MOST_FRAMES = 1000, MOST_DEPENDENCIES = 10000 };

static const char *kind_of_link(unsigned kind)
{
    return kind == LINK_PROJECTION     ? "projection"
           : kind == LINK_STREAM_ORDER ? "stream_order"
                                       : link_kind_name(kind);
}

/* Enough to draw the event on every strip that shows it. */
static void add_mark(struct buffer *out, const struct outline *outline,
                     const struct found_event *event)
{
    const struct track *track = outline_track(outline, event->series->track);
    json_add_int(out, "id", (int64_t)event->row.id);
    json_add_int(out, "ts", event->row.ts);
    json_add_int(out, "dur", event->row.dur);
    json_add_int(out, "row", track->id);
    if (event->series->shape == SHAPE_COUNTER)
        json_add_name(out, track->name, KIND_OTHER, 0);
    else
        json_add_look(out, outline, event->row.label, event->row.kind, track->color);
    struct outline_ids strips = {0};
    outline_strips_showing(outline, event->series, &strips);
    json_open(out, "strips", '[');
    vec_each (strip, &strips)
        json_add_int(out, NULL, *strip);
    json_close(out, ']');
    vec_free(&strips);
}

static void add_arg(struct buffer *out, const struct named_arg *arg)
{
    json_open(out, NULL, '[');
    json_add_text(out, NULL, arg->key);
    if (arg->type == ARG_TEXT) {
        json_add_text(out, NULL, arg->text);
    } else if (arg->type == ARG_REAL) {
        json_add_real(out, NULL, bits_double(arg->value));
    } else if (arg->type == ARG_UINT && arg->value < 0) {
        buffer_format(out, ",\"%" PRIu64 "\"", (uint64_t)arg->value);
    } else {
        json_add_cell(out, NULL, cell_int(arg->value));
    }
    json_close(out, ']');
}

static void add_args(struct buffer *out, struct store *store, const struct found_event *event)
{
    struct filter filter = filter_by_id(event->row.id);
    filter.min_ts = filter.max_ts = event->row.ts;
    struct cursor cursor;
    cursor_open(&cursor, store, event->series, filter);
    const struct row *row = cursor_next(&cursor);
    json_open(out, "args", '[');
    struct named_arg arg;
    for (size_t i = 0; row && event_arg(store, row, cursor_args(&cursor, row), i, &arg); i++)
        add_arg(out, &arg);
    json_close(out, ']');
    cursor_close(&cursor);
}

static void add_stack(struct buffer *out, struct store *store, uint32_t stack)
{
    struct buffer name = {0};
    struct frame frame;
    json_open(out, "stack", '[');
    for (int count = 0; count < MOST_FRAMES && store_frame(store, stack, &frame); count++) {
        name.count = 0;
        frame_add_name(&name, store, &frame);
        json_open(out, NULL, '{');
        json_add_text(out, "name", buffer_text(&name));
        json_add_text(out, "module", store_string(store, frame.module));
        json_add_text(out, "file", store_string(store, frame.file));
        json_add_int(out, "line", frame.line);
        json_add_cell(out, "address", cell_if_known(frame.function ? -1 : (int64_t)frame.address));
        json_close(out, '}');
        stack = frame.parent;
    }
    json_close(out, ']');
    vec_free(&name);
}

static void add_links(struct buffer *out, const struct outline *outline,
                      const struct found_event *event)
{
    struct event_links links = {0};
    event_find_links(outline->store, event, MOST_LINKS, &links);
    event_find_projections(outline->store, event, &links);
    json_open(out, "links", '[');
    vec_each (link, &links) {
        json_open(out, NULL, '{');
        json_add_text(out, "link", kind_of_link(link->kind));
        json_add_bool(out, "outgoing", link->is_outgoing);
        add_mark(out, outline, &link->peer);
        json_close(out, '}');
    }
    json_close(out, ']');
    vec_free(&links);
}

static void add_details(struct buffer *out, const struct outline *outline,
                        const struct found_event *event)
{
    static const char *const shapes[] = {"span", "instant", "counter", "sample"};
    enum shape shape = event->series->shape;
    json_open(out, "event", '{');
    add_mark(out, outline, event);
    json_add_text(out, "shape", shapes[shape]);
    struct label label = store_label(outline->store, event->row.label);
    json_add_text(out, "fullName", label.name);
    json_add_text(out, "source", source_title(label.source));
    if (shape == SHAPE_COUNTER || shape == SHAPE_SAMPLE)
        json_add_real(out, "value", event->row.number);
    json_add_bool(out, "unfinished", event->row.flags & ROW_UNFINISHED);
    json_add_bool(out, "clipped", event->row.flags & ROW_CLIPPED);
    add_args(out, outline->store, event);
    add_stack(out, outline->store, event->row.stack);
    add_links(out, outline, event);
    json_close(out, '}');
}

static int64_t request_ts(struct request *request)
{
    return request_int(request, "ts", -FURTHEST_TIME, FURTHEST_TIME);
}

static bool request_event(struct request *request, struct found_event *event)
{
    int64_t id = request_int(request, "id", 1, INT64_MAX), ts = request_ts(request);
    if (request_is_good(request) && !event_find(request->outline->store, (uint64_t)id, ts, event))
        request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no event %" PRId64, id);
    return request_is_good(request);
}

static void add_strip_total(struct request *request, const struct strip *strip)
{
    struct filter window = request_window(request);
    if (!request_is_good(request) || strip->type != STRIP_SPANS || !request_has(request, "from") ||
        !request_has(request, "to"))
        return;
    struct summary total =
        strip_total(request->outline->store, strip, window.min_end, window.max_ts);
    json_open(&request->body, "total", '{');
    json_add_int(&request->body, "count", total.count);
    json_add_int(&request->body, "busy", total.busy);
    json_add_cell(&request->body, "covered",
                  cell_if_known(strip_coverage(request->outline->store, strip, window.min_end,
                                               window.max_ts, &total)));
    json_close(&request->body, '}');
}

static bool find_on_strip(struct request *request, struct found_event *event)
{
    static const char *const sides[] = {"at", "before", "after", NULL};
    struct store *store = request->outline->store;
    const struct strip *strip =
        outline_strip(request->outline, request_int(request, "strip", 1,
                                                    (int64_t)request->outline->strips.count - 1));
    int side = request_choice(request, "side", sides);
    struct found_event origin = {{.ts = request_ts(request)}};
    int64_t tolerance = request_int_if_given(request, "tolerance", 0, FURTHEST_TIME / 2);
    if (!request_is_good(request) ||
        (request_has(request, "id") && !request_event(request, &origin)))
        return false;
    add_strip_total(request, strip);
    return side ? event_beside(store, &strip->sources, &origin.row, side == 2, event)
                : event_pick(store, strip, origin.row.ts, tolerance, event);
}

void answer_event(struct request *request)
{
    struct found_event event;
    if (request_has(request, "strip") ? find_on_strip(request, &event)
                                      : request_event(request, &event))
        add_details(&request->body, request->outline, &event);
}

void answer_dependencies(struct request *request)
{
    struct buffer *out = &request->body;
    size_t limit = (size_t)request_int(request, "limit", 1, MOST_DEPENDENCIES);
    struct found_event event;
    if (!request_event(request, &event))
        return;
    struct dependencies found;
    dependencies_find(&found, request->outline, &event, limit);
    json_add_bool(out, "cut", found.is_cut);
    json_open(out, "events", '[');
    vec_each (related, &found.events) {
        json_open(out, NULL, '{');
        add_mark(out, request->outline, related);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "edges", '[');
    vec_each (edge, &found.edges) {
        json_open(out, NULL, '{');
        json_add_int(out, "cause", edge->cause);
        json_add_int(out, "effect", edge->effect);
        json_add_text(out, "link", kind_of_link(edge->kind));
        json_close(out, '}');
    }
    json_close(out, ']');
    dependencies_free(&found);
}

static void answer_command(struct request *request, const char *tool)
{
    struct found_event event;
    if (!request_event(request, &event))
        return;
    if (event.row.kind != KIND_KERNEL) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "that event is no kernel");
        return;
    }
    struct buffer command = {0};
    kernel_command_add(&command, tool, request->outline->store, &event);
    json_add_text(&request->body, "command", buffer_text(&command));
    vec_free(&command);
}

void answer_ncu(struct request *request)
{
    answer_command(request, NCU_COMMAND);
}

void answer_sim(struct request *request)
{
    answer_command(request, SIM_COMMAND);
}
