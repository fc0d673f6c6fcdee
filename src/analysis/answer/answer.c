#include "analysis/answer/answer.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/answer/overlap.h"
#include "base/units.h"

const char *const bound_names[BOUND_COUNT] = {"host", "device", "transfers",   "communication",
                                              "io",   "locks",  "presentation"};

static double percent_of_scope(const struct answer *answer, int64_t time)
{
    return 100 * (double)time / (double)MAX(interval_length(answer->scope), 1);
}

static char *summary_of(const struct answer *answer)
{
    static const char *const bounds[BOUND_COUNT] = {
        "the host",         "the device", "transfers",   "communication",
        "I/O and sleeping", "locks",      "presentation"};
    struct buffer text = {0};
    if (!answer->symptoms.all.total || answer->graph->last == NONE)
        return xstrdup("There are no timed events to analyse.");
    if (answer->pacing.totals.count) {
        pacing_add_summary(&text, &answer->pacing);
        buffer_add_text(&text, " The largest part of the critical path is ");
    } else {
        buffer_format(
            &text, "%s bound by %s, with %.0f%% of the critical path. The largest single part is ",
            answer->steps.stand_for_run ? "The steps are" : "The run is", bounds[answer->verdict],
            percent_of_scope(answer, answer->symptoms.bounds[answer->verdict]));
    }
    findings_add_name(&text, answer->graph, answer->symptoms.all.entries.items);
    buffer_format(&text, ", with %.0f%%.",
                  percent_of_scope(answer, answer->symptoms.all.entries.items->time));
    return buffer_text(&text);
}

/* Where there are frames, the path only tells apart the ways in which the CPU binds them. */
static enum bound verdict_of(const struct answer *answer)
{
    const struct frame_totals *frames = &answer->pacing.totals;
    if (frames->count && frames_main_bound(frames) != FRAME_CPU)
        return frames_main_bound(frames) == FRAME_GPU ? BOUND_DEVICE : BOUND_PRESENTATION;
    enum bound verdict = BOUND_HOST;
    for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
        if (answer->symptoms.bounds[bound] > answer->symptoms.bounds[verdict] &&
            !(frames->count && (bound == BOUND_DEVICE || bound == BOUND_PRESENTATION)))
            verdict = bound;
    return verdict;
}

static void add_notes(struct answer *answer)
{
    const struct graph *graph = answer->graph;
    double inferred = percent_of_scope(answer, answer->symptoms.inferred);
    bool has_samples = false, has_os_calls = false;
    size_t threads = 0;
    int64_t lost = 0;
    vec_each (actor, &graph->actors) {
        has_samples |= actor->samples.count > 0;
        has_os_calls |= actor->has_os_calls;
        threads += actor->type == ACTOR_THREAD;
    }
    vec_each (diagnostic, &graph->store->catalog.diagnostics)
        lost += diagnostic->severity == SEVERITY_LOSS;
    if (inferred >= 0.5)
        *vec_push(&answer->notes) =
            xformat("%.0f%% of the path is inferred: links, ends of spans or launches are missing "
                    "there, or clocks disagree.",
                    inferred);
    if (answer->steps.origin && !answer->steps.stand_for_run)
        *vec_push(&answer->notes) =
            xstrdup("The steps were guessed, and are a small part of the run, so this is about all "
                    "of it. A range named \"step\" around each makes it about them.");
    if (lost)
        *vec_push(&answer->notes) =
            xstrdup("The report has lost events, which the path cannot show.");
    if (graph->is_recorded && !has_samples &&
        percent_of_scope(answer, ledger_time_of(&answer->symptoms.all, NAME_OTHER)) >= 20)
        *vec_push(&answer->notes) =
            xstrdup("Record with -s process-tree to see what \"Other\" is.");
    if (graph->is_recorded && !has_os_calls && threads > 1)
        *vec_push(&answer->notes) = xstrdup("Add osrt to -t to see which thread waits for which.");
}

static struct answer *follow_path(struct store *store, struct filter window)
{
    struct answer *answer = NEW(struct answer);
    struct graph *graph = answer->graph = graph_read(store, window);
    answer->path = path_find(graph);
    answer->steps = steps_find(&answer->path);
    answer->slow_step_count =
        steps_explain(&answer->steps, &answer->path, answer->slow_steps, MOST_SLOW_STEPS);
    answer->scope = answer->steps.stand_for_run ? answer->steps.steady : graph->window;
    symptoms_find(&answer->symptoms, &answer->path, answer->scope);
    pacing_find(&answer->pacing, graph, graph->window);
    answer->verdict = verdict_of(answer);
    answer->summary = summary_of(answer);
    answer->findings = findings_of(&answer->symptoms, graph);
    pacing_add_findings(&answer->findings, &answer->pacing, graph);
    overlap_add_finding(&answer->findings, graph, answer->scope);
    findings_sort(&answer->findings);
    path_visit(&answer->path, (struct interval){graph->window.from, answer->scope.from},
               ledger_visit, &answer->before);
    path_visit(&answer->path, (struct interval){answer->scope.to, graph->window.to}, ledger_visit,
               &answer->after);
    ledger_sort(&answer->before);
    ledger_sort(&answer->after);
    add_notes(answer);
    return answer;
}

static void add_job(struct answer *answer, struct job_verdict *verdict)
{
    char *own = answer->summary;
    answer->job = verdict;
    if (!verdict->summary)
        return;
    answer->summary = xformat("%s %s", verdict->summary, own);
    free(own);
}

struct answer *answer_find(struct store *store, struct filter window)
{
    struct answer *answer = follow_path(store, window);
    if (store_has_several_ranks(store)) {
        struct job *job = job_create(&(struct job_file){.store = store}, 1, NULL);
        job->window = (struct interval){window.min_end, window.max_ts};
        add_job(answer, job_judge(job));
        job_free(job);
    }
    return answer;
}

struct answer *answer_find_in_job(struct store *store, struct filter window,
                                  struct job_verdict *verdict, int64_t rank)
{
    struct answer *answer = follow_path(store, window);
    add_job(answer, verdict);
    *vec_push(&answer->notes) =
        xformat("This job is large, so the critical path is that of rank %" PRId64
                " alone. A report from tutti merge has one across ranks.",
                rank);
    return answer;
}

bool answer_predict(struct answer *answer, const struct changes *changes, struct error *error)
{
    answer->has_prediction =
        changes->count &&
        what_if(&answer->path, changes, answer->graph->window, &answer->prediction, error);
    for (size_t i = 0; answer->has_prediction && i < changes->count; i++)
        if (what_if_is_ambiguous(answer->graph, changes->items[i].name))
            *vec_push(&answer->notes) =
                xformat("'%s' names both a kernel and a range, so both were scaled. Put kernel: or "
                        "range: before it for one.",
                        changes->items[i].name);
    if (answer->has_prediction && answer->steps.stand_for_run)
        what_if(&answer->path, changes, answer->scope, &answer->prediction_for_steps, NULL);
    return answer->has_prediction || !changes->count;
}

double answer_predicted(const struct answer *answer)
{
    return round(fmin(fmax((double)answer_recorded(answer) - answer->prediction.gain, 0), 9e18));
}

double answer_step_time(const struct answer *answer, bool as_predicted)
{
    const struct steps *steps = &answer->steps;
    if (!steps->stand_for_run)
        return 0;
    double time = (double)(vec_last(&steps->all).time.to - steps->steady.from);
    return fmax(time - (as_predicted ? answer->prediction_for_steps.gain : 0), 0) /
           (double)steps->steady_count;
}

bool answer_changes_path(const struct answer *answer)
{
    return fabs(answer->prediction.gain - answer->prediction.gain_on_path) >
           0.02 * (double)answer_recorded(answer);
}

void answer_free(struct answer *answer)
{
    vec_each (note, &answer->notes)
        free(*note);
    vec_free(&answer->notes);
    ledger_free(&answer->before);
    ledger_free(&answer->after);
    findings_free(&answer->findings);
    free(answer->summary);
    job_verdict_free(answer->job);
    symptoms_free(&answer->symptoms);
    steps_free(&answer->steps);
    path_free(&answer->path);
    graph_free(answer->graph);
    free(answer);
}
