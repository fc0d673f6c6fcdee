#include "analysis/answer/findings.h"

#include <math.h>

#include "base/text.h"

enum { LONGEST_NAME = 70 };

/* In a detail, @ stands for where most of the time went, and # for what it came about through.
 * A part between bars is left out if that is not known, and one between tildes if both are one. */
static const struct wording {
    int least_percent;
    bool is_about_cause;
    const char *kind, *title, *detail, *advice;
} wordings[SYMPTOM_COUNT] = {
    [SYMPTOM_INPUT] = {5, true, "input_starvation", "Input starvation",
                       "The run waits for its input| in #|~, most of all in @~.",
                       "Prepare the next batch while this one runs: raise the loader's workers and "
                       "prefetch, or make loading cheaper."},
    [SYMPTOM_GIL] = {10, false, "gil_contention", "GIL contention",
                     "Threads wait for the GIL while another runs @.",
                     "Move that work to a process, or into native code that releases the GIL."},
    [SYMPTOM_LOCK] = {5, false, "lock_contention", "Lock contention",
                      "Threads wait| in #| while the lock's holder runs @.",
                      "Do that work outside the lock, or give each thread data of its own."},
    [SYMPTOM_ALLOCATION] =
        {5, false, "allocation_in_loop", "Allocation in the loop",
         "Memory is allocated or freed between pieces of work, most of all in @.",
         "Allocate once before the loop and reuse the buffers, or take them from "
         "a pool."},
    [SYMPTOM_PAGEABLE_COPY] =
        {5, false, "pageable_copy", "Pageable copies",
         "Nothing computes during @, which uses pageable memory.",
         "Copy from pinned memory, asynchronously and on a stream of its own; "
         "or keep the data on the device."},
    [SYMPTOM_COPY] = {8, false, "synchronous_copy", "Synchronous copies",
                      "Nothing computes during @.",
                      "Copy a step ahead, asynchronously and on a stream of its own; or keep the "
                      "data on the device."},
    [SYMPTOM_COMMUNICATION] = {5, false, "exposed_communication", "Communication not overlapped",
                               "Nothing computes during @.",
                               "Start it as soon as its data is ready, on a stream of its own, and "
                               "compute meanwhile."},
    [SYMPTOM_SYNC] = {8, true, "needless_sync", "Needless syncs",
                      "The host waits for the device| in #|, and the device then for the host~, "
                      "most of all in @~.",
                      "Wait only where a result is needed: read results later, or once for many "
                      "launches."},
    [SYMPTOM_LAUNCH] = {8, true, "launch_bound", "Launch-bound tiny kernels",
                        "Runs of tiny kernels|, such as #,| end faster than they can be launched.",
                        "Fuse them into fewer and larger kernels, or launch them as a graph."},
    [SYMPTOM_SERIAL] = {8, false, "serialised_work", "Work serialised on one queue",
                        "@ waits in its queue behind work that is likely to be independent of it.",
                        "If neither needs the other's result, give each a queue of its own."},
    [SYMPTOM_OCCUPANCY] = {10, false, "low_occupancy", "Low occupancy",
                           "@ leaves most of the GPU's warps unused.",
                           "Launch more blocks, or let each use fewer registers or less shared "
                           "memory."},
    [SYMPTOM_IO] = {10, false, "blocking_io", "Blocking I/O", "The run waits in @.",
                    "Do it on another thread, ahead of need and in larger pieces."},
    [SYMPTOM_SLEEP] = {10, false, "sleep", "Sleeping",
                       "The run sleeps, or waits out a timeout, in @.",
                       "Wait for the event itself, in place of a fixed time."},
    [SYMPTOM_HOST] = {15, false, "slow_host", "Host work starves the device",
                      "The device has nothing to do while the host works, most of all in @.",
                      "Make that faster, or launch the device's next work before it."},
    [SYMPTOM_PREEMPTION] = {20, false, "cpu_oversubscription", "CPU oversubscription",
                            "Threads are ready to run but have no CPU, most of all in @.",
                            "Run no more threads than there are cores; check OMP_NUM_THREADS and "
                            "the number of workers."},
};

static const struct wording throttling = {
    5,
    false,
    "cpu_throttling",
    "CPU throttling",
    "The cgroup's CPU quota stops the program's threads, most of all in @.",
    "Raise the container's CPU limit, or run no more threads than it pays for."};

static const char *plain_name(const struct graph *graph, uint32_t index)
{
    const struct path_name *name = graph_name(graph, index);
    return index == NAME_OTHER          ? "untraced code"
           : name->kind == KIND_SAMPLED ? name->shown + strlen(SAMPLED_PREFIX)
                                        : name->shown;
}

void findings_add_name(struct buffer *out, const struct graph *graph,
                       const struct ledger_entry *entry)
{
    unsigned kind = graph_name(graph, entry->name)->kind;
    bool is_call = kind == KIND_OS || kind == KIND_API;
    text_add_clipped(out, plain_name(graph, entry->name), LONGEST_NAME);
    if (entry->function == NONE)
        return;
    const char *function = plain_name(graph, entry->function), *caller = strstr(function, " (in ");
    char *alone =
        xformat("%.*s", (int)(caller ? (size_t)(caller - function) : strlen(function)), function);
    buffer_add_text(out, is_call ? " (in " : " > ");
    text_add_clipped(out, alone, LONGEST_NAME);
    buffer_add_text(out, is_call ? ")" : "");
    free(alone);
}

static char *detail_of(const char *pattern, const struct graph *graph, const struct ledger *own,
                       const struct ledger *through)
{
    struct buffer text = {0};
    bool is_left_out = false;
    for (; *pattern; pattern++)
        if (*pattern == '|')
            is_left_out = !is_left_out && !through->total;
        else if (*pattern == '~')
            is_left_out = !is_left_out && through->total &&
                          own->entries.items->name == through->entries.items->name;
        else if (!is_left_out && (*pattern == '@' || *pattern == '#'))
            findings_add_name(&text, graph, (*pattern == '@' ? own : through)->entries.items);
        else if (!is_left_out)
            buffer_add_char(&text, *pattern);
    return buffer_text(&text);
}

static void add_evidence(struct finding *finding, const struct ledger *ledger, size_t limit)
{
    for (size_t i = 0; i < MIN(ledger->entries.count, limit); i++) {
        const struct ledger_entry *entry = &ledger->entries.items[i];
        bool is_wanted =
            finding->evidence_count < MOST_EVIDENCE && (!i || entry->time >= ledger->total / 10);
        for (size_t known = 0; known < finding->evidence_count; known++)
            is_wanted &= finding->evidence[known].name != entry->name;
        if (is_wanted)
            finding->evidence[finding->evidence_count++] = *entry;
    }
}

static void add_finding(struct findings *findings, const struct wording *wording,
                        const struct symptoms *symptoms, const struct graph *graph,
                        const struct ledger *own, const struct ledger *through, int64_t cost)
{
    if (!own->total || (double)cost * 100 < (double)symptoms->all.total * wording->least_percent)
        return;
    struct finding *finding = vec_push(findings);
    *finding = (struct finding){wording->kind, wording->title, wording->advice,
                                detail_of(wording->detail, graph, own, through), cost};
    add_evidence(finding, through, wording->is_about_cause);
    add_evidence(finding, own, MOST_EVIDENCE);
    add_evidence(finding, through, 1);
}

/* The share of the whole run for which its cgroup was stopped. */
static double throttled_share(const struct graph *graph)
{
    const struct catalog *catalog = &graph->store->catalog;
    const char *time = catalog_meta(catalog, "cpu_throttled");
    double share = time && catalog->end > 0 ? strtod(time, NULL) / (double)catalog->end : 0;
    return fmin(fmax(share, 0), 1);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : strcmp(a->kind, b->kind);
}

void findings_sort(struct findings *findings)
{
    vec_sort(findings, compare_findings);
}

struct findings findings_of(const struct symptoms *symptoms, const struct graph *graph)
{
    struct findings findings = {0};
    const struct ledger *preempted = &symptoms->of[SYMPTOM_PREEMPTION];
    int64_t throttled = (int64_t)(throttled_share(graph) * (double)symptoms->all.total);
    bool is_throttled = throttled > preempted->total / 2;
    for (enum symptom i = 0; i < SYMPTOM_COUNT; i++)
        if (i != SYMPTOM_PREEMPTION || !is_throttled)
            add_finding(&findings, &wordings[i], symptoms, graph, &symptoms->of[i],
                        &symptoms->through[i], symptoms->of[i].total);
    /* Without the kernel's switches, the cgroup's own count is all there is. */
    if (is_throttled)
        add_finding(&findings, &throttling, symptoms, graph,
                    preempted->total ? preempted : &symptoms->all,
                    &symptoms->through[SYMPTOM_PREEMPTION],
                    preempted->total ? MIN(preempted->total, throttled) : throttled);
    findings_sort(&findings);
    return findings;
}

void findings_free(struct findings *findings)
{
    vec_each (finding, findings)
        free(finding->detail);
    vec_free(findings);
}
