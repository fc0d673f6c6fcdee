#include "server/routes.h"

#include "base/hash.h"
#include "base/text.h"

enum { LONGEST_LABEL = 200 };

static const struct api_route routes[] = {
    {"outline", answer_outline},
    {"filtered-outline", answer_outline, .may_scan = true},
    {"tiles", answer_tiles},
    {"event", answer_event},
    {"dependencies", answer_dependencies, .may_scan = true},
    {"ncu", answer_ncu, .may_scan = true},
    {"sim", answer_sim, .may_scan = true},
    {"events", answer_events, .may_scan = true},
    {"stats", answer_stats, .may_scan = true},
    {"console", answer_console, .may_scan = true},
    {"sql", answer_sql, .may_scan = true},
    {"counters", answer_counters, .may_scan = true},
    {"frames", answer_frames, .may_scan = true},
    {"ranks", answer_ranks, .may_scan = true},
    {"hot-spots", answer_hot_spots, .may_scan = true},
    {"pipeline", answer_pipeline, .may_scan = true},
    {"functions", answer_functions, .may_scan = true},
    {"analysis", answer_analysis, .may_scan = true},
    {"critical-path", answer_critical_path, .may_scan = true},
    {"diff", answer_diff, .may_scan = true},
};

const struct api_route *route_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(routes[i].name, name) == 0)
            return &routes[i];
    return NULL;
}

void route_run(route_function *answer, struct request *request)
{
    json_open(&request->body, NULL, '{');
    answer(request);
    if (request->outline->store->damage_reported.count)
        json_add_bool(&request->body, "damaged", true);
    json_close(&request->body, '}');
}

/* "step 7" has the colour of "step 8". */
void json_add_name(struct buffer *out, const char *name, unsigned kind, uint32_t color)
{
    struct buffer text = {0};
    text_add_clipped(&text, name, LONGEST_LABEL);
    json_add_text(out, "name", buffer_text(&text));
    text.count = 0;
    range_name_add_short(&text, name);
    json_add_int(out, "hash", (int64_t)(hash_bytes(0, text.items, text.count) & UINT16_MAX));
    json_add_int(out, "color", color);
    json_add_text(out, "kind", event_kind_name(kind));
    vec_free(&text);
}

void json_add_look(struct buffer *out, const struct outline *outline, uint32_t label_id,
                   unsigned kind, uint32_t color)
{
    struct label label = store_label(outline->store, label_id);
    const char *name =
        kind == KIND_KERNEL ? kernel_names_get(&outline->kernels, label.name) : label.name;
    json_add_name(out, name, kind, label.color ? label.color : color);
}
