#include "base/progress.h"
#include "import/chrome/state.h"
#include "import/number.h"
#include "model/communication.h"

struct chrome *chrome_create(struct json_parser *parser)
{
    struct chrome *chrome = NEW(struct chrome);
    chrome->parser = parser;
    chrome->importer = parser->importer;
    chrome->model = parser->importer->model;
    chrome->device_source = "cuda";
    chrome->rank = NO_VALUE;
    chrome->latest_ts = INT64_MIN;
    return chrome;
}

void chrome_free(struct chrome *chrome)
{
    chrome_lines_free(chrome);
    chrome_samples_free(chrome);
    sorter_free(&chrome->halves);
    sorter_free(&chrome->flows);
    map_free(&chrome->device_names, free);
    struct buffer *buffers[] = {&chrome->text,   &chrome->name, &chrome->source,
                                &chrome->domain, &chrome->key,  &chrome->category};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        vec_free(buffers[i]);
    free(chrome);
}

struct event_fields {
    const struct json_value *phase, *pid, *tid, *ts, *dur;
};

static void sort_fields(struct chrome_event *event, struct event_fields *fields)
{
    json_each(member, event->whole)
    {
#define FIELD(key, slot) \
    if (json_has_key(member, key)) { \
        (slot) = member; \
        continue; \
    }
        FIELD("ph", fields->phase)
        FIELD("ts", fields->ts)
        FIELD("id", event->id)
        FIELD("pid", fields->pid)
        FIELD("tid", fields->tid)
        FIELD("cat", event->category)
        FIELD("dur", fields->dur)
        FIELD("name", event->name)
        FIELD("args", event->args)
        FIELD("bind_id", event->bind_id)
    }
}

static bool read_time(struct chrome *chrome, const struct json_value *value, int64_t *ns)
{
    bool is_time = value && json_scaled(value, MICROSECONDS, ns) && *ns > -IMPORT_TIME_LIMIT &&
                   *ns < IMPORT_TIME_LIMIT;
    chrome->numbers_as_strings += is_time && value->type == JSON_STRING;
    return is_time;
}

/* A trace whose first time is beyond what nanoseconds can hold is counted from that time. */
static bool read_far_time(struct chrome *chrome, const struct json_value *value, int64_t *ns)
{
    static const struct repair far = {
        SEVERITY_WARNING, "time_rebased",
        "times are over 146 years, if they are microseconds as the format says, and were moved"};
    if (!value || (value->type != JSON_NUMBER && value->type != JSON_STRING) ||
        (!chrome->far_base_us && chrome->latest_ts != INT64_MIN))
        return false;
    const char *end = value->text + value->size, *point = memchr(value->text, '.', value->size);
    point = point ? point : end;
    int64_t us, fraction = 0;
    if (!number_scaled(view_of(value->text, (size_t)(point - value->text)), 0, &us) ||
        us < IMPORT_TIME_LIMIT / 1000 ||
        (point < end &&
         (!number_scaled(view_of(point, (size_t)(end - point)), MICROSECONDS, &fraction) ||
          fraction > 1000)))
        return false;
    if (!chrome->far_base_us)
        model_set_meta(chrome->model, "origin_us", "%lld", (long long)(chrome->far_base_us = us));
    if (llabs(us - chrome->far_base_us) >= IMPORT_TIME_LIMIT / 1000)
        return false;
    *ns = (us - chrome->far_base_us) * 1000 + fraction;
    import_count(chrome->importer, &far, 1);
    return true;
}

static void take_timed(struct chrome *chrome, struct chrome_event *event,
                       const struct json_value *dur)
{
    switch (event->phase) {
    case 'X':
        /* A slice that was still open when the trace was written has no duration. */
        if (!read_time(chrome, dur, &event->dur) || json_equals(dur, "-1")) {
            event->phase = 'U';
            chrome_take_half(chrome, event);
            break;
        }
        chrome_take_complete(chrome, event);
        break;
    case 'B':
    case 'E':
    case 'b':
    case 'e':
    case 'S':
    case 'F':
        chrome_take_half(chrome, event);
        break;
    case 's':
    case 't':
    case 'f':
        chrome_take_flow(chrome, event);
        break;
    case 'C':
        chrome_take_counter(chrome, event);
        break;
    case 'P':
        chrome_take_sample(chrome, event);
        break;
    default: /* instants, marks, async steps, objects, memory dumps, contexts and clock syncs */
        chrome_take_instant(chrome, event);
    }
    chrome->latest_ts = MAX(chrome->latest_ts, event->ts + MAX(event->dur, 0));
}

/* `phase` stands for the event's own, if it has none. False if it is no event at all. */
static bool take_event(struct chrome *chrome, const struct json_value *value, char phase)
{
    struct chrome_event event = {.phase = phase, .whole = value};
    struct event_fields fields = {0};
    if (value->type == JSON_OBJECT)
        sort_fields(&event, &fields);
    if (fields.phase && fields.phase->size)
        event.phase = *fields.phase->text;
    bool is_usable =
        event.phase == 'M' || (event.phase && (read_time(chrome, fields.ts, &event.ts) ||
                                               read_far_time(chrome, fields.ts, &event.ts)));
    if (!is_usable) {
        /* Many writers end their array with {}, to spare themselves the last comma. */
        import_count(chrome->importer, &repair_unusable_event,
                     value->type != JSON_OBJECT || value->extent > 1);
        return event.phase;
    }
    event.line = chrome_line_of(chrome, fields.pid, fields.tid);
    if (event.phase == 'M')
        chrome_take_metadata(chrome, &event);
    else
        take_timed(chrome, &event, fields.dur);
    return true;
}

bool chrome_read_event(struct chrome *chrome)
{
    const struct json_value *value = json_read(chrome->parser);
    return value && take_event(chrome, value, 0);
}

static bool read_array(struct chrome *chrome, char phase)
{
    bool has_events = false, has_others = false;
    if (!json_enter(chrome->parser, '[')) {
        json_skip(chrome->parser);
        return false;
    }
    while (json_next(chrome->parser)) {
        const struct json_value *value = json_read(chrome->parser);
        if (value)
            *(take_event(chrome, value, phase) ? &has_events : &has_others) |= value->size > 2;
    }
    return has_events || !has_others;
}

bool chrome_read_events(struct chrome *chrome)
{
    return read_array(chrome, 0);
}

static void read_stack_frames(struct chrome *chrome)
{
    struct json_parser *parser = chrome->parser;
    if (!json_enter(parser, '{')) {
        json_skip(parser);
        return;
    }
    while (json_next(parser))
        chrome_take_stack_frame(chrome, buffer_text(&parser->key), json_read(parser));
}

static void take_devices(struct chrome *chrome, const struct json_value *devices)
{
    chrome->is_pytorch = true;
    json_each(device, devices)
    {
        const char *name = json_text(json_member(device, "name"), &chrome->text);
        if (strncmp(name, "AMD", 3) == 0)
            chrome->device_source = "hip";
        if (*name)
            free(map_put(&chrome->device_names,
                         (uint64_t)json_integer(json_member(device, "id"), 0), xstrdup(name)));
    }
}

static void take_rank(struct chrome *chrome, const struct json_value *info)
{
    int64_t size = json_integer(json_member(info, "world_size"), 0);
    chrome->rank = json_integer(json_member(info, "rank"), NO_VALUE);
    if (size > 0)
        model_set_meta(chrome->model, META_WORLD_SIZE, "%lld", (long long)size);
}

static void take_other_data(struct chrome *chrome, const struct json_value *data)
{
    chrome->is_ours = json_equals(json_member(data, "exporter"), "tutti");
    if (!chrome->is_ours)
        return;
    chrome->importer->origin = json_integer(json_member(data, "origin"), 0);
    chrome->importer->keeps_origin = true;
    json_each(entry, data)
    {
        const char *key = json_key_text(entry, &chrome->key);
        if (strcmp(key, "command") == 0 || strcmp(key, "host") == 0 ||
            strncmp(key, "priority.", strlen("priority.")) == 0)
            model_set_meta(chrome->model, key, "%s", json_text(entry, &chrome->text));
    }
}

bool chrome_read_member(struct chrome *chrome)
{
    struct json_parser *parser = chrome->parser;
    if (json_at_key(parser, "traceEvents")) {
        read_array(chrome, 0);
        return true;
    }
    if (json_at_key(parser, "samples"))
        return read_array(chrome, 'P') && chrome->samples.count;

    if (json_at_key(parser, "stackFrames"))
        read_stack_frames(chrome);
    else if (json_at_key(parser, "deviceProperties"))
        take_devices(chrome, json_read(parser));
    else if (json_at_key(parser, "otherData"))
        take_other_data(chrome, json_read(parser));
    else if (json_at_key(parser, "distributedInfo"))
        take_rank(chrome, json_read(parser));
    else if (json_at_key(parser, "baseTimeNanoseconds"))
        chrome->importer->origin = json_integer(json_read(parser), 0);
    else if (json_at_key(parser, "host_name"))
        model_set_meta(chrome->model, "host", "%s", json_text(json_read(parser), &chrome->text));
    else
        json_skip(parser);
    return false;
}

/* These may be stated after the events. */
static void apply_rank_and_host(struct chrome *chrome)
{
    struct catalog *catalog = &chrome->model->store->catalog;
    const char *host = catalog_meta(catalog, "host");
    if (chrome->rank != NO_VALUE)
        model_set_meta(chrome->model, "rank", "%lld", (long long)chrome->rank);
    for (size_t id = 1; (host || chrome->rank != NO_VALUE) && id < catalog->tracks.count; id++) {
        struct track track = catalog->tracks.items[id];
        track.rank = chrome->rank;
        track.host = host;
        model_put_track(chrome->model, track);
    }
}

void chrome_finish(struct chrome *chrome)
{
    progress_start("Sorting");
    chrome_pair_halves(chrome);
    chrome_store_samples(chrome);
    chrome_name_devices(chrome);
    apply_rank_and_host(chrome);
    chrome_bind_flows(chrome);
    import_count(chrome->importer, &repair_number_as_string, chrome->numbers_as_strings);
}
