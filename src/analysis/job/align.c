/* Puts all reports on the clock of the first rank. Each pair that communicated gives a fit; the
 * surest fits join all into a tree; and then whatever still arrives too early pushes its two
 * clocks apart. */
#include <inttypes.h>
#include <math.h>

#include "analysis/job/board.h"
#include "analysis/job/clock_fit.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/number_list.h"

#define UNBOUNDED_COST 1e15
#define SOFT_ALLOWANCE (20 * NS_PER_MS) /* on one clock, for what does not quite bind */

enum { MOST_SWEEPS = 1000 };

/* At `own` report's time x, the `other` shows x + prior + y. */
struct edge {
    size_t own, other;
    int64_t prior;
    bool is_shared;
    struct clock_fit fit;
    struct clock_evidence evidence;
};

struct edges {
    struct edge *items;
    size_t count, capacity;
};

/* A report's time t is the reference's t + base + line(t). */
struct placing {
    int64_t base;
    struct line line, first_line;
    double error, likely_error;
    enum clock_basis basis;
    bool is_placed;
    VEC(size_t) edges;
};

static bool share_clock(const struct job_report *a, const struct job_report *b)
{
    return *a->boot && a->boot == b->boot && a->raw_origin && b->raw_origin;
}

static int64_t prior_between(const struct job_report *own, const struct job_report *other)
{
    int64_t by_wall =
        own->origin && other->origin ? job_bounded(wrapping_sub(own->origin, other->origin)) : 0;
    int64_t by_raw = job_bounded(wrapping_sub(own->raw_origin, other->raw_origin));
    /* A time namespace moves the raw clock, and not the wall's. */
    return share_clock(own, other) && llabs(by_raw - by_wall) < NS_PER_MS ? by_raw : by_wall;
}

static struct edge *edge_to(const struct job *job, struct edges *edges, size_t first, size_t own,
                            size_t other)
{
    for (size_t i = edges->count; i-- > first;)
        if (edges->items[i].other == other)
            return &edges->items[i];
    const struct job_report *reports = job->reports.items;
    *vec_push(edges) = (struct edge){own, other, prior_between(&reports[own], &reports[other]),
                                     share_clock(&reports[own], &reports[other])};
    return &vec_last(edges);
}

static void add_evidence(struct edge *edge, enum role role, const struct exchange *own,
                         const struct post *other)
{
    bool has_left = !(own->flags & (EXCHANGE_OPEN | EXCHANGE_PENDING)),
         other_has_left = other->leave != NO_LEAVE;
    int64_t allowance =
        edge->is_shared && (own->flags & EXCHANGE_MOSTLY_BINDS) ? SOFT_ALLOWANCE : 0;
    if (role != ROLE_SENDER && has_left)
        evidence_add_floor(&edge->evidence,
                           (struct point){(double)own->leave, (double)(other->arrival - own->leave -
                                                                       edge->prior - allowance)});
    if (role != ROLE_RECEIVER && other_has_left)
        evidence_add_ceiling(&edge->evidence, (struct point){(double)own->arrival,
                                                             (double)(other->leave - own->arrival -
                                                                      edge->prior + allowance)});
    /* The end of a wait that began long after the collective tells nothing. */
    if (role == ROLE_MEMBER && has_left && other_has_left && own->from - own->arrival < NS_PER_MS)
        evidence_add_guess(
            &edge->evidence,
            (struct point){(double)own->leave, (double)(other->leave - own->leave - edge->prior)});
}

static void find_edges_of(struct job *job, struct board *board, const struct job_rank *rank,
                          const struct exchanges *exchanges, struct edges *edges)
{
    size_t first = edges->count,
           *edge_of_route = xcalloc(rank->route_count + 1, sizeof *edge_of_route);
    board_turn_to(board, rank);
    vec_each (exchange, exchanges) {
        const struct route *route = exchange_route(job, rank, exchange);
        const struct post *other = NULL;
        if (route->key.role != ROLE_MEMBER) {
            other = board_other_end(board, exchange);
        } else if (exchange->flags & (EXCHANGE_BINDS | EXCHANGE_MOSTLY_BINDS)) {
            const struct meeting *meeting = board_meeting(board, route, exchange->sequence);
            other = meeting && meeting->name == rank->names.items[exchange->name] ? &meeting->last
                                                                                  : NULL;
        }
        size_t report = other ? job->ranks.items[other->rank].report : rank->report;
        if (report == rank->report || (route->key.role != ROLE_MEMBER && report > rank->report))
            continue;
        if (!edge_of_route[exchange->route]) {
            struct edge *edge = edge_to(job, edges, first, rank->report, report);
            edge_of_route[exchange->route] = (size_t)(edge - edges->items) + 1;
        }
        add_evidence(&edges->items[edge_of_route[exchange->route] - 1], (enum role)route->key.role,
                     exchange, other);
    }
    for (struct edge *edge = edges->items + first;
         first < edges->count && edge < edges->items + edges->count; edge++)
        edge->fit =
            clock_fit(&edge->evidence, (double)rank_report(job, rank)->end, edge->is_shared);
    free(edge_of_route);
}

static struct points take_points(struct view *bytes)
{
    struct view section = view_section(bytes);
    size_t count = section.size / sizeof(struct point);
    return (struct points){count ? xmemdup(section.at, section.size) : NULL, count, count};
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    if (a->own != b->own || a->other != b->other)
        return a->own != b->own ? COMPARE(a->own, b->own) : COMPARE(a->other, b->other);
    return a->fit.error != b->fit.error ? COMPARE(a->fit.error, b->fit.error)
                                        : COMPARE(a->fit.line.offset, b->fit.line.offset);
}

static void share_edges(struct job *job, struct edges *edges)
{
    struct buffer all = {0};
    vec_each (edge, edges) {
        buffer_add(&all, edge, offsetof(struct edge, evidence));
        buffer_add_section(&all, view_of(edge->evidence.floor.items,
                                         edge->evidence.floor.count * sizeof(struct point)));
        buffer_add_section(&all, view_of(edge->evidence.ceiling.items,
                                         edge->evidence.ceiling.count * sizeof(struct point)));
        evidence_free(&edge->evidence);
    }
    team_gather(job->team, &all);
    edges->count = 0;
    for (struct view bytes = buffer_view(&all); bytes.size;) {
        struct edge edge = {0};
        view_copy(&bytes, &edge, offsetof(struct edge, evidence));
        edge.evidence.floor = take_points(&bytes);
        edge.evidence.ceiling = take_points(&bytes);
        *vec_push(edges) = edge;
    }
    vec_sort(edges, compare_edges);
    vec_free(&all);
}

static struct edges find_edges(struct job *job)
{
    struct board *board = board_create(job, BOARD_FOR_CLOCKS);
    struct exchanges exchanges = {0};
    struct edges edges = {0};
    for (int is_looking = 0; is_looking <= 1; is_looking++) {
        vec_each (rank, &job->ranks) {
            if (!job_holds(job, rank))
                continue;
            rank_load_exchanges(job, rank, false, &exchanges);
            if (is_looking)
                find_edges_of(job, board, rank, &exchanges, &edges);
            else
                board_post(board, rank, &exchanges, NULL);
        }
        if (!is_looking)
            board_share(board);
    }
    board_free(board);
    vec_free(&exchanges);
    share_edges(job, &edges);
    return edges;
}

/* A way to place a report, from one that is placed. */
struct offer {
    double cost;
    size_t edge, report;
};

static bool is_cheaper(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    return a->cost != b->cost ? a->cost < b->cost : a->edge < b->edge;
}

static void place_by(struct placing *placings, const struct edge *edge, size_t report)
{
    struct placing *added = &placings[report],
                   *known = &placings[report == edge->own ? edge->other : edge->own];
    struct line step = edge->fit.line;
    int64_t prior = edge->prior;
    if (report != edge->own) {
        double slope = -step.slope / (1 + step.slope);
        step = (struct line){-step.offset + slope * -((double)prior + step.offset), slope};
        prior = -prior;
    }
    /* Its time t is the known report's t + prior + step(t). */
    added->base = job_bounded(known->base + prior);
    added->line = (struct line){step.offset + line_at(known->line, (double)prior + step.offset),
                                step.slope + known->line.slope * (1 + step.slope)};
    added->error = known->error + edge->fit.error;
    added->likely_error = known->likely_error + edge->fit.likely_error;
    enum clock_basis basis = !edge->fit.keeps_prior ? CLOCK_FITTED
                             : edge->is_shared      ? CLOCK_SHARED
                                                    : CLOCK_CONFIRMED;
    added->basis = MAX(known->basis, basis);
}

static void grow_tree(struct placing *placings, const struct edges *edges, size_t root)
{
    struct heap offers = {.precedes = is_cheaper};
    heap_push(&offers, xmemdup(&(struct offer){0, SIZE_MAX, root}, sizeof(struct offer)));
    for (struct offer *offer; heap_top(&offers) && (offer = heap_pop(&offers)); free(offer)) {
        struct placing *placing = &placings[offer->report];
        if (placing->is_placed)
            continue;
        if (offer->edge != SIZE_MAX)
            place_by(placings, &edges->items[offer->edge], offer->report);
        placing->is_placed = true;
        placing->first_line = placing->line;
        vec_each (index, &placing->edges) {
            const struct edge *edge = &edges->items[*index];
            struct offer next = {offer->cost + fmin(edge->fit.error, UNBOUNDED_COST), *index,
                                 edge->own + edge->other - offer->report};
            if (!placings[next.report].is_placed)
                heap_push(&offers, xmemdup(&next, sizeof next));
        }
    }
    vec_free(&offers.nodes);
}

/* Moves the line at x, by turning it about its farther end as much as shifting it. */
static void push(struct placing *placing, double x, double end, double distance)
{
    double late = end > 0 ? fmin(fmax(x / end, 0), 1) : 0, early = 1 - late,
           norm = early * early + late * late;
    placing->line.offset += distance * early / norm;
    placing->line.slope += end > 0 ? distance * (late - early) / norm / end : 0;
}

/* True if it has moved anything. `side` is 1 for the points of a floor. */
static bool enforce(const struct job *job, struct placing *placings, const struct edge *edge,
                    const struct points *points, double side)
{
    enum { MARGIN_NS = 10 };
    struct placing *own = &placings[edge->own], *other = &placings[edge->other];
    bool own_moves = own->basis > CLOCK_SHARED, other_moves = other->basis > CLOCK_SHARED,
         has_moved = false;
    for (size_t i = 0; (own_moves || other_moves) && i < points->count; i++) {
        struct point point = points->items[i];
        double there = point.x + (double)edge->prior + point.y;
        double lead = (double)(own->base - other->base - edge->prior) +
                      line_at(own->line, point.x) - point.y - line_at(other->line, there);
        if (side * lead >= MARGIN_NS / 2.0)
            continue;
        double each = (side * MARGIN_NS - lead) / (own_moves + other_moves);
        if (own_moves)
            push(own, point.x, (double)job->reports.items[edge->own].end, each);
        if (other_moves)
            push(other, there, (double)job->reports.items[edge->other].end, -each);
        has_moved = true;
    }
    return has_moved;
}

static void restore_causality(const struct job *job, struct placing *placings,
                              const struct edges *edges)
{
    bool has_moved = true;
    for (int sweep = 0; has_moved && sweep < MOST_SWEEPS; sweep++) {
        has_moved = false;
        vec_each (edge, edges) {
            /* Rounding may put a trace's clock a little out, and is no reason to move it. */
            bool is_kept = edge->fit.keeps_prior && placings[edge->own].basis == CLOCK_CONFIRMED &&
                           placings[edge->other].basis <= CLOCK_CONFIRMED;
            if (!edge->fit.is_consistent || is_kept)
                continue;
            has_moved |= enforce(job, placings, edge, &edge->evidence.floor, 1);
            has_moved |= enforce(job, placings, edge, &edge->evidence.ceiling, -1);
        }
    }
}

static void place_all(struct job *job, struct placing *placings, const struct edges *edges)
{
    const struct job_report *reference = rank_report(job, job->ranks.items);
    struct number_list by_wall = {0};
    for (size_t i = 0; i < edges->count; i++) {
        *vec_push(&placings[edges->items[i].own].edges) = i;
        *vec_push(&placings[edges->items[i].other].edges) = i;
    }
    vec_each (rank, &job->ranks) {
        struct placing *placing = &placings[rank->report];
        const struct job_report *report = rank_report(job, rank);
        if (!placing->is_placed) {
            placing->base = prior_between(report, reference);
            placing->basis = report == reference              ? CLOCK_REFERENCE
                             : share_clock(report, reference) ? CLOCK_SHARED
                                                              : CLOCK_WALL;
            placing->error = placing->likely_error = placing->basis == CLOCK_WALL ? INFINITY : 0;
            grow_tree(placings, edges, rank->report);
        }
        if (report != reference && (placing->basis == CLOCK_WALL || !placing->edges.count))
            number_list_add(&by_wall, rank->number);
    }
    size_t count = by_wall.count;
    char *list = number_list_finish(&by_wall);
    if (count)
        job_add_note(job, SEVERITY_WARNING, "wall_clocks",
                     "no collective or message ties rank%s %.200s to rank %" PRId64
                     ", so wall clocks are used; on different machines they may be far apart",
                     count == 1 ? "" : "s", list, job->ranks.items->number);
    free(list);
}

static void set_clocks(struct job *job, const struct placing *placings)
{
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < job->reports.count; i++) {
        const struct placing *placing = &placings[i];
        struct job_report *report = &job->reports.items[i];
        double end = (double)report->end;
        double moved = fmax(fabs(placing->line.offset - placing->first_line.offset),
                            fabs(line_at(placing->line, end) - line_at(placing->first_line, end)));
        double error = placing->error + moved, likely = placing->likely_error + moved,
               offset = fmin(fmax(placing->line.offset, -1e17), 1e17);
        report->clock =
            (struct job_clock){job_bounded(placing->base + llround(offset)),
                               fmin(fmax(placing->line.slope, -0.01), 0.01),
                               error < 1e17 ? (int64_t)ceil(error) : NO_VALUE, placing->basis,
                               likely < 1e17 ? (int64_t)ceil(likely) : NO_VALUE};
        earliest = report->is_used ? MIN(earliest, report->clock.offset) : earliest;
    }
    vec_each (report, &job->reports)
        report->clock.offset -= report->is_used ? earliest : 0;
}

void job_align(struct job *job)
{
    if (job->stage >= JOB_ALIGNED)
        return;
    job_match(job);
    job->stage = JOB_ALIGNED;
    size_t used = 0;
    vec_each (report, &job->reports)
        used += report->is_used;
    if (used < 2)
        return;
    struct edges edges = find_edges(job);
    struct placing *placings = xcalloc(job->reports.count, sizeof *placings);
    place_all(job, placings, &edges);
    restore_causality(job, placings, &edges);
    set_clocks(job, placings);
    for (size_t i = 0; i < job->reports.count; i++)
        vec_free(&placings[i].edges);
    vec_each (edge, &edges)
        evidence_free(&edge->evidence);
    vec_free(&edges);
    free(placings);
}
