#include "analysis/job/board.h"

struct letter {
    int64_t tag, sequence;
    struct post post;
};

struct letters {
    struct letter *items;
    size_t count, capacity;
    size_t hint; /* where the next is likely to be */
};

struct board {
    struct job *job;
    enum board_use use;
    struct meeting **meetings; /* by communicator and sequence; NULL where we hold no member */
    struct spilled *posted; /* by route */
    struct spill spill;
    struct buffer *parcels; /* for the other members */
    VEC(struct letters) open; /* by the routes of one rank */
};

void rank_load_exchanges(struct job *job, const struct job_rank *rank, bool is_aligned,
                         struct exchanges *out)
{
    const struct job_clock clock = rank_report(job, rank)->clock;
    spill_read_vec(&job->spill, rank->exchanges, out);
    for (size_t i = 0; is_aligned && i < out->count; i++) {
        struct exchange *exchange = &out->items[i];
        exchange->arrival = job_time(&clock, exchange->arrival);
        exchange->from = job_time(&clock, exchange->from);
        exchange->leave = job_time(&clock, exchange->leave);
    }
}

static size_t meeting_count(const struct communicator *communicator)
{
    return communicator->is_held && !communicator->is_dropped
               ? (size_t)(communicator->last - communicator->first + 1)
               : 0;
}

struct board *board_create(struct job *job, enum board_use use)
{
    struct board *board = NEW(struct board);
    *board =
        (struct board){job, use, xcalloc(job->communicators.count + 1, sizeof(struct meeting *)),
                       xcalloc(job->routes.count + 1, sizeof(struct spilled)),
                       .parcels = xcalloc((size_t)team_size(job->team), sizeof(struct buffer))};
    for (size_t i = 0; i < job->communicators.count; i++)
        if (meeting_count(&job->communicators.items[i]))
            board->meetings[i] =
                xcalloc(meeting_count(&job->communicators.items[i]), sizeof(struct meeting));
    return board;
}

static struct meeting *meeting_of(const struct board *board, const struct route *route,
                                  int64_t sequence)
{
    return &board->meetings[route->other]
                           [sequence - board->job->communicators.items[route->other].first];
}

const struct meeting *board_meeting(const struct board *board, const struct route *route,
                                    int64_t sequence)
{
    const struct meeting *meeting =
        route->other == NO_VALUE ? NULL : meeting_of(board, route, sequence);
    return meeting && meeting->count ? meeting : NULL;
}

static void join(struct meeting *meeting, const struct meeting *part)
{
    if (!part->count)
        return;
    if (!meeting->count || part->last.arrival > meeting->last.arrival ||
        (part->last.arrival == meeting->last.arrival && part->last.rank > meeting->last.rank)) {
        meeting->last = part->last;
        meeting->name = part->name;
    }
    meeting->first_arrival =
        meeting->count ? MIN(meeting->first_arrival, part->first_arrival) : part->first_arrival;
    meeting->count += part->count;
    if (part->root_event) {
        meeting->root_arrival = part->root_arrival;
        meeting->root_event = part->root_event;
    }
}

static int compare_letters(const void *left, const void *right)
{
    const struct letter *a = left, *b = right;
    if (a->tag != b->tag)
        return COMPARE(a->tag, b->tag);
    return a->sequence != b->sequence ? COMPARE(a->sequence, b->sequence)
                                      : COMPARE(a->post.arrival, b->post.arrival);
}

static void send_letters(struct board *board, size_t route, struct letters *letters)
{
    const struct job *job = board->job;
    size_t rising = 1;
    while (rising < letters->count &&
           compare_letters(&letters->items[rising - 1], &letters->items[rising]) <= 0)
        rising++;
    if (rising < letters->count)
        vec_sort(letters, compare_letters);
    const struct job_rank *reader =
        &job->ranks.items[job->routes.items[job->routes.items[route].other].rank];
    if (job_holds(job, reader)) {
        board->posted[route] = spill_put_vec(&board->spill, letters);
        return;
    }
    struct buffer packed = {0}, *parcel = &board->parcels[rank_report(job, reader)->holder];
    records_pack(&packed, letters->items, letters->count, sizeof *letters->items);
    buffer_add_varint(parcel, route);
    buffer_add_varint(parcel, letters->count);
    buffer_add_section(parcel, buffer_view(&packed));
    vec_free(&packed);
}

void board_post(struct board *board, const struct job_rank *rank, const struct exchanges *exchanges,
                const struct excuse *excuses)
{
    const struct job *job = board->job;
    vec_extend(&board->open, rank->route_count);
    for (size_t i = 0; i < rank->route_count; i++)
        board->open.items[i].count = 0;
    vec_each (exchange, exchanges) {
        const struct route *route = exchange_route(job, rank, exchange);
        struct post post = {exchange->arrival,
                            exchange->flags & (EXCHANGE_OPEN | EXCHANGE_PENDING) ? NO_LEAVE
                                                                                 : exchange->leave,
                            exchange->arrival_id, route->rank,
                            excuses ? excuses[exchange - exchanges->items] : (struct excuse){0}};
        if (route->other == NO_VALUE)
            continue;
        if (route->key.role != ROLE_MEMBER)
            *vec_push(&board->open.items[exchange->route]) =
                (struct letter){exchange->tag, exchange->sequence, post};
        else if (board->use == BOARD_FOR_WAITS ||
                 route == &job->routes.items[job->communicators.items[route->other].reference])
            join(meeting_of(board, route, exchange->sequence),
                 &(struct meeting){post, 1, post.arrival, rank->names.items[exchange->name],
                                   post.arrival, exchange->tag == rank->number ? post.event : 0});
    }
    for (size_t i = 0; i < rank->route_count; i++)
        if (board->open.items[i].count)
            send_letters(board, rank->first_route + i, &board->open.items[i]);
}

static void share_meetings(struct board *board)
{
    const struct job *job = board->job;
    struct buffer all = {0};
    for (size_t i = 0; i < job->communicators.count; i++) {
        size_t size = meeting_count(&job->communicators.items[i]) * sizeof(struct meeting);
        if (!size || !job->communicators.items[i].is_spread)
            continue;
        buffer_add_varint(&all, i);
        buffer_add_section(&all, view_of(board->meetings[i], size));
        memset(board->meetings[i], 0, size);
    }
    team_gather(job->team, &all);
    for (struct view bytes = buffer_view(&all); bytes.size;) {
        struct meeting *meeting = board->meetings[view_varint(&bytes)], part;
        for (struct view parts = view_section(&bytes);
             meeting && parts.size && view_copy(&parts, &part, sizeof part);)
            join(meeting++, &part);
    }
    vec_free(&all);
}

void board_share(struct board *board)
{
    if (!board->job->team)
        return;
    share_meetings(board);
    struct buffer received = team_deliver(board->job->team, board->parcels);
    for (struct view bytes = buffer_view(&received); bytes.size;) {
        uint64_t route = view_varint(&bytes), count = view_varint(&bytes);
        board->posted[route] = spill_put_packed(&board->spill, view_section(&bytes), count);
    }
    vec_free(&received);
}

void board_turn_to(struct board *board, const struct job_rank *rank)
{
    vec_extend(&board->open, rank->route_count);
    for (size_t i = 0; i < rank->route_count; i++) {
        const struct route *route = &board->job->routes.items[rank->first_route + i];
        struct letters *letters = &board->open.items[i];
        letters->count = letters->hint = 0;
        if (route->key.role != ROLE_MEMBER && route->other != NO_VALUE)
            spill_read_vec(&board->spill, board->posted[route->other], letters);
    }
}

static bool is_for(const struct letters *letters, size_t at, const struct exchange *exchange)
{
    return at < letters->count && letters->items[at].tag == exchange->tag &&
           letters->items[at].sequence == exchange->sequence;
}

const struct post *board_other_end(struct board *board, const struct exchange *exchange)
{
    struct letters *letters = &board->open.items[exchange->route];
    struct letter wanted = {exchange->tag, exchange->sequence, {INT64_MIN}};
    size_t at =
        is_for(letters, letters->hint, exchange)
            ? letters->hint
            : FIRST_INDEX(letters->count, i, compare_letters(&letters->items[i], &wanted) >= 0);
    letters->hint = at + 1;
    return is_for(letters, at, exchange) ? &letters->items[at].post : NULL;
}

void board_free(struct board *board)
{
    if (!board)
        return;
    for (size_t i = 0; i < board->job->communicators.count; i++)
        free(board->meetings[i]);
    vec_each (letters, &board->open)
        vec_free(letters);
    vec_free(&board->open);
    spill_free(&board->spill);
    free(board->meetings);
    free(board->posted);
    free(board->parcels);
    free(board);
}
