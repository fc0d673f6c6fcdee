#include "export/answer_json.h"
#include "server/routes.h"

enum { MOST_PIECES = 20000, MOST_ROWS = 10000 };

void answer_analysis(struct request *request)
{
    struct filter window = request_window(request);
    struct changes changes = {0};
    struct error error;
    if (!changes_parse(&changes, request_text(request, "what-if"), &error))
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "%s", error.message);
    struct answer *answer =
        request_is_good(request) ? answer_find(request->outline->store, window) : NULL;
    if (answer && answer_predict(answer, &changes, &error))
        answer_add_json(&request->body, answer, true);
    else if (answer)
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "%s", error.message);
    if (answer)
        answer_free(answer);
    changes_free(&changes);
}

/* Pieces that are too short to list are joined, and go by the longest among them. */
struct listing {
    struct request *request;
    const struct graph *graph;
    int64_t shortest;
    struct interval time;
    struct piece longest;
    size_t count;
    bool is_coarse;
};

static void list_pending(struct listing *listing)
{
    const struct outline *outline = listing->request->outline;
    const struct piece *piece = &listing->longest;
    struct buffer *out = &listing->request->body;
    struct found_event event;
    struct outline_ids strips = {0};
    if (!piece->actor)
        return;
    const struct path_name *name = graph_name(listing->graph, piece->name);
    bool is_event = piece->node && piece->node->name == piece->name &&
                    event_find(outline->store, piece->node->id, piece->node->ts, &event);
    json_open(out, NULL, '{');
    json_add_int(out, "id", is_event ? (int64_t)event.row.id : 0);
    json_add_int(out, "ts", listing->time.from);
    json_add_int(out, "dur", interval_length(listing->time));
    json_add_int(out, "row", is_event ? event.series->track : piece->actor->track);
    json_add_int(out, "actor", piece->actor->track);
    if (is_event) {
        json_add_int(out, "start", event.row.ts);
        json_add_look(out, outline, event.row.label, event.row.kind,
                      outline_track(outline, event.series->track)->color);
        outline_strips_showing(outline, event.series, &strips);
    } else {
        json_add_name(out, name->shown, KIND_OTHER, 0);
    }
    json_open(out, "strips", '[');
    vec_each (strip, &strips)
        json_add_int(out, NULL, *strip);
    json_close(out, ']');
    json_close(out, '}');
    vec_free(&strips);
}

static void list_piece(const struct piece *piece, void *context)
{
    struct listing *listing = context;
    const struct piece *longest = &listing->longest;
    bool is_same = piece->actor == longest->actor && piece->node == longest->node &&
                   piece->name == longest->name;
    bool is_brief = interval_length(listing->time) < listing->shortest &&
                    interval_length(piece->time) < listing->shortest;
    if (longest->actor && (is_same || is_brief)) {
        listing->is_coarse |= !is_same;
        listing->time.to = piece->time.to;
        if (interval_length(piece->time) > interval_length(longest->time))
            listing->longest = *piece;
        return;
    }
    list_pending(listing);
    listing->time = piece->time;
    listing->longest = *piece;
}

static void count_piece(const struct piece *piece, void *listing)
{
    (void)piece;
    ((struct listing *)listing)->count++;
}

void answer_critical_path(struct request *request)
{
    struct filter window = request_window(request);
    int64_t limit = request_int(request, "limit", 2, MOST_PIECES);
    if (!request_is_good(request))
        return;
    struct graph *graph = graph_read(request->outline->store, window);
    struct path path = path_find(graph);
    struct listing listing = {request, graph};
    path_visit(&path, graph->window, count_piece, &listing);
    if (listing.count > (size_t)limit)
        listing.shortest = interval_length(graph->window) / (limit / 2) + 1;
    json_open(&request->body, "pieces", '[');
    path_visit(&path, graph->window, list_piece, &listing);
    list_pending(&listing);
    json_close(&request->body, ']');
    json_add_bool(&request->body, "coarse", listing.is_coarse);
    path_free(&path);
    graph_free(graph);
}

void answer_diff(struct request *request)
{
    if (!request->baseline)
        request_refuse(request, MHD_HTTP_BAD_REQUEST,
                       "'baseline' must name a report to compare with");
    if (!request->baseline || !request_is_good(request))
        return;
    struct diff diff = diff_of(request->baseline->store, request->outline->store, FILTER_ALL);
    struct json_table table = json_table(&request->body, MOST_ROWS);
    diff_add_json(&request->body, &diff);
    diff_write_table(&diff, true, SIZE_MAX, &table.sink);
    diff_free(&diff);
}
