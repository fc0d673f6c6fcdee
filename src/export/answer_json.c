#include "export/answer_json.h"

#include <inttypes.h>
#include <math.h>

#include "export/frames_json.h"
#include "export/json_writer.h"

enum { MOST_ENTRIES = 30, MOST_STEPS = 2000 };

struct writing {
    struct buffer *out;
    const struct answer *answer;
    bool short_names;
};

static void add_time(struct buffer *out, const char *key, double ns)
{
    json_add_int(out, key, (int64_t)round(fmin(fmax(ns, -9e18), 9e18)));
}

static void add_interval(struct buffer *out, struct interval time)
{
    json_add_int(out, "start_ns", time.from);
    json_add_int(out, "end_ns", time.to);
}

static void add_name(const struct writing *writing, const char *key, uint32_t index)
{
    const struct path_name *name = graph_name(writing->answer->graph, index);
    json_add_text(writing->out, key, writing->short_names ? name->shown : name->text);
}

static void add_entries(const struct writing *writing, const char *key,
                        const struct ledger_entry *entries, size_t count)
{
    struct buffer *out = writing->out;
    const struct graph *graph = writing->answer->graph;
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++) {
        const struct ledger_entry *entry = &entries[i];
        json_open(out, NULL, '{');
        add_name(writing, "name", entry->name);
        json_add_text(out, "kind", path_kind_name(graph_name(graph, entry->name)));
        struct buffer label = {0};
        findings_add_name(&label, graph, entry);
        json_add_text(out, "label", buffer_text(&label));
        vec_free(&label);
        json_add_int(out, "time_ns", entry->time);
        add_interval(out, entry->example.time);
        json_add_int(out, "track_id", entry->example.track);
        if (entry->example.id)
            json_add_int(out, "event_id", (int64_t)entry->example.id);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void add_ledger(const struct writing *writing, const char *key, const struct ledger *ledger,
                       size_t limit)
{
    add_entries(writing, key, ledger->entries.items, MIN(ledger->entries.count, limit));
}

static void add_if_known(struct buffer *out, const char *key, int64_t number)
{
    json_add_cell(out, key, cell_if_known(number));
}

static void add_job_finding(struct buffer *out, const struct job_finding *finding)
{
    char *name =
        finding->rank == NO_RANK ? xstrdup("Ranks") : xformat("Rank %" PRId64, finding->rank);
    json_open(out, NULL, '{');
    json_add_text(out, "kind", finding->kind);
    json_add_text(out, "title", finding->title);
    json_add_text(out, "name", name);
    add_if_known(out, "rank", finding->rank);
    json_add_int(out, "cost_ns", finding->cost);
    json_add_text(out, "detail", finding->detail);
    json_add_text(out, "advice", finding->advice);
    json_open(out, "evidence", '[');
    if (interval_length(finding->example)) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", name);
        json_add_text(out, "kind", "wait");
        json_add_text(out, "label", "the longest wait");
        json_add_int(out, "time_ns", interval_length(finding->example));
        add_interval(out, finding->example);
        json_add_int(out, "track_id", event_track((uint64_t)finding->event));
        if (finding->event)
            json_add_int(out, "event_id", finding->event);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    free(name);
}

static void add_job(struct buffer *out, const struct job_verdict *job)
{
    if (!job) {
        json_add_text(out, "job", NULL);
        return;
    }
    json_open(out, "job", '{');
    add_if_known(out, "straggler", job->straggler);
    add_if_known(out, "absent_rank", job->absentee);
    json_open(out, "last_stack", '[');
    vec_each (frame, &job->last_place.frames)
        json_add_text(out, NULL, *frame);
    json_close(out, ']');
    add_if_known(out, "clock_error_ns", job->clock_error);
    json_add_text(out, "clocks", job->clocks);
    json_open(out, "ranks", '[');
    vec_each (rank, &job->ranks) {
        json_open(out, NULL, '{');
        json_add_int(out, "rank", rank->number);
        json_add_int(out, "compute_ns", rank->times.compute);
        json_add_int(out, "comm_ns", rank->times.transfer);
        json_add_int(out, "wait_ns", rank->times.wait);
        json_add_int(out, "caused_wait_ns", rank->times.caused);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "notes", '[');
    vec_each (note, &job->notes)
        json_add_text(out, NULL, *note);
    json_close(out, ']');
    json_close(out, '}');
}

static void add_findings(const struct writing *writing)
{
    struct buffer *out = writing->out;
    const struct job_verdict *job = writing->answer->job;
    json_open(out, "findings", '[');
    for (size_t i = 0; job && i < job->findings.count; i++)
        add_job_finding(out, &job->findings.items[i]);
    vec_each (finding, &writing->answer->findings) {
        json_open(out, NULL, '{');
        json_add_text(out, "kind", finding->kind);
        json_add_text(out, "title", finding->title);
        add_name(writing, "name", finding->evidence[0].name);
        json_add_int(out, "cost_ns", finding->cost);
        json_add_text(out, "detail", finding->detail);
        json_add_text(out, "advice", finding->advice);
        add_entries(writing, "evidence", finding->evidence, finding->evidence_count);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void add_step_kind(struct buffer *out, const struct step_kind *kind)
{
    json_open(out, NULL, '{');
    json_add_text(out, "name", kind->name);
    json_add_int(out, "count", (int64_t)kind->count);
    json_add_int(out, "warm_up", (int64_t)kind->warm_up_count);
    json_add_int(out, "slow", (int64_t)kind->slow_count);
    add_time(out, "median_ns", kind->median);
    add_time(out, "mean_ns", kind->mean);
    add_time(out, "stddev_ns", kind->deviation);
    add_time(out, "min_ns", kind->shortest);
    add_time(out, "max_ns", kind->longest);
    json_close(out, '}');
}

static void open_step(struct buffer *out, const struct steps *steps, const struct step *step)
{
    json_open(out, NULL, '{');
    json_add_int(out, "index", step - steps->all.items);
    json_add_int(out, "kind", step->kind);
    add_interval(out, step->time);
    json_add_text(out, "state", step->is_warm_up ? "warm-up" : step->is_slow ? "slow" : "steady");
}

static void add_steps(const struct writing *writing)
{
    struct buffer *out = writing->out;
    const struct answer *answer = writing->answer;
    const struct steps *steps = &answer->steps;
    if (!steps->origin) {
        json_add_text(out, "steps", NULL);
        return;
    }
    json_open(out, "steps", '{');
    json_add_text(out, "found_from", steps->origin);
    json_add_int(out, "count", (int64_t)steps->all.count);
    json_add_bool(out, "stand_for_run", steps->stand_for_run);
    json_open(out, "kinds", '[');
    vec_each (kind, &steps->kinds)
        add_step_kind(out, kind);
    json_close(out, ']');
    json_open(out, "slowest", '[');
    for (const struct slow_step *slow = answer->slow_steps;
         slow < answer->slow_steps + answer->slow_step_count; slow++) {
        open_step(out, steps, slow->step);
        add_name(writing, "more_of", slow->name);
        json_add_int(out, "excess_ns", slow->excess);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "each", '[');
    for (size_t i = 0; i < MIN(steps->all.count, MOST_STEPS); i++) {
        open_step(out, steps, &steps->all.items[i]);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

static void add_pacing(struct buffer *out, const struct pacing *pacing)
{
    if (!pacing->totals.count) {
        json_add_text(out, "frames", NULL);
        return;
    }
    json_open(out, "frames", '{');
    frame_totals_add_json(out, &pacing->totals);
    stutters_add_json(out, pacing->stutters, pacing->stutter_count);
    json_close(out, '}');
}

static void add_prediction(struct buffer *out, const struct answer *answer)
{
    json_add_int(out, "recorded_ns", answer_recorded(answer));
    if (answer->steps.stand_for_run)
        add_time(out, "recorded_step_ns", answer_step_time(answer, false));
    if (!answer->has_prediction) {
        json_add_text(out, "predicted_ns", NULL);
        return;
    }
    add_time(out, "predicted_ns", answer_predicted(answer));
    if (answer->steps.stand_for_run)
        add_time(out, "predicted_step_ns", answer_step_time(answer, true));
    json_add_bool(out, "path_changes", answer_changes_path(answer));
}

void answer_add_json(struct buffer *out, const struct answer *answer, bool short_names)
{
    struct writing writing = {out, answer, short_names};
    json_add_text(out, "verdict", bound_names[answer->verdict]);
    json_add_text(out, "summary", answer->summary);
    add_prediction(out, answer);
    add_findings(&writing);
    json_open(out, "scope", '{');
    add_interval(out, answer->scope);
    json_close(out, '}');
    json_open(out, "bound_ns", '{');
    for (size_t i = 0; i < BOUND_COUNT; i++)
        json_add_int(out, bound_names[i], answer->symptoms.bounds[i]);
    json_close(out, '}');
    json_add_int(out, "inferred_ns", answer->symptoms.inferred);
    add_ledger(&writing, "critical_path", &answer->symptoms.all, MOST_ENTRIES);
    json_add_int(out, "start_up_ns", answer->before.total);
    add_ledger(&writing, "start_up", &answer->before, MOST_EVIDENCE);
    json_add_int(out, "wind_down_ns", answer->after.total);
    add_ledger(&writing, "wind_down", &answer->after, MOST_EVIDENCE);
    add_steps(&writing);
    add_pacing(out, &answer->pacing);
    add_job(out, answer->job);
    json_open(out, "notes", '[');
    vec_each (note, &answer->notes)
        json_add_text(out, NULL, *note);
    json_close(out, ']');
}

static void add_run(struct buffer *out, const char *key, const struct run_profile *run)
{
    json_open(out, key, '{');
    json_add_text(out, "verdict", bound_names[run->verdict]);
    add_time(out, "recorded_ns", run->length[BASIS_RUN].time);
    add_time(out, "kernel_ns", run->kernel_time);
    if (run->step_kind) {
        add_time(out, "step_ns", run->length[BASIS_STEP].time);
        json_add_int(out, "steps", (int64_t)run->length[BASIS_STEP].count);
    }
    json_open(out, "findings", '[');
    vec_each (finding, &run->findings)
        json_add_text(out, NULL, finding->kind);
    json_close(out, ']');
    json_close(out, '}');
}

void diff_add_json(struct buffer *out, const struct diff *diff)
{
    json_add_text(out, "verdict", judgement_names[diff->length.judgement]);
    json_add_text(out, "per", diff->basis == BASIS_STEP ? "step" : "run");
    json_add_real(out, "change_percent", round(100 * difference_growth(&diff->length)) / 100);
    json_add_bool(out, "little_in_common", diff_has_little_in_common(diff));
    add_run(out, "before", &diff->runs[0]);
    add_run(out, "after", &diff->runs[1]);
    json_open(out, "summary", '[');
    vec_each (sentence, &diff->sentences)
        json_add_text(out, NULL, *sentence);
    json_close(out, ']');
}
