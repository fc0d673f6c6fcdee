/* The questions about one report. Each adds members to the JSON object of its reply.
 * docs/viewer.md lists their parameters. */
#pragma once

#include "analysis/timeline/event.h"
#include "export/json_writer.h"
#include "server/request.h"

typedef void route_function(struct request *request);

struct api_route {
    const char *name;
    route_function *answer;
    bool may_scan; /* its time can grow with the report, so it runs as a scan */
};

/* NULL if there is none. */
const struct api_route *route_named(const char *name);
void route_run(route_function *answer, struct request *request);

route_function answer_outline, answer_tiles, answer_event, answer_dependencies, answer_ncu,
    answer_sim, answer_events, answer_stats, answer_console, answer_sql, answer_counters,
    answer_frames, answer_pipeline, answer_functions, answer_analysis, answer_critical_path,
    answer_diff, answer_ranks, answer_hot_spots;

/* Adds an event's name, a number to choose its colour by, its own colour or 0, and its kind. */
void json_add_look(struct buffer *out, const struct outline *outline, uint32_t label, unsigned kind,
                   uint32_t color);
void json_add_name(struct buffer *out, const char *name, unsigned kind, uint32_t color);
