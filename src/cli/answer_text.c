#include "cli/answer_text.h"

#include <inttypes.h>

#include "analysis/frames/evidence.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"

enum { USUAL_WIDTH = 100, MOST_FINDINGS = 4, MOST_ENTRIES = 6, MOST_RANKS = 4, LONGEST_NAME = 70 };

static size_t width_of(const struct output *output)
{
    size_t width = terminal_width(output->fd);
    return width ? MAX(MIN(width, USUAL_WIDTH), 40) : USUAL_WIDTH;
}

void print_wrapped(struct output *output, int indent, const char *format, ...)
{
    struct buffer safe = {0};
    va_list arguments;
    va_start(arguments, format);
    char *text = xvformat(format, arguments);
    va_end(arguments);
    text_add_terminal(&safe, text);
    size_t width = width_of(output) - (size_t)indent;
    for (const char *line = buffer_text(&safe); *line; line += *line == ' ') {
        const char *space = strlen(line) > width ? memrchr(line, ' ', width) : NULL;
        int size = (int)(space ? space - line : (ptrdiff_t)strlen(line));
        buffer_format(&output->pending, "%*s%.*s\n", indent, "", size, line);
        line += size;
    }
    vec_free(&safe);
    free(text);
}

static double percent(const struct answer *answer, int64_t time)
{
    return 100 * (double)time / (double)MAX(interval_length(answer->scope), 1);
}

static void print_prediction(struct output *output, const struct answer *answer)
{
    double recorded = (double)answer_recorded(answer), predicted = answer_predicted(answer);
    struct buffer step = {0};
    if (answer->steps.stand_for_run)
        buffer_format(&step, ", and a step %s in place of %s",
                      format_duration(answer_step_time(answer, true)).text,
                      format_duration(answer_step_time(answer, false)).text);
    buffer_add_text(&output->pending, "\nWhat if\n");
    print_wrapped(output, 2, "The run would take %s in place of %s (%+.1f%%)%s.%s",
                  format_duration(predicted).text, format_duration(recorded).text,
                  recorded ? 100 * (predicted / recorded - 1) : 0, buffer_text(&step),
                  answer_changes_path(answer) ? " Another path takes over." : "");
    vec_free(&step);
}

static size_t print_job_findings(struct output *output, const struct job_verdict *job)
{
    for (size_t i = 0; job && i < job->findings.count; i++) {
        const struct job_finding *finding = &job->findings.items[i];
        struct buffer measure = {0};
        if (finding->cost)
            buffer_format(&measure, ": %s", format_duration((double)finding->cost).text);
        if (interval_length(finding->example))
            buffer_format(&measure, ", as at %s",
                          format_duration((double)finding->example.from).text);
        print_wrapped(output, 2, "%zu. %s%s", i + 1, finding->title, buffer_text(&measure));
        print_wrapped(output, 5, "%s", finding->detail);
        print_wrapped(output, 5, "%s", finding->advice);
        vec_free(&measure);
    }
    return job ? job->findings.count : 0;
}

static void print_findings(struct output *output, const struct answer *answer)
{
    bool has_some = answer->findings.count || (answer->job && answer->job->findings.count);
    buffer_add_text(&output->pending, has_some ? "\nFindings\n" : "\nNo findings.\n");
    size_t before = print_job_findings(output, answer->job);
    size_t shown = MIN(answer->findings.count, MOST_FINDINGS - MIN(before, MOST_FINDINGS));
    for (size_t i = 0; i < shown; i++) {
        const struct finding *finding = &answer->findings.items[i];
        struct interval example = finding->evidence[0].example.time;
        print_wrapped(output, 2, "%zu. %s: %s (%.0f%%), as at %s", before + i + 1, finding->title,
                      format_duration((double)finding->cost).text, percent(answer, finding->cost),
                      format_duration((double)example.from).text);
        print_wrapped(output, 5, "%s", finding->detail);
        print_wrapped(output, 5, "%s", finding->advice);
    }
    if (answer->findings.count > shown)
        print_wrapped(output, 2, "-f json lists %zu more.", answer->findings.count - shown);
}

static int compare_by_blame(const void *left, const void *right)
{
    const struct rank_summary *a = left, *b = right;
    return a->times.caused != b->times.caused ? COMPARE(b->times.caused, a->times.caused)
                                              : COMPARE(a->number, b->number);
}

static void print_ranks(struct output *output, const struct job_verdict *job)
{
    size_t count = job->ranks.count;
    struct rank_summary *ranks = xmemdup(job->ranks.items, count * sizeof *ranks);
    qsort(ranks, count, sizeof *ranks, compare_by_blame);
    buffer_format(&output->pending,
                  "\nRanks, by the waiting that they caused\n  %6s%10s%10s%10s%10s\n", "Rank",
                  "Compute", "Comm", "Wait", "Caused");
    for (const struct rank_summary *rank = ranks; rank < ranks + MIN(count, MOST_RANKS); rank++) {
        const int64_t times[] = {rank->times.compute, rank->times.transfer, rank->times.wait,
                                 rank->times.caused};
        buffer_format(&output->pending, "  %6" PRId64, rank->number);
        for (size_t i = 0; i < COUNT_OF(times); i++) {
            struct short_text time = format_duration((double)times[i]);
            buffer_format(&output->pending, "%*s%s", (int)(10 - MIN(text_width(time.text), 9)), "",
                          time.text);
        }
        buffer_add_char(&output->pending, '\n');
    }
    if (count > MOST_RANKS)
        print_wrapped(output, 2, "tutti stats -r rank_sum lists all %s.",
                      format_count((int64_t)count).text);
    print_wrapped(output, 2, "%s", job->clocks);
    vec_each (note, &job->notes)
        print_wrapped(output, 2, "Note: %s.", *note);
    free(ranks);
}

static void print_path(struct output *output, const struct answer *answer)
{
    const struct ledger *all = &answer->symptoms.all;
    struct buffer name = {0}, safe = {0};
    buffer_format(&output->pending, "\nCritical path%s (%s)\n",
                  answer->steps.stand_for_run ? " of the steady steps" : "",
                  format_duration((double)all->total).text);
    size_t count = MIN(all->entries.count, MOST_ENTRIES), kind_width = 7;
    for (size_t i = 0; i < count; i++)
        kind_width =
            MAX(kind_width,
                strlen(path_kind_name(graph_name(answer->graph, all->entries.items[i].name))));
    for (size_t i = 0; i < count; i++) {
        const struct ledger_entry *entry = &all->entries.items[i];
        struct short_text time = format_duration((double)entry->time);
        name.count = safe.count = 0;
        findings_add_name(&name, answer->graph, entry);
        text_add_terminal(&safe, buffer_text(&name));
        buffer_format(&output->pending, "  %5.1f%%  %*s%s  %-*s ", percent(answer, entry->time),
                      (int)(8 - MIN(text_width(time.text), 8)), "", time.text, (int)kind_width,
                      path_kind_name(graph_name(answer->graph, entry->name)));
        text_add_clipped(&output->pending, buffer_text(&safe), width_of(output) - 22 - kind_width);
        buffer_add_char(&output->pending, '\n');
    }
    vec_free(&name);
    vec_free(&safe);
}

static void print_outside(struct output *output, const struct answer *answer, const char *title,
                          const struct ledger *ledger)
{
    struct buffer name = {0};
    if (ledger->total <= answer_recorded(answer) / 50)
        return;
    findings_add_name(&name, answer->graph, ledger->entries.items);
    print_wrapped(output, 2, "%s: %s, of which %s in %s", title,
                  format_duration((double)ledger->total).text,
                  format_duration((double)ledger->entries.items->time).text, buffer_text(&name));
    vec_free(&name);
}

static void print_start_and_end(struct output *output, const struct answer *answer)
{
    size_t warm_up = answer->steps.all.count - answer->steps.steady_count;
    char *title = xformat(warm_up ? "Start-up, with %zu step%s of warm-up" : "Start-up", warm_up,
                          warm_up == 1 ? "" : "s");
    print_outside(output, answer, title, &answer->before);
    print_outside(output, answer, "After the last step", &answer->after);
    free(title);
}

static void print_frames(struct output *output, const struct answer *answer)
{
    const struct pacing *pacing = &answer->pacing;
    const struct frame_totals *totals = &pacing->totals;
    buffer_add_text(&output->pending, "\nFrames\n");
    print_wrapped(output, 2, "Median %s, 99th percentile %s, longest %s",
                  format_duration((double)totals->percentiles[FRAME_P50]).text,
                  format_duration((double)totals->percentiles[FRAME_P99]).text,
                  format_duration((double)totals->worst).text);
    print_wrapped(output, 2, "The CPU bound %s, the GPU %s and presentation %s",
                  format_count(totals->bounds[FRAME_CPU]).text,
                  format_count(totals->bounds[FRAME_GPU]).text,
                  format_count(totals->bounds[FRAME_PRESENTATION]).text);
    for (size_t i = 0; i < MIN(pacing->stutter_count, MOST_ENTRIES); i++) {
        const struct judged_frame *stutter = &pacing->stutters[i];
        char *evidence = stutter_evidence(stutter);
        print_wrapped(output, 2, "Frame %" PRId64 ", at %s, took %s (%s): %s",
                      stutter->measured.number,
                      format_duration((double)stutter->measured.span.ts).text,
                      format_duration((double)stutter->measured.span.dur).text,
                      stutter_cause_names[stutter->cause], evidence);
        free(evidence);
    }
    if (totals->stutters > MOST_ENTRIES)
        print_wrapped(output, 2, "tutti stats -r frame_trace lists %s more stutters.",
                      format_count(totals->stutters - MOST_ENTRIES).text);
    print_start_and_end(output, answer);
}

static void print_steps(struct output *output, const struct answer *answer)
{
    const struct steps *steps = &answer->steps;
    struct buffer name = {0};
    buffer_format(&output->pending, "\nSteps, from %s\n", steps->origin);
    vec_each (kind, &steps->kinds) {
        name.count = 0;
        text_add_clipped(&name, kind->name, LONGEST_NAME);
        if (kind->count == 1)
            print_wrapped(output, 2, "1 x %s: %s", buffer_text(&name),
                          format_duration(kind->median).text);
        else if (kind->count)
            print_wrapped(output, 2, "%s x %s: median %s, from %s to %s, deviation %s",
                          format_count((int64_t)kind->count).text, buffer_text(&name),
                          format_duration(kind->median).text, format_duration(kind->shortest).text,
                          format_duration(kind->longest).text,
                          format_duration(kind->deviation).text);
    }
    for (size_t i = 0; i < answer->slow_step_count; i++) {
        const struct slow_step *slow = &answer->slow_steps[i];
        name.count = 0;
        findings_add_name(&name, answer->graph,
                          &(struct ledger_entry){slow->name, .function = NONE});
        print_wrapped(output, 2, "Step %td, at %s, took %s, with %s more in %s",
                      slow->step - steps->all.items,
                      format_duration((double)slow->step->time.from).text,
                      format_duration((double)interval_length(slow->step->time)).text,
                      format_duration((double)slow->excess).text, buffer_text(&name));
    }
    print_start_and_end(output, answer);
    vec_free(&name);
}

void answer_print(struct output *output, const struct answer *answer)
{
    print_wrapped(output, 0, "%s", answer->summary);
    if (answer->graph->last == NONE || !answer->symptoms.all.total)
        return;
    if (answer->has_prediction)
        print_prediction(output, answer);
    print_findings(output, answer);
    if (answer->job)
        print_ranks(output, answer->job);
    print_path(output, answer);
    if (answer->pacing.totals.count)
        print_frames(output, answer);
    else if (answer->steps.origin)
        print_steps(output, answer);
    buffer_add_text(&output->pending, answer->notes.count ? "\n" : "");
    vec_each (note, &answer->notes)
        print_wrapped(output, 0, "%s", *note);
}
