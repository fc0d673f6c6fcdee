/* Samples: those that name an entry of "stackFrames", which may come after them, those with their
 * stack inline, and V8's profiles. */

#include "import/chrome/state.h"
#include "model/flame_chart.h"

/* V8 gives each sample's time as a difference from the one before. */
struct profile {
    struct chrome_line *line;
    int64_t ts;
};

/* The frame's number + 1. `profile` keeps the ids of different ones apart. */
static uint32_t frame_number(struct chrome *chrome, uint64_t profile, const char *id)
{
    chrome->key.count = 0;
    buffer_add(&chrome->key, &profile, sizeof profile);
    buffer_add_text(&chrome->key, id);
    uint32_t index = interner_add(&chrome->frame_keys, chrome->key.items, chrome->key.count, NULL);
    vec_extend(&chrome->frames, index + 1);
    return index + 1;
}

static uint32_t frame_named(struct chrome *chrome, uint64_t profile, const struct json_value *id)
{
    return id ? frame_number(chrome, profile, json_text(id, &chrome->text)) : 0;
}

static void keep_text(struct chrome *chrome, char **kept, const struct json_value *value)
{
    const char *text = json_text(value, &chrome->text);
    replace_string(kept, *text ? text : NULL);
}

void chrome_take_stack_frame(struct chrome *chrome, const char *id, const struct json_value *given)
{
    uint32_t parent = frame_named(chrome, 0, json_member(given, "parent"));
    uint32_t number = frame_number(chrome, 0, id);
    struct chrome_frame *frame = &chrome->frames.items[number - 1];
    frame->parent = parent;
    frame->line = (uint32_t)json_integer(json_member(given, "line"), 0);
    keep_text(chrome, &frame->function, json_member(given, "name"));
    keep_text(chrome, &frame->module, json_member(given, "category"));
    keep_text(chrome, &frame->file, json_member(given, "file"));
    keep_text(chrome, &frame->language, json_member(given, "language"));
    frame->address = (uint64_t)json_integer(json_member(given, "address"), 0);
}

static void take_v8_node(struct chrome *chrome, uint64_t profile, const struct json_value *node)
{
    const struct json_value *call = json_member(node, "callFrame");
    uint32_t parent = frame_named(chrome, profile, json_member(node, "parent"));
    uint32_t number = frame_named(chrome, profile, json_member(node, "id"));
    if (!number)
        return;
    json_each(id, json_member(node, "children"))
    {
        uint32_t child = frame_named(chrome, profile, id);
        chrome->frames.items[child - 1].parent = number;
    }
    struct chrome_frame *frame = &chrome->frames.items[number - 1];
    frame->parent = parent ? parent : frame->parent;
    frame->line = (uint32_t)wrapping_add(json_integer(json_member(call, "lineNumber"), -1), 1);
    keep_text(chrome, &frame->function, json_member(call, "functionName"));
    keep_text(chrome, &frame->file, json_member(call, "url"));
    if (!frame->function)
        frame->function = xstrdup("(anonymous)");
}

/* As a row: `peer` is its frame's number + 1, unless `stack` is known already. */
static void add_sample(struct chrome *chrome, uint32_t track, struct row sample)
{
    sample.id = chrome->samples.count;
    struct arg thread = {1, ARG_INT, track};
    sample.arg_count = 1;
    sorter_add(&chrome->samples, &sample, &thread);
}

static void take_v8_chunk(struct chrome *chrome, const struct chrome_event *event,
                          const struct json_value *data)
{
    uint64_t key = chrome_id_hash(event, false);
    struct profile *profile = map_get(&chrome->profiles, key);
    if (!profile) {
        profile = xmemdup(&(struct profile){event->line, event->ts}, sizeof *profile);
        map_put(&chrome->profiles, key, profile);
    }
    json_scaled(json_member(data, "startTime"), 3, &profile->ts);
    const struct json_value *body = json_member(data, "cpuProfile");
    const struct json_value *deltas = json_member(data, "timeDeltas");
    json_each(node, json_member(body, "nodes")) take_v8_node(chrome, key, node);

    uint32_t label = model_label(chrome->model, (struct label){"samples", "cpu"});
    size_t index = 0;
    json_each(id, json_member(body, "samples"))
    {
        int64_t delta = 0;
        if (deltas && ++index < deltas->extent)
            json_scaled(&deltas[index], 3, &delta);
        profile->ts = wrapping_add(profile->ts, delta);
        if (import_check_times(chrome->importer, &(struct event){.ts = profile->ts}))
            add_sample(chrome, chrome_thread_track(chrome, profile->line),
                       (struct row){profile->ts, .peer = frame_named(chrome, key, id), .number = 1,
                                    .label = label});
    }
}

void chrome_take_sample(struct chrome *chrome, const struct chrome_event *event)
{
    const struct json_value *data = json_member(event->args, "data");
    if (json_member(data, "cpuProfile") || json_member(data, "startTime") ||
        json_equals(event->name, "ProfileChunk")) {
        take_v8_chunk(chrome, event, data);
        return;
    }
    struct row sample = {event->ts, .peer = frame_named(chrome, 0, json_member(event->whole, "sf")),
                         .number = 1};
    const struct json_value *weight =
        json_member(chrome->is_ours ? event->args : event->whole, "weight");
    double number;
    if (json_real(weight, &number))
        sample.number = number;
    json_each(frame, json_member(event->whole, "stack")) sample.stack =
        model_stack(chrome->model, sample.stack,
                    &(struct location){.function = json_text(frame, &chrome->text)});

    struct label label = {"samples", "cpu"};
    if (chrome->is_ours) {
        label = (struct label){json_text(json_member(event->args, "unit"), &chrome->text),
                               json_text(event->name, &chrome->name)};
        sample.flags = json_member(event->args, "untimed") ? ROW_UNTIMED : 0;
    }
    bool is_python = strcmp(label.source, "python") == 0;
    sample.label = model_label(chrome->model, label);
    uint32_t track = chrome_thread_track(chrome, event->line);
    if (is_python && !event->line->python_samples)
        event->line->python_samples = flame_chart_add_rows(chrome->model, track, "Python");
    add_sample(chrome, is_python ? event->line->python_samples : track, sample);
}

/* Adds the frames above it first. A loop among parents is cut where it is found. */
static uint32_t stack_of_frame(struct chrome *chrome, uint32_t number)
{
    const uint32_t on_the_way = UINT32_MAX;
    struct chrome_frame *frames = chrome->frames.items;
    VEC(uint32_t) path = {0};
    for (; number && !frames[number - 1].stack; number = frames[number - 1].parent) {
        frames[number - 1].stack = on_the_way;
        *vec_push(&path) = number;
    }
    uint32_t stack =
        number && frames[number - 1].stack != on_the_way ? frames[number - 1].stack : 0;
    while (path.count) {
        struct chrome_frame *frame = &frames[path.items[--path.count] - 1];
        struct location location = {frame->function ? frame->function : "[unknown]",
                                    frame->module,
                                    frame->file,
                                    frame->language,
                                    frame->address,
                                    frame->line};
        stack = frame->stack = model_stack(chrome->model, stack, &location);
    }
    vec_free(&path);
    return stack;
}

void chrome_store_samples(struct chrome *chrome)
{
    const struct arg *thread;
    for (const struct row *row; (row = sorter_next(&chrome->samples, &thread));) {
        struct event sample = {.track = (uint32_t)thread->value,
                               .label = row->label,
                               .flags = row->flags,
                               .ts = row->ts};
        sample.stack = row->stack ? row->stack : stack_of_frame(chrome, (uint32_t)row->peer);
        model_sample(chrome->model, &sample, row->number);
    }
    import_free_sorter(chrome->importer, &chrome->samples);
}

void chrome_samples_free(struct chrome *chrome)
{
    vec_each (frame, &chrome->frames) {
        free(frame->function);
        free(frame->module);
        free(frame->file);
        free(frame->language);
    }
    vec_free(&chrome->frames);
    interner_free(&chrome->frame_keys);
    map_free(&chrome->profiles, free);
    sorter_free(&chrome->samples);
}
