/* A job that was ended while some ranks waited for one that never came. */
#include <inttypes.h>

#include "analysis/job/verdict.h"
#include "base/number_list.h"
#include "base/units.h"

static bool is_stuck(const struct job_rank *rank)
{
    return rank->stuck.route != NO_VALUE;
}

static bool blames(const struct job_rank *rank)
{
    return is_stuck(rank) && rank->stuck.culprit != NO_RANK;
}

/* Follows who waits for whom. Gives the last rank that waits; its culprit waits too only in a
 * circle. */
static const struct job_rank *follow(const struct job *job, const struct job_rank *rank)
{
    for (size_t steps = 0;
         steps < job->ranks.count && blames(&job->ranks.items[rank->stuck.culprit]); steps++)
        rank = &job->ranks.items[rank->stuck.culprit];
    return rank;
}

static void add_awaited(struct buffer *out, const struct job *job, const struct stuck *stuck)
{
    const struct route *route = &job->routes.items[stuck->route];
    buffer_add_text(out, job_name(job, stuck->name));
    if (route->key.role == ROLE_MEMBER)
        buffer_format(out, " (collective %" PRId64 " of its communicator)", stuck->sequence);
}

static void add_waiters(struct buffer *out, const struct job *job, const struct job_rank *waiter)
{
    struct number_list waiters = {0};
    vec_each (rank, &job->ranks)
        if (is_stuck(rank) && rank->stuck.culprit == waiter->stuck.culprit &&
            rank->stuck.name == waiter->stuck.name)
            number_list_add(&waiters, rank->number);
    size_t count = waiters.count;
    char *list = number_list_finish(&waiters);
    buffer_format(out, "Rank%s %.100s had waited %s in ", count == 1 ? "" : "s", list,
                  format_duration((double)(waiter->stuck.until - waiter->stuck.since)).text);
    add_awaited(out, job, &waiter->stuck);
    buffer_add_text(out, " when the recording ended.");
    free(list);
}

static void add_whereabouts(struct buffer *out, const struct job *job,
                            const struct job_rank *absentee, const struct stuck *stuck,
                            const struct last_place *place)
{
    enum { MOST_SHOWN = 8 };
    const struct job_report *report = rank_report(job, absentee);
    int64_t missing = stuck->since - job_time(&report->clock, report->end);
    if (blames(absentee)) {
        buffer_format(out, " Rank %" PRId64 " was itself waiting for rank %" PRId64 ", in ",
                      absentee->number, job->ranks.items[absentee->stuck.culprit].number);
        add_awaited(out, job, &absentee->stuck);
        buffer_add_text(out, ": a deadlock.");
    } else if (missing > 0) {
        buffer_format(out, " The report of rank %" PRId64 " ends %s before that.", absentee->number,
                      format_duration((double)missing).text);
    }
    for (size_t i = 0; i < MIN(place->open.count, MOST_SHOWN); i++)
        buffer_format(out, "%s%.80s%s", i ? ", within " : " It was in ", place->open.items[i],
                      i + 1 == MIN(place->open.count, MOST_SHOWN) ? "." : "");
    for (size_t i = 0; i < MIN(place->frames.count, MOST_SHOWN); i++)
        buffer_format(out, "%s%.100s", i ? " < " : " Its last stack: ", place->frames.items[i]);
    if (!place->frames.count)
        buffer_add_text(out, " It has no stacks; record with samples, or with osrt.");
}

static char *title_of(const struct job *job, const struct stuck *stuck, int64_t absentee)
{
    const char *name = job_name(job, stuck->name);
    enum role role = (enum role)job->routes.items[stuck->route].key.role;
    if (stuck->other_name != NO_VALUE)
        return xformat("Rank %" PRId64 " called %s in place of %s", absentee,
                       job_name(job, stuck->other_name), name);
    if (role == ROLE_MEMBER)
        return xformat("Rank %" PRId64 " never entered %s", absentee, name);
    return xformat("Rank %" PRId64 " never %s what %s waited for", absentee,
                   role == ROLE_SENDER ? "received" : "sent", name);
}

/* All recorded members are there, so the one that is not has no report, or the library is stuck. */
static void add_unexplained(const struct job *job, const struct job_rank *waiter,
                            struct job_verdict *verdict)
{
    const struct route *route = &job->routes.items[waiter->stuck.route];
    const struct communicator *communicator =
        route->key.role == ROLE_MEMBER && route->other != NO_VALUE
            ? &job->communicators.items[route->other]
            : NULL;
    bool is_whole = communicator && communicator->member_count >= communicator->size;
    struct buffer detail = {0};
    add_waiters(&detail, job, waiter);
    buffer_add_text(&detail, is_whole ? " All its members had entered it."
                                      : " No rank that has a report is missing from it.");
    *vec_push(&verdict->findings) = (struct job_finding){
        "hang",
        is_whole ? "Look at the network, and at whether all gave it the same sizes."
                 : "Look at the ranks that have no report.",
        xformat("%s never ended", job_name(job, waiter->stuck.name)),
        buffer_text(&detail),
        waiter->stuck.until - waiter->stuck.since,
        NO_RANK,
        {waiter->stuck.since, waiter->stuck.until},
        waiter->stuck.event};
}

void job_find_hang(struct job *job, struct job_verdict *verdict)
{
    const struct job_rank *waiter = NULL;
    vec_each (rank, &job->ranks)
        if (is_stuck(rank) &&
            (!waiter || (blames(rank) != blames(waiter) ? blames(rank)
                                                        : rank->stuck.since < waiter->stuck.since)))
            waiter = rank;
    if (!waiter)
        return;
    if (blames(waiter)) {
        const struct stuck *stuck = &(waiter = follow(job, waiter))->stuck;
        const struct job_rank *absentee = &job->ranks.items[stuck->culprit];
        struct buffer detail = {0};
        verdict->absentee = absentee->number;
        verdict->last_place = rank_last_place(job, absentee);
        add_waiters(&detail, job, waiter);
        add_whereabouts(&detail, job, absentee, stuck, &verdict->last_place);
        *vec_push(&verdict->findings) =
            (struct job_finding){"hang",
                                 "Every member has to make the same calls in the same order; see "
                                 "why this one went another way.",
                                 title_of(job, stuck, absentee->number),
                                 buffer_text(&detail),
                                 stuck->until - stuck->since,
                                 absentee->number,
                                 {stuck->since, stuck->until},
                                 stuck->event};
    } else {
        add_unexplained(job, waiter, verdict);
    }
    verdict->summary = xformat("The job hung. %s.", vec_last(&verdict->findings).title);
}
