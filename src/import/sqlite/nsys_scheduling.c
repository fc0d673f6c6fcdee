/* SCHED_EVENTS says when a thread came onto a CPU or left it. Each change ends a span. */
#include <inttypes.h>
#include <stdio.h>

#include "import/sqlite/nsys.h"

/* In the sorter, a change is a row: `value` is the thread, `label` the CPU, and `kind` the state.
 */
enum { STATE_UNKNOWN, STATE_RUNNING };

static const char *const state_names[] = {
    "Not running", "Running", "Interruptible", "Uninterruptible", "Stopped",    "Terminated",
    "Unscheduled", "Waiting", "OS runtime",    "Initialized",     "Transition",
};

static void sort_changes(struct nsys *nsys, struct sorter *sorter)
{
    enum { TIME, THREAD, CPU, IS_IN, STATE };
    static const char *const columns[] = {"start", "globalTid", "cpu", "isSchedIn", "?threadState"};
    struct scan scan = scan_table(nsys->database, "SCHED_EVENTS", COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event;
        int64_t is_in, state = scan_int(&scan, STATE, STATE_UNKNOWN);
        if (state <= STATE_RUNNING || state >= (int64_t)COUNT_OF(state_names))
            state = STATE_UNKNOWN;
        if (!scan_number(&scan, IS_IN, &is_in))
            import_count(nsys->importer, &repair_unusable_event, 1);
        else if (scan_instant(&scan, TIME, &event))
            sorter_add(sorter,
                       &(struct row){.ts = event.ts,
                                     .id = sorter->count + 1,
                                     .value = scan_int(&scan, THREAD, 0),
                                     .label = (uint32_t)scan_int(&scan, CPU, 0),
                                     .kind = (uint8_t)(is_in ? STATE_RUNNING : state)},
                       NULL);
    }
}

static void add_cpu_span(struct nsys *nsys, const struct nsys_thread *thread, uint32_t cpu,
                         struct event event)
{
    struct model *model = nsys->model;
    char row[32];
    snprintf(row, sizeof row, "CPU %" PRIu32, cpu);
    uint32_t cpus = import_row(nsys->importer, 0, "cpus", "CPUs");
    event.track = import_row(nsys->importer, cpus, "cpu", row);
    const char *name = catalog_track(&model->store->catalog, thread->track)->name;
    event.label = model_label(model, (struct label){name, "sched"});
    event.kind = KIND_CPU;
    struct arg args[] = {model_int_arg(model, "pid", thread->pid),
                         model_int_arg(model, "tid", thread->tid)};
    event.args = args;
    event.arg_count = COUNT_OF(args);
    model_span(model, &event);
}

static void end_state(struct nsys *nsys, const struct row *began, int64_t end, unsigned flags)
{
    const struct nsys_thread *thread = nsys_thread(nsys, began->value);
    struct arg cpu = model_int_arg(nsys->model, "cpu", began->label);
    struct event event = {
        .track = import_row(nsys->importer, thread->track, "thread_state", "State"),
        .label = model_label(nsys->model, (struct label){state_names[began->kind], "sched"}),
        .kind = KIND_THREAD_STATE,
        .flags = flags,
        .ts = began->ts,
        .dur = end - began->ts,
        .args = &cpu,
        .arg_count = began->kind == STATE_RUNNING,
    };
    if (!import_check_times(nsys->importer, &event))
        return;
    model_span(nsys->model, &event);
    if (began->kind == STATE_RUNNING)
        add_cpu_span(nsys, thread, began->label, event);
}

static void apply_change(struct nsys *nsys, struct map *states, const struct row *change)
{
    static const struct repair unpaired = {
        SEVERITY_WARNING, "unpaired_switch",
        "threads came onto a CPU, or left it, twice in a row; the time between has no state"};
    struct row *state = map_get(states, (uint64_t)change->value);
    if (!state) {
        map_put(states, (uint64_t)change->value, xmemdup(change, sizeof *change));
        return;
    }
    if ((state->kind == STATE_RUNNING) == (change->kind == STATE_RUNNING))
        import_count(nsys->importer, &unpaired, 1);
    else
        end_state(nsys, state, change->ts, 0);
    *state = *change;
}

void nsys_read_scheduling(struct nsys *nsys)
{
    struct sorter changes = {0};
    struct map states = {0}; /* each thread's last change */
    int64_t latest = 0;
    sort_changes(nsys, &changes);
    const struct arg *args;
    for (const struct row *change; (change = sorter_next(&changes, &args));) {
        apply_change(nsys, &states, change);
        latest = change->ts;
    }
    map_each (slot, &states)
        if (((const struct row *)slot->value)->kind == STATE_RUNNING)
            end_state(nsys, slot->value, latest, ROW_CLIPPED);
    map_free(&states, free);
    import_free_sorter(nsys->importer, &changes);
}
