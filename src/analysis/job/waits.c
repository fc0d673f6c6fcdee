#include "analysis/job/waits.h"

#include <inttypes.h>

#include "base/clock.h"

#define SHORTEST_HANG (100 * NS_PER_MS)

enum { MOST_ROUNDS = 5, MOST_EXCUSES = 16 };

/* The first member that has not got as far, or NO_RANK. */
static int64_t find_absentee(const struct job *job, const struct route *own, int64_t sequence)
{
    const struct communicator *communicator = &job->communicators.items[own->other];
    bool is_of_all = job->world_size && communicator->size == job->world_size;
    vec_each (rank, &job->ranks) {
        bool is_member = is_of_all, has_come = false;
        for (size_t i = rank->first_route; i < rank->first_route + rank->route_count; i++) {
            const struct route *route = &job->routes.items[i];
            is_member |= route->key.role == ROLE_MEMBER && route->other == own->other;
            has_come |= route->key.role == ROLE_MEMBER && route->other == own->other &&
                        route->last >= sequence;
        }
        if (is_member && !has_come)
            return rank - job->ranks.items;
    }
    return NO_RANK;
}

static struct cause cause_of_collective(const struct job *job, struct board *board,
                                        const struct route *route, const struct exchange *exchange)
{
    struct cause cause = {.post.rank = NO_RANK,
                          .meeting = board_meeting(board, route, exchange->sequence)};
    const struct meeting *meeting = cause.meeting;
    if (!meeting)
        return cause;
    int64_t absentee =
        exchange->flags & EXCHANGE_OPEN ? find_absentee(job, route, exchange->sequence) : NO_RANK;
    if (absentee != NO_RANK)
        cause.post = (struct post){exchange->leave, .rank = absentee};
    else if ((exchange->flags & (EXCHANGE_BINDS | EXCHANGE_MOSTLY_BINDS)) ||
             meeting->last.arrival <= exchange->leave)
        cause.post = meeting->last;
    else if (meeting->root_event && meeting->root_arrival <= exchange->leave)
        cause.post = (struct post){meeting->root_arrival, .event = meeting->root_event,
                                   .rank = job_find_rank(job, exchange->tag)};
    return cause;
}

static struct cause cause_of(const struct job *job, struct board *board,
                             const struct job_rank *rank, const struct exchange *exchange)
{
    const struct route *route = exchange_route(job, rank, exchange);
    if (route->key.role == ROLE_MEMBER)
        return cause_of_collective(job, board, route, exchange);
    const struct post *other = board_other_end(board, exchange);
    if (other && (route->key.role == ROLE_RECEIVER || other->arrival <= exchange->leave))
        return (struct cause){*other};
    if (other || !(exchange->flags & EXCHANGE_OPEN))
        return (struct cause){.post.rank = NO_RANK};
    int64_t peer = route->other != NO_VALUE         ? job->routes.items[route->other].rank
                   : route->key.own == rank->number ? job_find_rank(job, route->key.peer)
                                                    : NO_RANK;
    return (struct cause){{exchange->leave, .rank = peer}};
}

static int compare_waits(const void *left, const void *right)
{
    const struct rank_wait *a = left, *b = right;
    if (a->time.from != b->time.from)
        return COMPARE(a->time.from, b->time.from);
    return a->time.to != b->time.to ? COMPARE(b->time.to, a->time.to)
                                    : COMPARE(a->exchange, b->exchange);
}

static int64_t excused_part(const struct rank_ledger *ledger, const struct rank_wait *wait,
                            struct interval within)
{
    const struct excuse *excuse = &ledger->causes.items[wait->exchange].post.excuse;
    return interval_length(interval_within(interval_within(wait->time, within),
                                           (struct interval){excuse->from, excuse->to}));
}

/* A call that waits for several has the latest as its cause. */
static void find_waits(const struct job *job, struct rank_ledger *ledger)
{
    int64_t own = ledger->rank - job->ranks.items, reached = INT64_MIN;
    size_t kept = 0;
    bool is_disordered = false;
    ledger->waits.count = 0;
    for (size_t i = 0; i < ledger->exchanges.count; i++) {
        const struct exchange *exchange = &ledger->exchanges.items[i];
        const struct post *post = &ledger->causes.items[i].post;
        struct rank_wait wait = {
            {exchange->from, MIN(post->arrival, exchange->leave)}, post->rank, i};
        if (post->rank == NO_RANK || post->rank == own || wait.time.to <= wait.time.from)
            continue;
        *vec_push(&ledger->waits) = wait;
        size_t at = ledger->waits.count - 1, tries = 0;
        for (; at && tries < MOST_EXCUSES && compare_waits(&ledger->waits.items[at - 1], &wait) > 0;
             at--, tries++)
            ledger->waits.items[at] = ledger->waits.items[at - 1];
        ledger->waits.items[at] = wait;
        is_disordered |= tries == MOST_EXCUSES;
    }
    if (is_disordered)
        vec_sort(&ledger->waits, compare_waits);
    vec_each (wait, &ledger->waits) {
        struct excuse *excuse = &ledger->causes.items[wait->exchange].post.excuse;
        if ((wait->time.from = MAX(wait->time.from, reached)) >= wait->time.to)
            continue;
        reached = wait->time.to;
        if (excuse->culprit == own)
            *excuse = (struct excuse){0};
        if (2 * excused_part(ledger, wait, wait->time) > interval_length(wait->time))
            wait->culprit = excuse->culprit;
        ledger->waits.items[kept++] = *wait;
    }
    ledger->waits.count = kept;
}

static void open_ledger(struct job *job, struct board *board, const struct job_rank *rank,
                        struct rank_ledger *ledger)
{
    ledger->rank = rank;
    rank_load_exchanges(job, rank, true, &ledger->exchanges);
    board_turn_to(board, rank);
    ledger->causes.count = 0;
    vec_each (exchange, &ledger->exchanges)
        *vec_push(&ledger->causes) = cause_of(job, board, rank, exchange);
    find_waits(job, ledger);
}

static void load_intervals(struct job *job, const struct job_clock *clock, struct spilled piece,
                           struct intervals *out)
{
    spill_read_vec(&job->spill, piece, out);
    vec_each (time, out)
        *time = (struct interval){job_time(clock, time->from), job_time(clock, time->to)};
}

static void complete_ledger(struct job *job, struct rank_ledger *ledger)
{
    const struct job_rank *rank = ledger->rank;
    const struct job_clock *clock = &rank_report(job, rank)->clock;
    load_intervals(job, clock, rank->communicating, &ledger->communicating);
    load_intervals(job, clock, rank->computing, &ledger->computing);
    ledger->waiting.count = 0;
    vec_each (wait, &ledger->waits)
        *vec_push(&ledger->waiting) = wait->time;
    ledger->life =
        (struct interval){job_time(clock, rank->life.from), job_time(clock, rank->life.to)};
    const struct exchange *last = ledger->exchanges.count ? &vec_last(&ledger->exchanges) : NULL;
    if (last && (last->flags & EXCHANGE_FINAL))
        ledger->life.to =
            MAX(last->from, ledger->waits.count ? vec_last(&ledger->waits).time.to : 0);
}

static void free_ledger(struct rank_ledger *ledger)
{
    vec_free(&ledger->exchanges);
    vec_free(&ledger->causes);
    vec_free(&ledger->waits);
    vec_free(&ledger->waiting);
    vec_free(&ledger->communicating);
    vec_free(&ledger->computing);
}

struct rank_times ledger_times(const struct rank_ledger *ledger, struct interval within)
{
    struct interval time = interval_within(within, ledger->life);
    if (time.to <= time.from)
        return (struct rank_times){0};
    int64_t in_calls = intervals_overlap(&ledger->communicating, time),
            wait = intervals_overlap(&ledger->waiting, time);
    return (struct rank_times){ledger->rank->has_device_work
                                   ? intervals_overlap(&ledger->computing, time)
                                   : interval_length(time) - in_calls,
                               MAX(in_calls - wait, 0), wait};
}

/* For each exchange, the longest of the rank's waits since its last on the same route. */
static struct excuse *find_excuses(const struct rank_ledger *ledger)
{
    struct excuse *excuses = xcalloc(ledger->exchanges.count + 1, sizeof *excuses);
    size_t *seen = xcalloc(ledger->rank->route_count + 1, sizeof *seen), ended = 0;
    for (size_t i = 0; i < ledger->exchanges.count; i++) {
        const struct exchange *exchange = &ledger->exchanges.items[i];
        while (ended < ledger->waits.count &&
               ledger->waits.items[ended].time.to <= exchange->arrival)
            ended++;
        for (size_t at = MAX(seen[exchange->route], ended - MIN(ended, MOST_EXCUSES)); at < ended;
             at++) {
            const struct rank_wait *wait = &ledger->waits.items[at];
            if (interval_length(wait->time) > excuses[i].to - excuses[i].from)
                excuses[i] = (struct excuse){wait->time.from, wait->time.to, wait->culprit};
        }
        seen[exchange->route] = ended;
    }
    free(seen);
    return excuses;
}

static bool is_worse(const struct rank_times *a, const struct rank_times *b)
{
    return interval_length(a->worst) != interval_length(b->worst)
               ? interval_length(a->worst) > interval_length(b->worst)
               : a->worst.from < b->worst.from;
}

static void lay_blame(const struct job *job, const struct rank_ledger *ledger,
                      struct rank_times *times)
{
    vec_each (wait, &ledger->waits) {
        const struct post *post = &ledger->causes.items[wait->exchange].post;
        struct rank_times candidate = {.worst = interval_within(wait->time, job->window),
                                       .worst_event = post->event};
        int64_t excused = excused_part(ledger, wait, job->window);
        times[post->rank].caused += interval_length(candidate.worst) - excused;
        times[post->excuse.culprit].caused += excused;
        if (wait->culprit == post->rank && interval_length(candidate.worst) &&
            is_worse(&candidate, &times[post->rank])) {
            times[post->rank].worst = candidate.worst;
            times[post->rank].worst_event = post->event;
        }
    }
}

/* A job that is killed has some ranks in a call. They are stuck only if it is far beyond the usual.
 */
static void note_if_stuck(const struct job *job, const struct rank_ledger *ledger, size_t index,
                          int64_t longest, struct stuck *stuck)
{
    const struct exchange *exchange = &ledger->exchanges.items[index];
    const struct cause *cause = &ledger->causes.items[index];
    int64_t length = exchange->leave - exchange->from,
            name = ledger->rank->names.items[exchange->name];
    if (length < SHORTEST_HANG || length < 2 * longest ||
        (stuck->route != NO_VALUE && stuck->culprit != NO_RANK))
        return;
    bool is_absent =
        cause->post.rank != NO_RANK && !cause->post.event && cause->post.arrival == exchange->leave;
    bool is_mismatched = !is_absent && cause->meeting && cause->meeting->name != name;
    *stuck = (struct stuck){exchange->from,
                            exchange->leave,
                            exchange->sequence,
                            name,
                            exchange->wait_id,
                            exchange_route(job, ledger->rank, exchange) - job->routes.items,
                            is_absent       ? cause->post.rank
                            : is_mismatched ? cause->meeting->last.rank
                                            : NO_RANK,
                            is_mismatched ? cause->meeting->name : NO_VALUE};
}

static void account_for(struct job *job, struct rank_ledger *ledger, struct rank_times *all,
                        struct stuck *stuck)
{
    int64_t own = ledger->rank - job->ranks.items, longest = 0;
    struct rank_times *times = &all[own];
    complete_ledger(job, ledger);
    struct rank_times spent = ledger_times(ledger, job->window);
    struct interval active = {INT64_MAX, INT64_MIN};
    *stuck = (struct stuck){.route = NO_VALUE};
    for (size_t i = 0; i < ledger->exchanges.count; i++) {
        const struct exchange *exchange = &ledger->exchanges.items[i];
        const struct cause *cause = &ledger->causes.items[i];
        if (exchange->leave < job->window.from || exchange->arrival > job->window.to)
            continue;
        active =
            (struct interval){MIN(active.from, exchange->arrival), MAX(active.to, exchange->leave)};
        times->collectives += cause->meeting && cause->meeting->count > 1;
        times->last_count +=
            cause->meeting && cause->meeting->count > 1 && cause->meeting->last.rank == own;
        times->early_messages += !cause->meeting && cause->post.rank != NO_RANK &&
                                 cause->post.arrival > exchange->leave &&
                                 !(exchange->flags & (EXCHANGE_OPEN | EXCHANGE_PENDING));
        if (exchange->flags & EXCHANGE_OPEN)
            note_if_stuck(job, ledger, i, longest, stuck);
        else if (i) /* the first may wait for another rank to start */
            longest = MAX(longest, exchange->leave - exchange->from);
    }
    times->compute = spent.compute;
    times->transfer = spent.transfer;
    times->wait = spent.wait;
    times->active = interval_length(interval_within(active, job->window));
    lay_blame(job, ledger, all);
}

/* Gives how much blame has moved since the round before. */
static int64_t share_round(struct job *job, const struct rank_times *own_times)
{
    struct buffer all = {0};
    size_t count = job->ranks.count;
    int64_t *before = xcalloc(count + 1, sizeof *before), moved = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_add(&all, &own_times[i], sizeof own_times[i]);
        before[i] = job->ranks.items[i].times.caused;
        job->ranks.items[i].times = (struct rank_times){0};
    }
    team_gather(job->team, &all);
    for (size_t i = 0; count && i < all.count / sizeof *own_times; i++) {
        const struct rank_times *part = (const struct rank_times *)all.items + i;
        struct rank_times *sum = &job->ranks.items[i % count].times;
        for (size_t field = 0; field < offsetof(struct rank_times, worst) / sizeof(int64_t);
             field++)
            ((int64_t *)sum)[field] =
                wrapping_add(((int64_t *)sum)[field], ((const int64_t *)part)[field]);
        if (interval_length(part->worst) && is_worse(part, sum)) {
            sum->worst = part->worst;
            sum->worst_event = part->worst_event;
        }
    }
    for (size_t i = 0; i < count; i++)
        moved =
            wrapping_add(moved, MAX(wrapping_sub(job->ranks.items[i].times.caused, before[i]), 0));
    free(before);
    vec_free(&all);
    return moved;
}

/* Reads the job's board, and posts to the next unless that is NULL. */
static int64_t run_round(struct job *job, struct board *next, struct stuck *stuck)
{
    struct rank_times *times = xcalloc(job->ranks.count + 1, sizeof *times);
    struct rank_ledger ledger = {0};
    vec_each (rank, &job->ranks) {
        if (!job_holds(job, rank))
            continue;
        open_ledger(job, job->board, rank, &ledger);
        account_for(job, &ledger, times, &stuck[rank - job->ranks.items]);
        struct excuse *excuses = next ? find_excuses(&ledger) : NULL;
        if (next)
            board_post(next, rank, &ledger.exchanges, excuses);
        free(excuses);
    }
    free_ledger(&ledger);
    int64_t moved = share_round(job, times);
    free(times);
    return moved;
}

static void post_arrivals(struct job *job)
{
    struct exchanges exchanges = {0};
    job->board = board_create(job, BOARD_FOR_WAITS);
    vec_each (rank, &job->ranks)
        if (job_holds(job, rank)) {
            rank_load_exchanges(job, rank, true, &exchanges);
            board_post(job->board, rank, &exchanges, NULL);
        }
    board_share(job->board);
    vec_free(&exchanges);
}

/* Each round passes blame one rank further back. */
void job_account(struct job *job)
{
    if (job->stage >= JOB_ACCOUNTED)
        return;
    job_align(job);
    job->stage = JOB_ACCOUNTED;
    post_arrivals(job);
    bool may_pass_on = false;
    vec_each (rank, &job->ranks)
        may_pass_on |= rank->route_count > 1;
    struct stuck *stuck = xcalloc(job->ranks.count + 1, sizeof *stuck);
    int64_t total = 0, early = 0;
    for (int round = 1;; round++) {
        struct board *next =
            may_pass_on && round < MOST_ROUNDS ? board_create(job, BOARD_FOR_WAITS) : NULL;
        int64_t moved = run_round(job, next, stuck);
        total = round == 1 ? moved : total;
        if (!next || moved <= total / 50) {
            board_free(next);
            break;
        }
        board_share(next);
        board_free(job->board);
        job->board = next;
    }
    team_sum(job->team, (int64_t *)stuck, job->ranks.count * sizeof *stuck / sizeof(int64_t));
    vec_each (rank, &job->ranks) {
        rank->stuck = stuck[rank - job->ranks.items];
        early += rank->times.early_messages;
    }
    if (early)
        job_add_note(job, SEVERITY_WARNING, "early_messages",
                     "%" PRId64 " messages seem to arrive before they were sent, and get no links: "
                     "no steady drift fits these clocks",
                     early);
    free(stuck);
}

void job_visit(struct job *job,
               void (*visit)(const struct job *job, const struct rank_ledger *ledger,
                             void *context),
               void *context)
{
    struct rank_ledger ledger = {0};
    job_account(job);
    vec_each (rank, &job->ranks)
        if (job_holds(job, rank)) {
            open_ledger(job, job->board, rank, &ledger);
            complete_ledger(job, &ledger);
            visit(job, &ledger, context);
        }
    free_ledger(&ledger);
}
