#include "export/chrome_json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "export/timeline.h"

enum { DEPTH_LIMIT = 250 }; /* viewers drop slices that nest much deeper */

struct exporter {
    struct timeline_visitor visitor;
    struct store *store;
    struct output *output;
    struct buffer *out;
    int64_t time_added;
    bool has_events;
};

/* Microseconds with three decimals, and no trip through a double. */
static void add_time(struct buffer *out, const char *key, int64_t ns)
{
    int fraction = abs((int)(ns % 1000));
    char decimals[] = {'.', (char)('0' + fraction / 100), (char)('0' + fraction / 10 % 10),
                       (char)('0' + fraction % 10)};
    buffer_add_text(out, key);
    if (ns < 0)
        buffer_add_char(out, '-');
    buffer_add_decimal(out, llabs(ns / 1000));
    buffer_add(out, decimals, sizeof decimals);
}

static void begin_event(struct exporter *exporter, char phase, const char *name, int64_t pid,
                        int64_t tid)
{
    struct buffer *out = exporter->out;
    buffer_add_text(out, exporter->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    exporter->has_events = true;
    buffer_add_char(out, phase);
    buffer_add_text(out, "\",\"name\":");
    text_add_json(out, name);
    buffer_add_text(out, ",\"pid\":");
    buffer_add_decimal(out, pid);
    buffer_add_text(out, ",\"tid\":");
    buffer_add_decimal(out, tid);
}

static void begin_name(struct exporter *exporter, const char *what, int64_t pid, int64_t tid,
                       const char *name)
{
    begin_event(exporter, 'M', what, pid, tid);
    buffer_add_text(exporter->out, ",\"args\":{\"name\":");
    text_add_json(exporter->out, name);
}

static void write_process(struct timeline_visitor *visitor, int64_t pid, const char *name)
{
    struct exporter *exporter = (struct exporter *)visitor;
    begin_name(exporter, "process_name", pid, 0, name);
    buffer_add_text(exporter->out, "}}");
}

static void write_line(struct timeline_visitor *visitor, const struct timeline_line *line,
                       const char *name)
{
    struct exporter *exporter = (struct exporter *)visitor;
    begin_name(exporter, "thread_name", line->pid, line->tid, name);
    if (line->first_tid != line->tid)
        buffer_format(exporter->out, ",\"continues\":%" PRId64, line->first_tid);
    buffer_add_text(exporter->out, "}}");
}

static void add_arg_key(struct buffer *out, const char *key)
{
    buffer_add_char(out, ',');
    text_add_json(out, key);
    buffer_add_char(out, ':');
}

static void add_args(struct exporter *exporter, const struct timeline_event *event)
{
    struct buffer *out = exporter->out;
    const struct track *track = event->track;
    buffer_add_text(out, ",\"args\":{\"source\":");
    text_add_json(out, store_label(exporter->store, event->row->label).source);
    if (track->stream != NO_VALUE && (track->flags & TRACK_ROLLS_UP))
        buffer_format(out, ",\"device\":%" PRId64 ",\"context\":%" PRId64 ",\"stream\":%" PRId64,
                      track->device, track->context, track->stream);
    struct named_arg arg;
    for (size_t i = 0; event_arg(exporter->store, event->row, event->args, i, &arg); i++) {
        add_arg_key(out, arg.key);
        if (arg.type == ARG_TEXT)
            text_add_json(out, arg.text ? arg.text : "");
        else if (arg.type == ARG_REAL)
            output_json_real(out, bits_double(arg.value));
        else if (arg.type == ARG_UINT)
            buffer_format(out, "%" PRIu64, (uint64_t)arg.value);
        else
            buffer_add_decimal(out, arg.value);
    }
    static const struct {
        unsigned flag;
        const char *key;
    } flags[] = {
        {ROW_UNFINISHED, "unfinished"}, {ROW_CLIPPED, "clipped"}, {ROW_DETACHED, "detached"}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (event->row->flags & flags[i].flag) {
            add_arg_key(out, flags[i].key);
            buffer_add_text(out, "true");
        }
    buffer_add_char(out, '}');
}

/* A flow binds to the slice around its time, so one at a span's very end moves just inside.
 * `slice_dur` tells that slice from others once a thread's lines are joined again. */
static void write_flows(struct exporter *exporter, const struct timeline_event *event)
{
    struct link_walk walk;
    link_walk_start(&walk, exporter->store, event->row->id);
    const struct row *link;
    bool is_cause;
    for (uint64_t id; link_walk_next(&walk, &link, &is_cause, &id);) {
        const char *kind = link_kind_name(link->kind);
        int64_t last_inside = wrapping_sub(row_end(event->row), is_cause || event->row->dur > 0);
        begin_event(exporter, is_cause ? 's' : 'f', kind, event->line->pid, event->line->tid);
        add_time(
            exporter->out, ",\"ts\":",
            wrapping_add(MAX(MIN(link->ts, last_inside), event->row->ts), exporter->time_added));
        add_time(exporter->out, ",\"slice_dur\":", event->row->dur);
        buffer_format(exporter->out, ",\"cat\":\"%s\",\"id\":%" PRIu64 "%s}", kind, id,
                      is_cause ? "" : ",\"bp\":\"e\"");
    }
}

static void write_slice(struct exporter *exporter, const struct timeline_event *event)
{
    struct buffer *out = exporter->out;
    const struct row *row = event->row;
    bool is_span = event->shape == SHAPE_SPAN;
    begin_event(exporter, is_span ? 'X' : 'i', store_label(exporter->store, row->label).name,
                event->line->pid, event->line->tid);
    buffer_add_text(out, ",\"cat\":\"");
    buffer_add_text(out, event_kind_name(row->kind));
    add_time(out, "\",\"ts\":", wrapping_add(row->ts, exporter->time_added));
    if (is_span)
        add_time(out, ",\"dur\":", row->dur);
    else
        buffer_add_text(out, ",\"s\":\"t\"");
    add_args(exporter, event);
    buffer_add_char(out, '}');
    write_flows(exporter, event);
}

static void write_counter(struct exporter *exporter, const struct timeline_event *event)
{
    if (!isfinite(event->row->number))
        return;
    begin_event(exporter, 'C', event->track->name, event->pid, 0);
    add_time(exporter->out, ",\"ts\":", wrapping_add(event->row->ts, exporter->time_added));
    buffer_add_text(exporter->out, ",\"args\":{");
    text_add_json(exporter->out, event->track->unit ? event->track->unit : "value");
    buffer_add_char(exporter->out, ':');
    output_json_real(exporter->out, event->row->number);
    buffer_add_text(exporter->out, "}}");
}

static void write_sample(struct exporter *exporter, const struct timeline_event *event)
{
    const struct row *row = event->row;
    begin_event(exporter, 'P', store_label(exporter->store, row->label).source, event->line->pid,
                event->line->tid);
    add_time(exporter->out, ",\"ts\":", wrapping_add(row->ts, exporter->time_added));
    if (row->stack)
        buffer_format(exporter->out, ",\"sf\":%u", row->stack);
    buffer_add_text(exporter->out, ",\"args\":{\"weight\":");
    output_json_real(exporter->out, row->number);
    buffer_add_text(exporter->out, ",\"unit\":");
    text_add_json(exporter->out, store_label(exporter->store, row->label).name);
    buffer_add_text(exporter->out, row->flags & ROW_UNTIMED ? ",\"untimed\":true}}" : "}}");
}

static bool write_event(struct timeline_visitor *visitor, const struct timeline_event *event)
{
    struct exporter *exporter = (struct exporter *)visitor;
    if (event->shape == SHAPE_COUNTER)
        write_counter(exporter, event);
    else if (event->shape == SHAPE_SAMPLE)
        write_sample(exporter, event);
    else
        write_slice(exporter, event);
    return output_step(exporter->output);
}

static void add_place(struct exporter *exporter, const struct frame *frame)
{
    const char *file = store_string(exporter->store, frame->file);
    const char *language = store_string(exporter->store, frame->language);
    if (!file)
        return;
    buffer_add_text(exporter->out, ",\"file\":");
    text_add_json(exporter->out, file);
    buffer_add_text(exporter->out, ",\"language\":");
    text_add_json(exporter->out, language ? language : "");
    buffer_format(exporter->out, ",\"line\":%u,\"address\":%" PRId64, frame->line,
                  (int64_t)frame->address);
}

static void write_stack_frames(struct exporter *exporter)
{
    struct buffer *out = exporter->out;
    struct store *store = exporter->store;
    bool has_frames = false;
    struct frame frame;
    for (uint32_t id = 0; store_next_frame(store, &id, &frame) && output_step(exporter->output);) {
        const char *function = store_string(store, frame.function);
        const char *module = store_string(store, frame.module);
        buffer_format(out, "%s\n\"%u\":{\"name\":", has_frames ? "," : ",\n\"stackFrames\":{", id);
        has_frames = true;
        text_add_json(out, function ? function : "");
        buffer_add_text(out, ",\"category\":");
        text_add_json(out, module ? module : "");
        add_place(exporter, &frame);
        if (frame.parent)
            buffer_format(out, ",\"parent\":\"%u\"", frame.parent);
        buffer_add_char(out, '}');
    }
    if (has_frames)
        buffer_add_char(out, '}');
}

void export_chrome_json(struct store *store, struct output *output)
{
    struct exporter exporter = {
        {write_process, write_line, write_event, .depth_limit = DEPTH_LIMIT},
        store,
        output,
        &output->pending,
        timeline_time_to_add(store)};
    struct buffer *out = exporter.out;
    buffer_add_text(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"exporter\":\"tutti\"");
    const char *origin = catalog_meta(&store->catalog, "origin");
    buffer_format(out, ",\"origin\":\"%" PRId64 "\"",
                  wrapping_sub(origin ? strtoll(origin, NULL, 10) : 0, exporter.time_added));
    vec_each (entry, &store->catalog.meta) {
        if (strcmp(entry->key, "origin") == 0)
            continue;
        buffer_add_char(out, ',');
        text_add_json(out, entry->key);
        buffer_add_char(out, ':');
        text_add_json(out, entry->value);
    }
    buffer_add_text(out, "},\n\"traceEvents\":[");
    timeline_walk(store, &exporter.visitor);
    buffer_add_text(out, "\n]");
    write_stack_frames(&exporter);
    buffer_add_text(out, "}\n");
}
