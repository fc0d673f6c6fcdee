#include "export/perfetto.h"

#include "export/perfetto_names.h"
#include "export/protobuf.h"
#include "export/timeline.h"

enum {
    DEPTH_LIMIT = 250, /* Perfetto v47 loses slices from depth 255, later versions from 512 */
    SPARE_IDS = 1 << 30, /* for pids and tids that it cannot take */
};

enum uuid_space { UUID_PROCESS = 1, UUID_LINE, UUID_COUNTER };

/* The flows that go on the ends of a line's open slices. Those of each slice follow a 0. */
struct line_flows {
    VEC(uint64_t) ids;
};

struct exporter {
    struct timeline_visitor visitor;
    struct store *store;
    struct output *output;
    struct buffer body; /* of the packet that is being put together */
    struct perfetto_names names;
    struct interner pids;
    VEC(struct line_flows) flows; /* by line */
    uint32_t last_counter;
    bool has_packets;
    struct perfetto_changes changes;
};

static uint64_t uuid_of(enum uuid_space space, uint64_t number)
{
    return number << 2 | space;
}

static uint32_t process_number(struct exporter *exporter, int64_t pid)
{
    return interner_add(&exporter->pids, &pid, sizeof pid, NULL);
}

/* Perfetto's have 31 bits, and 0 is the idle task's. */
static uint64_t usable_id(int64_t id, uint32_t number)
{
    return id > 0 && id < SPARE_IDS ? (uint64_t)id : SPARE_IDS + number;
}

static uint64_t usable_pid(struct exporter *exporter, int64_t pid)
{
    return usable_id(pid, process_number(exporter, pid));
}

static uint64_t usable_tid(const struct timeline_line *line)
{
    return usable_id(line->tid, TRACK_LIMIT + line->number);
}

static bool is_thread(const struct timeline_line *line)
{
    return line->tid == line->track->tid;
}

/* Sends the body as that field, with the names that it brings in. `ts` may be NULL. */
static void send_packet(struct exporter *exporter, unsigned field, const int64_t *ts)
{
    struct buffer *out = &exporter->output->pending, *names = &exporter->names.unsent;
    size_t packet = proto_open(out, TRACE_PACKET);
    if (ts)
        proto_varint(out, PACKET_TIMESTAMP, wrapping_add(*ts, exporter->changes.time_added));
    proto_varint(out, PACKET_SEQUENCE, 1);
    proto_varint(out, PACKET_SEQUENCE_FLAGS,
                 exporter->has_packets ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED);
    if (names->count)
        proto_bytes(out, PACKET_INTERNED_DATA, buffer_view(names));
    proto_bytes(out, field, buffer_view(&exporter->body));
    proto_close(out, packet);
    names->count = exporter->body.count = 0;
    exporter->has_packets = true;
}

static void write_process(struct timeline_visitor *visitor, int64_t pid, const char *name)
{
    struct exporter *exporter = (struct exporter *)visitor;
    struct buffer *body = &exporter->body;
    proto_varint(body, DESCRIPTOR_UUID, uuid_of(UUID_PROCESS, process_number(exporter, pid)));
    size_t process = proto_open(body, DESCRIPTOR_PROCESS);
    proto_varint(body, PROCESS_PID, usable_pid(exporter, pid));
    proto_text(body, PROCESS_NAME, name);
    proto_close(body, process);
    send_packet(exporter, PACKET_TRACK_DESCRIPTOR, NULL);
}

static void describe_track(struct exporter *exporter, int64_t pid, const char *name)
{
    proto_varint(&exporter->body, DESCRIPTOR_PARENT,
                 uuid_of(UUID_PROCESS, process_number(exporter, pid)));
    proto_text(&exporter->body, DESCRIPTOR_NAME, name);
}

static void write_line(struct timeline_visitor *visitor, const struct timeline_line *line,
                       const char *name)
{
    struct exporter *exporter = (struct exporter *)visitor;
    struct buffer *body = &exporter->body;
    vec_extend(&exporter->flows, line->number + 1);
    proto_varint(body, DESCRIPTOR_UUID, uuid_of(UUID_LINE, line->number));
    if (is_thread(line)) {
        size_t thread = proto_open(body, DESCRIPTOR_THREAD);
        proto_varint(body, THREAD_PID, usable_pid(exporter, line->pid));
        proto_varint(body, THREAD_TID, usable_tid(line));
        proto_text(body, THREAD_NAME, name);
        proto_close(body, thread);
    } else {
        describe_track(exporter, line->pid, name);
    }
    send_packet(exporter, PACKET_TRACK_DESCRIPTOR, NULL);
}

static void begin_event(struct exporter *exporter, enum track_event_type type, uint64_t track)
{
    proto_varint(&exporter->body, EVENT_TYPE, type);
    proto_varint(&exporter->body, EVENT_TRACK, track);
}

/* `stored` is NULL for what comes from the label, and so has no ids to be interned by. */
static void add_arg(struct exporter *exporter, const struct named_arg *arg,
                    const struct arg *stored)
{
    struct buffer *body = &exporter->body;
    size_t annotation = proto_open(body, EVENT_ANNOTATION);
    if (stored)
        proto_varint(body, ANNOTATION_NAME_IID,
                     perfetto_intern_text(&exporter->names, INTERNED_ANNOTATION_NAME, stored->key,
                                          arg->key));
    else
        proto_text(body, ANNOTATION_NAME, arg->key);

    if (arg->type == ARG_REAL)
        proto_fixed64(body, ANNOTATION_DOUBLE, arg->value);
    else if (arg->type != ARG_TEXT)
        proto_varint(body, arg->type == ARG_UINT ? ANNOTATION_UINT : ANNOTATION_INT, arg->value);
    else if (stored)
        proto_varint(body, ANNOTATION_STRING_IID,
                     perfetto_intern_text(&exporter->names, INTERNED_ANNOTATION_STRING,
                                          (uint32_t)stored->value, arg->text));
    else
        proto_text(body, ANNOTATION_STRING, arg->text);
    proto_close(body, annotation);
}

static void add_flag(struct buffer *body, const char *key)
{
    size_t annotation = proto_open(body, EVENT_ANNOTATION);
    proto_text(body, ANNOTATION_NAME, key);
    proto_varint(body, ANNOTATION_BOOL, true);
    proto_close(body, annotation);
}

static void add_args(struct exporter *exporter, const struct timeline_event *event)
{
    const struct row *row = event->row;
    struct named_arg arg;
    for (size_t i = 0; event_arg(exporter->store, row, event->args, i, &arg); i++)
        add_arg(exporter, &arg, i < row->arg_count ? &event->args[i] : NULL);
    if (row->flags & ROW_UNFINISHED)
        add_flag(&exporter->body, "unfinished");
    if (row->flags & ROW_CLIPPED)
        add_flag(&exporter->body, "clipped");
}

/* A flow leads from the earlier of its two mentions to the later. So an effect that began before
 * its cause, such as a wait, mentions it at its end. */
static void add_flows(struct exporter *exporter, const struct timeline_event *event)
{
    struct line_flows *at_end = &exporter->flows.items[event->line->number];
    bool is_span = event->shape == SHAPE_SPAN, is_cause;
    if (is_span)
        *vec_push(&at_end->ids) = 0;
    struct link_walk walk;
    link_walk_start(&walk, exporter->store, event->row->id);
    const struct row *link;
    for (uint64_t id; link_walk_next(&walk, &link, &is_cause, &id);)
        if (is_span && !is_cause && link->peer_ts >= event->row->ts)
            *vec_push(&at_end->ids) = id + 1;
        else
            proto_fixed64(&exporter->body, EVENT_FLOW, id + 1);
}

static void write_slice(struct exporter *exporter, const struct timeline_event *event)
{
    const struct row *row = event->row;
    struct perfetto_names *names = &exporter->names;
    begin_event(exporter, event->shape == SHAPE_SPAN ? TYPE_BEGIN : TYPE_INSTANT,
                uuid_of(UUID_LINE, event->line->number));
    proto_varint(
        &exporter->body, EVENT_CATEGORY_IID,
        perfetto_intern_text(names, INTERNED_CATEGORY, row->kind, event_kind_name(row->kind)));
    proto_varint(&exporter->body, EVENT_NAME_IID,
                 perfetto_intern_text(names, INTERNED_EVENT_NAME, row->label,
                                      store_label(exporter->store, row->label).name));
    add_args(exporter, event);
    add_flows(exporter, event);
    send_packet(exporter, PACKET_TRACK_EVENT, &row->ts);
}

static void write_end(struct timeline_visitor *visitor, const struct timeline_line *line,
                      int64_t ts)
{
    struct exporter *exporter = (struct exporter *)visitor;
    struct line_flows *at_end = &exporter->flows.items[line->number];
    begin_event(exporter, TYPE_END, uuid_of(UUID_LINE, line->number));
    for (uint64_t id; (id = at_end->ids.items[--at_end->ids.count]);)
        proto_fixed64(&exporter->body, EVENT_FLOW, id);
    send_packet(exporter, PACKET_TRACK_EVENT, &ts);
}

static void describe_counter(struct exporter *exporter, const struct timeline_event *event)
{
    struct buffer *body = &exporter->body, name = {0};
    timeline_add_name(&name, &exporter->store->catalog, event->track);
    proto_varint(body, DESCRIPTOR_UUID, uuid_of(UUID_COUNTER, event->track->id));
    describe_track(exporter, event->pid, buffer_text(&name));
    size_t counter = proto_open(body, DESCRIPTOR_COUNTER);
    if (event->track->unit)
        proto_text(body, COUNTER_UNIT_NAME, event->track->unit);
    proto_close(body, counter);
    send_packet(exporter, PACKET_TRACK_DESCRIPTOR, NULL);
    vec_free(&name);
}

static void write_counter(struct exporter *exporter, const struct timeline_event *event)
{
    if (exporter->last_counter != event->track->id)
        describe_counter(exporter, event);
    exporter->last_counter = event->track->id;
    begin_event(exporter, TYPE_COUNTER, uuid_of(UUID_COUNTER, event->track->id));
    proto_fixed64(&exporter->body, EVENT_COUNTER_VALUE, double_bits(event->row->number));
    send_packet(exporter, PACKET_TRACK_EVENT, &event->row->ts);
}

static void write_sample(struct exporter *exporter, const struct timeline_event *event)
{
    if (event->row->flags & ROW_UNTIMED || !is_thread(event->line)) {
        exporter->changes.samples_left_out++;
        return;
    }
    proto_varint(&exporter->body, SAMPLE_PID, usable_pid(exporter, event->pid));
    proto_varint(&exporter->body, SAMPLE_TID, usable_tid(event->line));
    proto_varint(&exporter->body, SAMPLE_CALLSTACK_IID,
                 perfetto_intern_stack(&exporter->names, event->row->stack));
    send_packet(exporter, PACKET_PERF_SAMPLE, &event->row->ts);
}

static bool write_event(struct timeline_visitor *visitor, const struct timeline_event *event)
{
    struct exporter *exporter = (struct exporter *)visitor;
    switch (event->shape) {
    case SHAPE_COUNTER:
        write_counter(exporter, event);
        break;
    case SHAPE_SAMPLE:
        write_sample(exporter, event);
        break;
    default:
        write_slice(exporter, event);
    }
    return output_step(exporter->output);
}

struct perfetto_changes export_perfetto(struct store *store, struct output *output)
{
    struct exporter exporter = {
        {write_process, write_line, write_event, write_end, DEPTH_LIMIT},
        .store = store,
        .output = output,
        .changes.time_added = timeline_time_to_add(store),
    };
    perfetto_names_init(&exporter.names, store);
    timeline_walk(store, &exporter.visitor);
    if (!exporter.has_packets) /* an empty file is no trace */
        write_process(&exporter.visitor, 0, "No events");

    vec_each (line, &exporter.flows)
        vec_free(&line->ids);
    vec_free(&exporter.flows);
    vec_free(&exporter.body);
    interner_free(&exporter.pids);
    perfetto_names_free(&exporter.names);
    return exporter.changes;
}
