#include "analysis/job/reading.h"

#include <ctype.h>

#include "analysis/input.h"
#include "analysis/names.h"
#include "analysis/path/traits.h"
#include "analysis/span_args.h"
#include "base/hash.h"
#include "model/communication.h"

enum {
    COMMUNICATOR,
    SEQUENCE,
    RANKS,
    ROOT,
    ASYNC,
    DESTINATION,
    SENDER,
    TAG,
    PENDING,
    BYTES,
    NEW_COMMUNICATOR,
    OWN_MEMBER,
    PEER_MEMBER,
    GROUP_NAME,
    GROUP_MEMBERS,
    GROUP_SIZE,
    OPERATION,
    FIELD_COUNT
};

static const char *const keys[FIELD_COUNT] = {
    KEY_COMMUNICATOR, KEY_SEQUENCE, KEY_RANKS, KEY_ROOT, KEY_ASYNC, KEY_DESTINATION, KEY_SENDER,
    KEY_TAG, KEY_PENDING, "bytes", KEY_NEW_COMMUNICATOR, KEY_OWN_MEMBER, KEY_PEER_MEMBER,
    /* PyTorch's profiler gives these. */
    "Process Group Name", "Process Group Ranks", "Group size", "Collective name"};

/* What a label says. */
struct sense {
    uint32_t label, name;
    uint8_t kind, binding;
    bool is_known, communicates, computes, sends, starts, is_of_nccl, has_all_members;
};

struct reader {
    const struct job *job;
    struct job_rank *rank;
    struct store *store;
    struct rank_reading *out;
    struct span_args args;
    struct sense senses[512];
    struct map routes, begun; /* indexes + 1 */
    VEC(int64_t) receives_posted; /* by route, and not yet complete */
    struct row call; /* the track's latest that communicates */
    struct row open_call; /* one that never returned */
    int64_t started; /* when MPI_Init returned */
    int64_t nccl_communicator; /* the plugin's, or NO_VALUE if it has several */
};

/* Whether a collective holds every member until the last has come, by its name. */
static uint8_t binding_of(const char *name)
{
    char plain[96];
    size_t size = 0;
    for (; *name && size + 1 < sizeof plain; name++)
        if (*name != '_')
            plain[size++] = (char)tolower((unsigned char)*name);
    plain[size] = '\0';
    if (strstr(plain, "alltoallv") || strstr(plain, "alltoallw") || strstr(plain, "allgatherv") ||
        strstr(plain, "neighbor"))
        return 0;
    if (strstr(plain, "allreduce") || strstr(plain, "allgather") || strstr(plain, "barrier") ||
        strstr(plain, "reducescatter") || strstr(plain, "alltoall"))
        return EXCHANGE_BINDS;
    if (strcmp(plain, "mpifinalize") == 0)
        return EXCHANGE_FINAL;
    return strstr(plain, "sendrecv") || strstr(plain, "gradients") ? EXCHANGE_MOSTLY_BINDS : 0;
}

static NOINLINE void learn_label(struct reader *reader, const struct row *row, struct sense *sense)
{
    struct label label = store_label(reader->store, row->label);
    bool is_exchange = KIND_BIT(row->kind) & COMMUNICATION_KINDS;
    bool is_foreign_call =
        strncmp(label.name, "MPI_", 4) == 0 || strncmp(label.name, "gloo:", 5) == 0;
    unsigned traits = row->kind == KIND_KERNEL ? traits_of(label.name, KIND_KERNEL, true) : 0;
    *sense = (struct sense){row->label, .kind = row->kind, .is_known = true,
                            .computes = traits & IS_COMPUTE};
    sense->starts = strncmp(label.name, "MPI_Init", strlen("MPI_Init")) == 0;
    sense->communicates = is_exchange || (traits & IS_COMMUNICATION) ||
                          (is_foreign_call && !sense->starts && row->kind != KIND_LIBRARY);
    if (!sense->communicates)
        return;
    sense->binding = binding_of(label.name);
    sense->sends = strstr(label.name, "Send");
    sense->is_of_nccl = is_exchange && strcmp(label.source, "nccl") == 0;
    sense->has_all_members = traits || (is_exchange ? strncmp(label.name, "hcom_", 5) == 0
                                                    : sense->binding == EXCHANGE_BINDS &&
                                                          strncmp(label.name, "MPI_I", 5) != 0);
    struct view name =
        traits ? kernel_base_name(label.name) : view_of(label.name, strlen(label.name));
    sense->name = interner_add(&reader->out->names, name.at, name.size, NULL);
}

static const struct sense *sense_of(struct reader *reader, const struct row *row)
{
    struct sense *sense = &reader->senses[row->label % COUNT_OF(reader->senses)];
    if (UNLIKELY(!sense->is_known || sense->label != row->label || sense->kind != row->kind))
        learn_label(reader, row, sense);
    return sense;
}

static int64_t number_or(const struct cell *cell, int64_t otherwise)
{
    return cell->type == CELL_INT ? cell->integer : otherwise;
}

static int64_t route_of(struct reader *reader, struct route_key key)
{
    uint64_t hash = hash_bytes(0, &key, sizeof key);
    uintptr_t known = (uintptr_t)map_get(&reader->routes, hash);
    if (known)
        return (int64_t)known - 1;
    *vec_push(&reader->out->routes) =
        (struct route){key, .first = INT64_MAX, .last = -1, .other = NO_VALUE};
    *vec_push(&reader->receives_posted) = 0;
    map_put(&reader->routes, hash, (void *)reader->out->routes.count);
    return (int64_t)reader->out->routes.count - 1;
}

static struct route_key key_of(const struct reader *reader, const struct sense *sense,
                               const struct cell *cells)
{
    int64_t communicator = cells[COMMUNICATOR].integer, own = reader->rank->number;
    if (cells[DESTINATION].type == CELL_INT)
        return (struct route_key){communicator, ROLE_SENDER, own, cells[DESTINATION].integer};
    if (cells[SENDER].type == CELL_INT)
        return (struct route_key){communicator, ROLE_RECEIVER, own, cells[SENDER].integer};
    if (cells[PEER_MEMBER].type == CELL_INT)
        return (struct route_key){communicator, sense->sends ? ROLE_SENDER : ROLE_RECEIVER,
                                  number_or(&cells[OWN_MEMBER], own), cells[PEER_MEMBER].integer};
    return (struct route_key){communicator, ROLE_MEMBER, number_or(&cells[OWN_MEMBER], NO_RANK),
                              NO_RANK};
}

static bool is_open(const struct row *call)
{
    return call->flags & (ROW_UNFINISHED | ROW_CLIPPED);
}

static void wait_in(struct exchange *exchange, const struct row *call, int64_t leave)
{
    exchange->from = job_bounded(call->ts);
    exchange->leave = MAX(job_bounded(leave), exchange->from);
    exchange->wait_id = (int64_t)call->id;
    exchange->flags = (exchange->flags & ~EXCHANGE_PENDING) |
                      (is_open(call) && leave == row_end(call) ? EXCHANGE_OPEN : 0);
}

static struct exchange *add_exchange(struct reader *reader, const struct row *row,
                                     const struct sense *sense, int64_t route)
{
    struct exchange *exchange = vec_push(&reader->out->exchanges);
    *exchange = (struct exchange){job_bounded(row->ts), .arrival_id = (int64_t)row->id,
                                  .route = route, .name = sense->name, .tag = NO_RANK};
    wait_in(exchange, row, row_end(row));
    return exchange;
}

static void add_numbered(struct reader *reader, const struct row *row, bool is_span,
                         const struct sense *sense, const struct cell *cells)
{
    struct route_key key = key_of(reader, sense, cells);
    int64_t route = route_of(reader, key), sequence = cells[SEQUENCE].integer,
            tag = number_or(&cells[TAG], 0);
    bool is_completion = cells[PENDING].type == CELL_INT, is_async = cells[ASYNC].type == CELL_INT;
    uint64_t identity =
        is_async || is_completion
            ? hash_mix(hash_mix(hash_mix(0, (uint64_t)route), (uint64_t)tag), (uint64_t)sequence)
            : 0;
    bool is_in_call = !is_span && reader->call.id && row->ts <= row_end(&reader->call);
    const struct row *call = is_in_call ? &reader->call : row;
    uintptr_t begun = is_completion ? (uintptr_t)map_remove(&reader->begun, identity) : 0;
    if (begun)
        wait_in(&reader->out->exchanges.items[begun - 1], call, row_end(call));
    if (begun || (is_completion && key.role != ROLE_RECEIVER))
        return;

    struct exchange *exchange = add_exchange(reader, call, sense, route);
    exchange->sequence = sequence;
    exchange->tag = key.role == ROLE_MEMBER ? number_or(&cells[ROOT], NO_RANK) : tag;
    exchange->bytes = number_or(&cells[BYTES], NO_VALUE);
    /* A library may pass over a collective that moves nothing. */
    exchange->flags |= key.role == ROLE_MEMBER && exchange->bytes ? sense->binding : 0;
    if (is_completion) {
        exchange->arrival =
            MIN(job_bounded(row->ts) - MAX(job_bounded(cells[PENDING].integer), 0), exchange->from);
        exchange->arrival_id = 0;
        reader->receives_posted.items[route]--;
    } else if (is_async) {
        exchange->flags |= EXCHANGE_PENDING;
        map_put(&reader->begun, identity, (void *)reader->out->exchanges.count);
    }
    if (key.role == ROLE_MEMBER)
        reader->out->routes.items[route].size = number_or(&cells[RANKS], 0);
    if (sense->is_of_nccl)
        reader->nccl_communicator =
            !reader->nccl_communicator || reader->nccl_communicator == key.communicator
                ? key.communicator
                : NO_VALUE;
}

/* Kernels and other tools' calls have no numbers. They get theirs once all are in order. */
static void add_unnumbered(struct reader *reader, const struct row *row, const struct sense *sense,
                           const struct cell *cells)
{
    const char *operation = cells[OPERATION].type == CELL_TEXT ? cells[OPERATION].text : NULL;
    if (!sense->has_all_members ||
        (operation && (strcmp(operation, "send") == 0 || strcmp(operation, "recv") == 0)))
        return;
    uint64_t group = row->kind == KIND_KERNEL;
    for (int field = GROUP_NAME; field <= GROUP_MEMBERS; field++)
        group = cells[field].type == CELL_TEXT
                    ? hash_bytes(group, cells[field].text, strlen(cells[field].text))
                    : hash_mix(group, (uint64_t)number_or(&cells[field], 0));
    int64_t route = route_of(
        reader, (struct route_key){-(int64_t)(group >> 12) - 1, ROLE_MEMBER, NO_RANK, NO_RANK});
    struct exchange *exchange = add_exchange(reader, row, sense, route);
    exchange->bytes = NO_VALUE;
    exchange->flags |= operation ? binding_of(operation) : sense->binding;
    reader->out->routes.items[route].is_by_order = true;
    reader->out->routes.items[route].size = number_or(&cells[GROUP_SIZE], 0);
}

static void add_row(struct reader *reader, const struct cursor *cursor, const struct row *row)
{
    const struct sense *sense = sense_of(reader, row);
    bool is_span = cursor->series->shape == SHAPE_SPAN;
    struct interval time = {job_bounded(row->ts), job_bounded(row_end(row))};
    if (sense->computes)
        intervals_add(&reader->out->computing, time);
    if (sense->starts)
        reader->started = time.to;
    if (!sense->communicates)
        return;
    if (is_span) {
        intervals_add(&reader->out->communicating, time);
        reader->call = *row;
        reader->open_call =
            is_open(row) && row->ts >= reader->open_call.ts ? *row : reader->open_call;
    }
    struct cell cells[FIELD_COUNT];
    span_args_read(&reader->args, cursor, row, cells);
    if (cells[NEW_COMMUNICATOR].type == CELL_INT)
        route_of(reader, (struct route_key){cells[NEW_COMMUNICATOR].integer, ROLE_MEMBER, NO_RANK,
                                            NO_RANK});
    if (cells[COMMUNICATOR].type == CELL_INT && cells[SEQUENCE].type == CELL_INT &&
        cells[SEQUENCE].integer >= 0 && cells[SEQUENCE].integer < JOB_FURTHEST) {
        add_numbered(reader, row, is_span, sense, cells);
    } else if (cells[COMMUNICATOR].type == CELL_INT && cells[SENDER].type == CELL_INT) {
        int64_t route = route_of(reader, key_of(reader, sense, cells));
        reader->receives_posted.items[route]++;
    } else if (is_span) {
        add_unnumbered(reader, row, sense, cells);
    }
}

/* A track's spans and instants together, so that an instant finds the call that it lies in. */
static void read_track(struct reader *reader, uint32_t track, uint64_t kinds)
{
    struct merge merge;
    merge_init(&merge);
    for (enum shape shape = SHAPE_SPAN; shape <= SHAPE_INSTANT; shape++)
        series_each (series, store_track_series(reader->store, track, shape))
            if (series->kinds & (shape == SHAPE_SPAN ? kinds : KIND_BIT(KIND_MESSAGE)))
                merge_add(&merge, reader->store, series, FILTER_ALL);
    reader->call.id = 0;
    for (const struct merge_source *next; (next = merge_next(&merge));)
        add_row(reader, &next->cursor, next->row);
    merge_free(&merge);
}

/* Gives how many exchanges it has added. */
static size_t read_kinds(struct reader *reader, uint64_t kinds)
{
    size_t before = reader->out->exchanges.count, most = 0;
    uint32_t done = 0;
    series_each (series, store_all_series(reader->store)) {
        if (series->track == done || !series_has_spans(reader->store, series, kinds) ||
            !rank_has_track(reader->job, reader->rank, series->track))
            continue;
        size_t count = reader->out->exchanges.count;
        read_track(reader, done = series->track, kinds);
        uint32_t thread = track_ancestor(&reader->store->catalog, done, "thread");
        if (thread && reader->out->exchanges.count - count > most) {
            most = reader->out->exchanges.count - count;
            reader->rank->thread = thread;
        }
    }
    return reader->out->exchanges.count - before;
}

/* A call that waits for requests does not say for which: it is any that is not complete. */
static void find_what_is_awaited(struct reader *reader)
{
    const struct row *call = &reader->open_call;
    struct exchanges *exchanges = &reader->out->exchanges;
    if (!call->id || call->arg_count > 1)
        return;
    map_each (slot, &reader->begun) {
        struct exchange *exchange = &exchanges->items[(uintptr_t)slot->value - 1];
        if (reader->out->routes.items[exchange->route].key.role != ROLE_SENDER)
            wait_in(exchange, call, row_end(call));
    }
    for (size_t route = 0; route < reader->receives_posted.count; route++)
        if (reader->receives_posted.items[route] > 0)
            add_exchange(reader, call, sense_of(reader, call), (int64_t)route)->sequence =
                JOB_FURTHEST;
}

static int compare_exchanges(const void *left, const void *right)
{
    const struct exchange *a = left, *b = right;
    if (a->arrival != b->arrival)
        return COMPARE(a->arrival, b->arrival);
    return a->route != b->route ? COMPARE(a->route, b->route) : COMPARE(a->sequence, b->sequence);
}

static void put_in_order(struct rank_reading *out)
{
    struct exchange *items = out->exchanges.items;
    /* Nearly in order, unless several tracks have some. */
    size_t moves = 0, most_moves = 16 * out->exchanges.count;
    for (size_t i = 1; i < out->exchanges.count && moves < most_moves; i++) {
        struct exchange moved = items[i];
        size_t at = i;
        for (; at && compare_exchanges(&items[at - 1], &moved) > 0; at--, moves++)
            items[at] = items[at - 1];
        items[at] = moved;
    }
    if (moves >= most_moves)
        vec_sort(&out->exchanges, compare_exchanges);
    vec_each (exchange, &out->exchanges) {
        struct route *route = &out->routes.items[exchange->route];
        exchange->sequence = route->is_by_order ? route->count : exchange->sequence;
        route->count++;
        route->first = MIN(route->first, exchange->sequence);
        route->last = MAX(route->last, exchange->sequence);
    }
}

/* That of the process that communicates, since a wrapper or a launcher may have the rank too. */
static void find_life(struct reader *reader)
{
    struct job_rank *rank = reader->rank;
    const struct track *tracks = reader->store->catalog.tracks.items;
    struct interval life = {INT64_MAX, INT64_MIN};
    series_each (series, store_all_series(reader->store))
        if ((series->shape == SHAPE_SPAN || series->shape == SHAPE_SAMPLE) &&
            rank_has_track(reader->job, rank, series->track) &&
            (!rank->thread || tracks[series->track].process_id == tracks[rank->thread].process_id))
            life = (struct interval){MIN(life.from, series->root.summary.first_ts),
                                     MAX(life.to, series->root.summary.end)};
    rank->life =
        life.from > life.to
            ? (struct interval){0}
            : (struct interval){MAX(job_bounded(life.from), reader->started), job_bounded(life.to)};
}

void rank_read(const struct job *job, struct job_rank *rank, struct rank_reading *out)
{
    struct reader *reader = NEW(struct reader);
    *reader = (struct reader){job,
                              rank,
                              rank_report(job, rank)->store,
                              out,
                              {keys, FIELD_COUNT},
                              .started = INT64_MIN,
                              .open_call.ts = INT64_MIN};
    out->exchanges.count = out->routes.count = out->communicating.count = out->computing.count = 0;
    interner_free(&out->names);
    out->names = (struct interner){0};

    size_t numbered = read_kinds(reader, COMMUNICATION_KINDS), routes = out->routes.count;
    find_what_is_awaited(reader);
    size_t before_kernels = out->exchanges.count,
           kernels = read_kinds(reader, KIND_BIT(KIND_KERNEL));
    rank->has_device_work = out->computing.count && (kernels || reader->nccl_communicator);
    /* Kernels of several communicators cannot be told apart, and the plugin has told of them all.
     */
    if (reader->nccl_communicator == NO_VALUE) {
        out->exchanges.count = before_kernels;
        out->routes.count = routes;
    }
    if (!numbered && !kernels && catalog_meta(&reader->store->catalog, "format"))
        read_kinds(reader, KIND_BIT(KIND_RANGE) | KIND_BIT(KIND_API));
    put_in_order(out);
    intervals_settle(&out->communicating);
    intervals_settle(&out->computing);
    find_life(reader);
    map_free(&reader->routes, NULL);
    map_free(&reader->begun, NULL);
    vec_free(&reader->receives_posted);
    free(reader);
}

void rank_reading_free(struct rank_reading *reading)
{
    vec_free(&reading->exchanges);
    vec_free(&reading->routes);
    vec_free(&reading->communicating);
    vec_free(&reading->computing);
    interner_free(&reading->names);
}
