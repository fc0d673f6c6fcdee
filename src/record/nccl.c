#include "record/nccl.h"

#include "model/open_spans.h"

#define QUIET (100 * NS_PER_MS) /* an operation may use fewer channels than it says */
#define FASTEST_DRIFT 50e-6

enum { MOST_COMMUNICATORS = 1 << 16, MOST_QUEUED = 1 << 16 };

struct nccl_channel {
    uint32_t track, slots[2][WIRE_NCCL_SLOTS];
};

struct nccl_rows {
    char *title;
    uint32_t track;
    int64_t offset, offset_at; /* from the GPU's clock to the report's; 0 until it is known */
    VEC(struct nccl_channel) channels;
};

struct operation {
    uint32_t communicator, label;
    unsigned expected, ended;
    int64_t queued, last_end, heard;
    struct open_span *span; /* NULL until a channel begins */
    struct parsed_args args;
    VEC(struct running {
        uint16_t channel;
        int64_t ts;
    }) running;
};

struct nccl {
    struct model *model;
    uint32_t track;
    VEC(struct nccl_rows) communicators;
    struct map operations;
};

static uint32_t communicator_track(struct process *process, struct nccl_rows *rows)
{
    struct nccl *nccl = process->nccl;
    if (!nccl->track)
        nccl->track = model_add_named_track(nccl->model, process->track, "nccl", "NCCL", 0);
    if (!rows->track)
        rows->track = model_add_named_track(nccl->model, nccl->track, "communicator",
                                            rows->title ? rows->title : "Communicator", 0);
    return rows->track;
}

static struct nccl_channel *channel_of(struct process *process, struct nccl_rows *rows,
                                       size_t number)
{
    vec_extend(&rows->channels, number + 1);
    /* The lower ones first, so that the rows are in order. */
    for (size_t i = 0; !rows->channels.items[number].track; i++) {
        char *name = xformat("Channel %zu", i);
        if (!rows->channels.items[i].track)
            rows->channels.items[i].track = model_add_named_track(
                process->nccl->model, communicator_track(process, rows), "channel", name, 0);
        free(name);
    }
    return &rows->channels.items[number];
}

/* NCCL's proxy sees a GPU's time only after it has passed, and mostly at once. So the least
 * difference is the offset, and it may creep up no faster than clocks drift. */
static int64_t place(struct nccl_rows *rows, const struct parsed *record)
{
    int64_t time = (int64_t)record->body.nccl.time, seen = wrapping_sub(record->ts, time);
    if (!time)
        return record->ts;
    int64_t crept = wrapping_add(rows->offset,
                                 (int64_t)((double)(record->ts - rows->offset_at) * FASTEST_DRIFT));
    if (!rows->offset_at || seen < crept || record->ts - rows->offset_at > QUIET) {
        rows->offset = rows->offset_at ? MIN(seen, crept) : seen;
        rows->offset_at = MAX(record->ts, 1);
    }
    return wrapping_add(time, rows->offset);
}

static uint32_t label_of(struct process *process, const struct parsed *record)
{
    return model_label(process->nccl->model,
                       (struct label){record->name, wire_source_name(WIRE_SOURCE_NCCL)});
}

static void queue(struct process *process, const struct parsed *record)
{
    const struct wire_nccl *news = &record->body.nccl;
    struct map *operations = &process->nccl->operations;
    if (operations->count >= MOST_QUEUED || map_get(operations, news->operation)) {
        model_diagnose(
            process->nccl->model,
            DIAGNOSTIC(LOSS, "nccl", "nccl_queue_full", .count = 1, .track = process->track),
            "operations were left out, since %d earlier ones had not begun", MOST_QUEUED);
        return;
    }
    struct operation *operation = NEW(struct operation);
    *operation = (struct operation){news->communicator, label_of(process, record), news->number,
                                    .queued = record->ts};
    parsed_read_args(record, process->recording, &operation->args);
    if (news->number)
        operation->args.items[operation->args.count++] =
            recording_arg(process->recording, WIRE_KEY_channels, news->number);
    map_put(operations, news->operation, operation);
}

static struct event event_of(struct process *process, const struct operation *operation, int64_t ts)
{
    return (struct event){
        communicator_track(process, &process->nccl->communicators.items[operation->communicator]),
        operation->label,
        .kind = operation->args.kind,
        .ts = ts,
        .args = operation->args.items,
        .arg_count = operation->args.count};
}

static void add_stay(struct process *process, const struct operation *operation,
                     const struct running *running, int64_t end, unsigned flags)
{
    struct nccl_rows *rows = &process->nccl->communicators.items[operation->communicator];
    model_span(process->nccl->model,
               &(struct event){channel_of(process, rows, running->channel)->track, operation->label,
                               .flags = flags, .ts = running->ts,
                               .dur = MAX(end - running->ts, 0)});
}

static void conclude(struct process *process, struct operation *operation, int64_t ts,
                     unsigned flags)
{
    vec_each (running, &operation->running)
        add_stay(process, operation, running, ts, flags);
    bool is_cut = operation->running.count;
    if (operation->span)
        span_stop(process->nccl->model, operation->span, is_cut ? ts : operation->last_end,
                  is_cut ? flags : 0);
    vec_free(&operation->running);
    free(operation);
}

static void begin_channel(struct process *process, struct operation *operation, uint16_t channel,
                          int64_t ts)
{
    struct event event = event_of(process, operation, ts);
    if (!operation->span)
        operation->span = span_start(process->nccl->model, &event);
    operation->last_end = MAX(operation->last_end, ts);
    *vec_push(&operation->running) = (struct running){channel, ts};
}

static void end_channel(struct process *process, struct operation *operation,
                        const struct wire_nccl *news, int64_t ts)
{
    size_t i = 0;
    while (i < operation->running.count && operation->running.items[i].channel != news->channel)
        i++;
    if (i == operation->running.count)
        return;
    add_stay(process, operation, &operation->running.items[i], ts, 0);
    vec_remove_unordered(&operation->running, i);
    operation->last_end = MAX(operation->last_end, ts);
    if (++operation->ended == operation->expected && !operation->running.count)
        conclude(process, map_remove(&process->nccl->operations, news->operation), ts, 0);
}

static void add_phase(struct process *process, struct nccl_rows *rows, const struct parsed *record)
{
    const struct wire_nccl *news = &record->body.nccl;
    struct nccl_channel *channel = channel_of(process, rows, news->channel);
    uint32_t *slot = &channel->slots[news->is_send != 0][news->number % WIRE_NCCL_SLOTS];
    if (!*slot) {
        char *name = xformat("%s step %u", news->is_send ? "Send" : "Receive",
                             news->number % WIRE_NCCL_SLOTS);
        *slot =
            model_add_named_track(process->nccl->model, channel->track, "pipeline_step", name, 0);
        free(name);
    }
    struct parsed_args args;
    parsed_read_args(record, process->recording, &args);
    int64_t began = MIN(timebase_convert(&process->recording->timebase, news->time), record->ts);
    model_span(process->nccl->model, &(struct event){*slot, label_of(process, record), .ts = began,
                                                     .dur = record->ts - began, .args = args.items,
                                                     .arg_count = args.count});
}

void nccl_record(struct process *process, const struct parsed *record)
{
    const struct wire_nccl *news = &record->body.nccl;
    if (news->communicator >= MOST_COMMUNICATORS || news->channel >= WIRE_NCCL_CHANNELS)
        return;
    if (!process->nccl)
        process->nccl = xmemdup(&(struct nccl){process->recording->model}, sizeof(struct nccl));
    vec_extend(&process->nccl->communicators, news->communicator + 1);
    struct nccl_rows *rows = &process->nccl->communicators.items[news->communicator];
    struct operation *operation = map_get(&process->nccl->operations, news->operation);
    if (operation)
        operation->heard = record->ts;
    if (news->news == WIRE_NCCL_COMMUNICATOR)
        replace_string(&rows->title, record->name);
    else if (news->news == WIRE_NCCL_QUEUED)
        queue(process, record);
    else if (news->news == WIRE_NCCL_PHASE)
        add_phase(process, rows, record);
    else if (operation && news->news == WIRE_NCCL_CHANNEL_BEGAN)
        begin_channel(process, operation, news->channel,
                      MAX(place(rows, record), operation->queued));
    else if (operation && news->news == WIRE_NCCL_CHANNEL_ENDED)
        end_channel(process, operation, news, place(rows, record));
}

void nccl_settle(struct process *process, int64_t now)
{
    if (!process->nccl)
        return;
    VEC(uint64_t) quiet = {0};
    map_each (slot, &process->nccl->operations) {
        const struct operation *operation = slot->value;
        if (operation->span && !operation->running.count && now - operation->heard > QUIET)
            *vec_push(&quiet) = slot->key;
    }
    vec_each (number, &quiet)
        conclude(process, map_remove(&process->nccl->operations, *number), now, 0);
    vec_free(&quiet);
}

void nccl_finish(struct process *process, int64_t ts, unsigned flags)
{
    struct nccl *nccl = process->nccl;
    if (!nccl)
        return;
    map_each (slot, &nccl->operations) {
        struct operation *operation = slot->value;
        if (!operation->span) {
            struct event queued = event_of(process, operation, operation->queued);
            queued.kind = KIND_MARK;
            model_instant(nccl->model, &queued);
            model_diagnose(
                nccl->model,
                DIAGNOSTIC(NOTE, "nccl", "nccl_never_began", .count = 1, .track = process->track),
                "operations were queued and not seen to begin; they are marks, at the time of "
                "queueing");
        }
        conclude(process, operation, ts, flags);
    }
    vec_each (rows, &nccl->communicators) {
        free(rows->title);
        vec_free(&rows->channels);
    }
    vec_free(&nccl->communicators);
    map_free(&nccl->operations, NULL);
    free(nccl);
}
