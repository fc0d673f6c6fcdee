/* The rank that the others wait for, and what it has more of than they. */
#include <inttypes.h>

#include "analysis/job/verdict.h"
#include "base/clock.h"
#include "base/units.h"

enum { MOST_EXCESSES = 3 };

static int compare_waits(const void *left, const void *right)
{
    const struct job_rank *a = *(void *const *)left, *b = *(void *const *)right;
    return a->times.wait != b->times.wait ? COMPARE(a->times.wait, b->times.wait)
                                          : COMPARE(a->number, b->number);
}

/* Of the others that communicate, the one with the median wait; or NULL. */
static const struct job_rank *typical_other(const struct job *job, const struct job_rank *late)
{
    VEC(const struct job_rank *) others = {0};
    vec_each (rank, &job->ranks)
        if (rank != late && rank->times.active)
            *vec_push(&others) = rank;
    vec_sort(&others, compare_waits);
    const struct job_rank *typical = others.count ? others.items[others.count / 2] : NULL;
    vec_free(&others);
    return typical;
}

enum { EXCESS, OWN_TIME };

/* Of ranges within each other, the innermost that has nearly all of the excess. */
static const struct tally_row *narrowest_like(const struct tally *excesses,
                                              const struct tally_row *row)
{
    const struct tally_row *best = row;
    vec_each (other, &excesses->rows)
        if (strcmp(other->texts[ACTIVITY_KIND], row->texts[ACTIVITY_KIND]) == 0 &&
            other->sums[EXCESS] >= 0.9 * row->sums[EXCESS] &&
            other->sums[OWN_TIME] < best->sums[OWN_TIME])
            best = other;
    return best;
}

static void add_excesses(struct buffer *out, struct job *job, const struct job_rank *late,
                         const struct job_rank *typical, int64_t gain)
{
    struct tally own = rank_activities(job, late), usual = rank_activities(job, typical);
    const char *kinds[MOST_EXCESSES];
    size_t count = 0;
    vec_each (row, &own.rows) {
        row->sums[OWN_TIME] = row->sums[0];
        row->sums[EXCESS] -= tally_find(&usual, row->texts)->sums[0];
    }
    tally_sort(&own);
    vec_each (row, &own.rows) {
        bool is_new = count < MOST_EXCESSES && row->sums[EXCESS] >= 0.25 * (double)gain;
        for (size_t i = 0; i < count; i++)
            is_new &= strcmp(kinds[i], row->texts[ACTIVITY_KIND]) != 0;
        if (!is_new)
            continue;
        const struct tally_row *shown = narrowest_like(&own, row);
        const char *kind = kinds[count] = row->texts[ACTIVITY_KIND];
        if (!count++)
            buffer_format(out, " Against rank %" PRId64 ", it spent ", typical->number);
        buffer_format(out, "%s%s more ", count > 1 ? "; " : "",
                      format_duration(shown->sums[EXCESS]).text);
        if (strcmp(kind, event_kind_name(KIND_THREAD_STATE)) == 0)
            buffer_add_text(out, "waiting for a CPU");
        else
            buffer_format(out, "in %.100s (%s)", shown->texts[ACTIVITY_NAME], kind);
    }
    buffer_add_text(out, count ? "." : " No traced range, call or function explains it.");
    tally_free(&own);
    tally_free(&usual);
}

static void add_straggler(struct job *job, struct job_verdict *verdict, const struct job_rank *late,
                          const struct job_rank *typical, int64_t all_waits)
{
    const struct rank_times *times = &late->times;
    int64_t gain = typical->times.wait - times->wait;
    struct buffer detail = {0};
    buffer_format(&detail, "Rank %" PRId64 "%s%s%s caused %.0f%% of all waiting", late->number,
                  *late->host ? " (on " : "", late->host, *late->host ? ")" : "",
                  100 * (double)times->caused / (double)all_waits);
    if (times->last_count)
        buffer_format(&detail, ", and came last to %s of its %s collectives",
                      format_count(times->last_count).text, format_count(times->collectives).text);
    buffer_add_char(&detail, '.');
    add_excesses(&detail, job, late, typical, gain);
    *vec_push(&verdict->findings) = (struct job_finding){
        "straggler",
        "Even out that work. If the ranks' work is the same, look at that machine.",
        xformat("Rank %" PRId64 " is a straggler", late->number),
        buffer_text(&detail),
        gain,
        late->number,
        times->worst,
        times->worst_event};
    verdict->straggler = late->number;
    if (!verdict->summary)
        verdict->summary = xformat(
            "Rank %" PRId64
            " is the straggler of %zu: at the others' pace, the job would take about %s less.",
            late->number, job->ranks.count, format_duration((double)gain).text);
}

void job_find_straggler(struct job *job, struct job_verdict *verdict)
{
    const struct job_rank *late = NULL;
    int64_t all_waits = 0;
    vec_each (rank, &job->ranks) {
        late = !late || rank->times.caused > late->times.caused ? rank : late;
        all_waits = wrapping_add(all_waits, rank->times.caused);
    }
    const struct job_rank *typical = late ? typical_other(job, late) : NULL;
    if (!typical || all_waits <= 0 || late->number == verdict->absentee ||
        typical->times.wait < NS_PER_MS)
        return;
    int64_t wait = typical->times.wait, gain = wait - late->times.wait,
            active = typical->times.active;
    if (gain >= active / 20 && gain >= wait / 2)
        add_straggler(job, verdict, late, typical, all_waits);
    else if (wait >= active / 5 && verdict->absentee == NO_RANK)
        *vec_push(&verdict->findings) = (struct job_finding){
            "imbalance",
            "Make the work of a step more alike, or wait for each other less often.",
            xstrdup("Ranks take turns at being late"),
            xformat("A typical rank waits for others %.0f%% of the time, and no one rank is always "
                    "the cause: rank %" PRId64 " has the largest part, with %.0f%%.",
                    100 * (double)wait / (double)active, late->number,
                    100 * (double)late->times.caused / (double)all_waits),
            wait,
            NO_RANK,
            late->times.worst,
            late->times.worst_event};
}
