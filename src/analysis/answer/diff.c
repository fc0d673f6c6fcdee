#include "analysis/answer/diff.h"

#include <math.h>

#include "analysis/tally.h"
#include "base/units.h"

/* Runs differ by more than their own steps do, so a change must also be this large. */
#define LEAST_CHANGE 0.02
#define STANDARD_ERRORS 3

const char *const judgement_names[] = {"slower", "faster", "new", "gone", "unclear", "noise"};

static enum judgement judge(struct amount before, struct amount after)
{
    double change = after.time - before.time, variance = before.variance + after.variance;
    if (!before.time != !after.time) {
        double own = before.time ? before.variance : after.variance;
        return fabs(change) <= 2 * sqrt(own) ? JUDGED_UNCLEAR
               : before.time                 ? JUDGED_GONE
                                             : JUDGED_NEW;
    }
    if (fabs(change) <= LEAST_CHANGE * before.time ||
        fabs(change) <= STANDARD_ERRORS * sqrt(variance))
        return JUDGED_NOISE;
    return isnan(variance) ? JUDGED_UNCLEAR : change > 0 ? JUDGED_SLOWER : JUDGED_FASTER;
}

double difference_growth(const struct difference *difference)
{
    return difference->before.time > 0
               ? 100 * (difference->after.time / difference->before.time - 1)
               : 0;
}

static int compare_differences(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    double size_a = fabs(a->after.time - a->before.time),
           size_b = fabs(b->after.time - b->before.time);
    if ((a->judgement == JUDGED_NOISE) != (b->judgement == JUDGED_NOISE))
        return a->judgement == JUDGED_NOISE ? 1 : -1;
    return size_a != size_b ? COMPARE(size_b, size_a) : strcmp(a->entry->name, b->entry->name);
}

/* Any two programs share their calls, so those count only where there is nothing else. */
static double common_share(const struct run_profile *own, const struct run_profile *other)
{
    double all[2] = {0}, common[2] = {0};
    vec_each (entry, &own->entries) {
        bool is_call = strcmp(entry->category, "call") == 0 || strcmp(entry->category, "copy") == 0;
        all[is_call] += entry->by[BASIS_RUN].time;
        common[is_call] += run_profile_find(other, entry) ? entry->by[BASIS_RUN].time : 0;
    }
    return all[0] > 0   ? common[0] / all[0]
           : all[1] > 0 ? common[1] / all[1]
                        : !other->entries.count;
}

static void add_differences(struct diff *diff)
{
    for (int side = 0; side < 2; side++)
        vec_each (entry, &diff->runs[side].entries) {
            const struct profile_entry *other = run_profile_find(&diff->runs[!side], entry);
            struct amount amounts[2] = {0};
            amounts[side] = entry->by[diff->basis];
            amounts[!side] = other ? other->by[diff->basis] : amounts[!side];
            if ((!side || !other) && (amounts[0].time || amounts[1].time))
                *vec_push(&diff->all) = (struct difference){entry, amounts[0], amounts[1],
                                                            judge(amounts[0], amounts[1])};
        }
    vec_sort(&diff->all, compare_differences);
}

static const struct finding *finding_like(const struct run_profile *run, const struct finding *like)
{
    vec_each (finding, &run->findings)
        if (strcmp(finding->kind, like->kind) == 0)
            return finding;
    return NULL;
}

static void tell_findings(struct diff *diff)
{
    const struct run_profile *runs = diff->runs;
    for (int side = 0; side < 2; side++)
        vec_each (finding, &runs[side].findings) {
            const struct finding *other = finding_like(&runs[!side], finding);
            double share = 100 * (double)finding->cost / runs[side].scope;
            double later = other ? 100 * (double)other->cost / runs[!side].scope : 0;
            if (!other)
                *vec_push(&diff->sentences) =
                    xformat(side ? "%s: new, with %.0f%% of the path. %s"
                                 : "%s: gone; it had %.0f%% of the path. Before: %s",
                            finding->title, share, finding->detail);
            else if (!side && fabs(later - share) >= 5)
                *vec_push(&diff->sentences) =
                    xformat("%s: from %.0f%% to %.0f%% of the path. %s", finding->title, share,
                            later, finding->detail);
        }
}

static void tell(struct diff *diff)
{
    static const char *const endings[] = {[JUDGED_SLOWER] = "slower",
                                          [JUDGED_FASTER] = "faster",
                                          [JUDGED_NEW] = "new",
                                          [JUDGED_GONE] = "gone",
                                          [JUDGED_UNCLEAR] = "with no repeats to tell noise by",
                                          [JUDGED_NOISE] = "within the noise"};
    const struct run_profile *runs = diff->runs;
    if (diff_has_little_in_common(diff))
        *vec_push(&diff->sentences) = xformat(
            "These reports have little in common: %.0f%% of their time is under the same names.",
            100 * diff->common_share);
    *vec_push(&diff->sentences) =
        xformat("%s went from %s to %s (%+.1f%%), %s.",
                diff->basis == BASIS_STEP ? "The mean step" : "The run",
                format_duration(diff->length.before.time).text,
                format_duration(diff->length.after.time).text, difference_growth(&diff->length),
                endings[diff->length.judgement]);
    if (runs[0].kernel_time > 0 || runs[1].kernel_time > 0)
        *vec_push(&diff->sentences) = xformat("Kernel time in all went from %.2f ms to %.2f ms.",
                                              runs[0].kernel_time / 1e6, runs[1].kernel_time / 1e6);
    if (runs[0].verdict != runs[1].verdict)
        *vec_push(&diff->sentences) =
            xformat("The verdict went from %s to %s.", bound_names[runs[0].verdict],
                    bound_names[runs[1].verdict]);
    tell_findings(diff);
}

/* A guess may have found a step in one run, and a layer in the other. */
static bool have_like_steps(const struct run_profile *a, const struct run_profile *b)
{
    return a->step_kind && b->step_kind && strcmp(a->step_kind, b->step_kind) == 0 &&
           fmax(a->guessed_step_size, b->guessed_step_size) <=
               1.5 * fmin(a->guessed_step_size, b->guessed_step_size);
}

struct diff diff_of(struct store *before, struct store *after, struct filter window)
{
    struct diff diff = {0};
    const struct run_profile *runs = diff.runs;
    diff.runs[0] = run_profile_of(before, window);
    diff.runs[1] = run_profile_of(after, window);
    diff.basis = have_like_steps(&runs[0], &runs[1]) ? BASIS_STEP : BASIS_RUN;
    struct amount lengths[] = {runs[0].length[diff.basis], runs[1].length[diff.basis]};
    diff.length = (struct difference){NULL, lengths[0], lengths[1], judge(lengths[0], lengths[1])};
    diff.common_share = fmax(common_share(&runs[0], &runs[1]), common_share(&runs[1], &runs[0]));
    add_differences(&diff);
    tell(&diff);
    return diff;
}

void diff_free(struct diff *diff)
{
    vec_each (sentence, &diff->sentences)
        free(*sentence);
    vec_free(&diff->sentences);
    vec_free(&diff->all);
    run_profile_free(&diff->runs[0]);
    run_profile_free(&diff->runs[1]);
}

void diff_write_table(const struct diff *diff, bool short_names, size_t limit,
                      struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Before (ns)", COLUMN_NS, 0, "its time in the first report, with all that lies within it"},
        {"After (ns)", COLUMN_NS, 0, "in the second"},
        {"Change (ns)", COLUMN_NS, 0, "from one to the other"},
        {"Growth (%)", COLUMN_PERCENT, 2, "the change, against the time before"},
        {"Count Before", COLUMN_COUNT, 3, "of its spans or samples"},
        {"Count After", COLUMN_COUNT, 3, "likewise"},
        {"Verdict", COLUMN_TEXT, 0, "slower, faster, new, gone, unclear or noise"},
        {"Kind", COLUMN_TEXT, 1, "kernel, copy, call, range or function"},
        {"Name", COLUMN_TEXT, 0, "its name"},
    };
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(diff->all.count, limit); i++) {
        const struct difference *row = &diff->all.items[i];
        struct cell cells[] = {
            cell_rounded(row->before.time),
            cell_rounded(row->after.time),
            cell_int(cell_rounded(row->after.time).integer -
                     cell_rounded(row->before.time).integer),
            row->before.time > 0 ? cell_real(difference_growth(row)) : cell_text(NULL),
            cell_real(row->before.count),
            cell_real(row->after.count),
            cell_text(judgement_names[row->judgement]),
            cell_text(row->entry->category),
            cell_text(short_names ? row->entry->shown : row->entry->name),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
}
