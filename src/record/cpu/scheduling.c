#include "record/cpu/scheduling.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "record/recording.h"

#define METER_STEP (10 * NS_PER_MS)
/* A thread that is back on its CPU within this time has stayed there. */
#define LONGEST_ABSENCE NS_PER_MS

static const uint32_t PROGRAM_COLOR = 0xff4a7fd6;
static const uint32_t OTHER_COLORS[] = {0xff5fae84, 0xffd39a52, 0xffa483cf, 0xff54aab5,
                                        0xffd2808e, 0xffa3a852, 0xff8893a6};

static void meter_show(struct model *model, struct meter *meter, int64_t ts, double percent)
{
    if (round(percent) != meter->shown)
        model_counter(model, meter->track, ts, meter->shown = round(percent));
}

static void meter_advance(struct model *model, struct meter *meter, int64_t ts, long capacity)
{
    int64_t step = meter->since - meter->since % METER_STEP;
    ts = MAX(ts, meter->since);
    if (ts >= step + METER_STEP) {
        meter->busy += meter->level * (step + METER_STEP - meter->since);
        meter_show(model, meter, step, 100 * (double)meter->busy / (double)(capacity * METER_STEP));
        if (ts >= step + 2 * METER_STEP)
            meter_show(model, meter, step + METER_STEP, 100.0 * meter->level / (double)capacity);
        meter->since = ts - ts % METER_STEP;
        meter->busy = 0;
    }
    meter->busy += meter->level * (ts - meter->since);
    meter->since = ts;
}

/* The last step has ended early. */
static void meter_finish(struct model *model, struct meter *meter, int64_t ts, long capacity)
{
    if (!meter->track)
        return;
    meter_advance(model, meter, ts, capacity);
    int64_t length = meter->since % METER_STEP;
    if (length)
        meter_show(model, meter, meter->since - length,
                   100 * (double)meter->busy / (double)(capacity * length));
    meter_show(model, meter, meter->since, 0);
    meter->busy = 0;
}

uint32_t cpus_track(struct recording *recording)
{
    struct cpus *cpus = &recording->cpus;
    if (!cpus->track) {
        cpus->track = model_add_named_track(recording->model, 0, "cpus", "CPUs", 0);
        cpus->count = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    }
    return cpus->track;
}

static void count_running(struct task *task, int64_t ts, int change)
{
    struct recording *recording = task->image->recording;
    struct meter *own = &task->schedule.use, *all = &recording->cpus.use;
    if (!own->track)
        own->track = model_add_counter(recording->model, task_track(task), "CPU use", "%");
    if (!all->track)
        all->track =
            model_add_counter(recording->model, cpus_track(recording), "Total CPU use", "%");
    meter_advance(recording->model, own, ts, 1);
    meter_advance(recording->model, all, ts, recording->cpus.count);
    own->level += change;
    all->level += change;
}

/* All rows up to it are added, so that they stand in order. */
static const struct cpu_row *row_of_cpu(struct recording *recording, uint32_t cpu)
{
    struct cpus *cpus = &recording->cpus;
    while (cpus->rows.count <= cpu) {
        char name[32];
        snprintf(name, sizeof name, "CPU %zu", cpus->rows.count);
        struct cpu_row row = {
            model_add_named_track(recording->model, cpus_track(recording), "cpu", name, 0),
            model_label(recording->model, (struct label){name, "sched"})};
        *vec_push(&cpus->rows) = row;
    }
    return &cpus->rows.items[cpu];
}

static void store_stay(struct task *task)
{
    struct recording *recording = task->image->recording;
    struct schedule *schedule = &task->schedule;
    struct time_span stay = schedule->stay;
    if (stay.end > stay.begin)
        model_span(recording->model,
                   &(struct event){task_row(task, &schedule->core_track, "core", "Core"),
                                   row_of_cpu(recording, schedule->cpu)->label, .kind = KIND_CORE,
                                   .ts = stay.begin, .dur = stay.end - stay.begin});
    schedule->stay.begin = stay.end;
}

static void store_run(struct task *task, struct event run)
{
    struct image *image = task->image;
    struct recording *recording = image->recording;
    if (!task->schedule.label) {
        bool is_program = image->pid == recording->images.all.items[0]->pid;
        uint32_t color =
            is_program ? PROGRAM_COLOR : OTHER_COLORS[image->pid % COUNT_OF(OTHER_COLORS)];
        task->schedule.label =
            model_label(recording->model, (struct label){task->name, "sched", .color = color});
    }
    struct arg args[] = {recording_arg(recording, WIRE_KEY_pid, image->pid),
                         recording_arg(recording, WIRE_KEY_tid, task->tid)};
    run.track = row_of_cpu(recording, task->schedule.cpu)->track;
    run.label = task->schedule.label;
    run.kind = KIND_CPU;
    run.args = args;
    run.arg_count = COUNT_OF(args);
    model_span(recording->model, &run);
    image->cpu_time += run.dur;
    task->schedule.stay.end = run.ts + run.dur;
}

static void change_state(struct task *task, int64_t ts, enum thread_state state, unsigned flags)
{
    static const char *const names[STATE_COUNT] = {NULL,
                                                   "Running",
                                                   "Unscheduled",
                                                   "Waiting",
                                                   "In an OS call",
                                                   "Possibly running",
                                                   "Possibly waiting"};
    struct recording *recording = task->image->recording;
    struct schedule *schedule = &task->schedule;
    bool was_running = schedule->state == STATE_RUNNING;
    ts = MAX(ts, schedule->since);
    if (schedule->state && ts > schedule->since) {
        uint32_t *label = &recording->cpus.state_labels[schedule->state];
        if (!*label)
            *label = model_label(recording->model, (struct label){names[schedule->state], "sched"});
        struct arg cpu = recording_arg(recording, WIRE_KEY_cpu, schedule->cpu);
        struct event event = {task_row(task, &schedule->state_track, "thread_state", "State"),
                              *label,
                              0,
                              KIND_THREAD_STATE,
                              flags,
                              schedule->since,
                              ts - schedule->since,
                              &cpu,
                              was_running};
        model_span(recording->model, &event);
        if (was_running)
            store_run(task, event);
    }
    if (was_running != (state == STATE_RUNNING))
        count_running(task, ts, was_running ? -1 : 1);
    schedule->state = state;
    schedule->since = ts;
}

void schedule_run(struct task *task, int64_t ts, uint32_t cpu)
{
    struct schedule *schedule = &task->schedule;
    if (schedule->state == STATE_RUNNING && schedule->cpu == cpu)
        return;
    change_state(task, ts, STATE_RUNNING, 0);
    if (cpu != schedule->cpu || !schedule->stay.end || ts - schedule->stay.end > LONGEST_ABSENCE) {
        store_stay(task);
        schedule->stay = (struct time_span){schedule->since, schedule->since};
    }
    schedule->cpu = cpu;
}

static void pass_calls(struct schedule *schedule, int64_t ts)
{
    struct time_span *calls = schedule->calls.items;
    while (schedule->calls_passed < schedule->calls.count && calls[schedule->calls_passed].end < ts)
        schedule->calls_passed++;
    if (schedule->calls_passed > schedule->calls.count / 2) {
        schedule->calls.count -= schedule->calls_passed;
        memmove(calls, calls + schedule->calls_passed, schedule->calls.count * sizeof *calls);
        schedule->calls_passed = 0;
    }
}

void schedule_leave(struct task *task, int64_t ts, bool could_run)
{
    struct schedule *schedule = &task->schedule;
    pass_calls(schedule, ts);
    bool is_in_call = ts >= schedule->in_call_since ||
                      (schedule->calls_passed < schedule->calls.count &&
                       schedule->calls.items[schedule->calls_passed].begin <= ts);
    change_state(task, ts,
                 could_run    ? STATE_UNSCHEDULED
                 : is_in_call ? STATE_IN_OS_CALL
                              : STATE_WAITING,
                 0);
}

void schedule_end(struct task *task, int64_t ts, unsigned flags)
{
    if (!task->schedule.state)
        return;
    change_state(task, ts, STATE_NONE, flags);
    store_stay(task);
    meter_finish(task->image->recording->model, &task->schedule.use, ts, 1);
}

void schedule_begin_estimates(struct task *task, int64_t ts)
{
    if (!task->schedule.state)
        change_state(task, ts, STATE_POSSIBLY_RUNNING, 0);
}

void schedule_note_call(struct task *task, int64_t begin, int64_t end, bool is_stored)
{
    struct schedule *schedule = &task->schedule;
    if (task->image->is_watched) {
        pass_calls(schedule, task->image->recording->cpus.reached);
        *vec_push(&schedule->calls) = (struct time_span){begin, end};
    } else if (schedule->state && is_stored) {
        change_state(task, MIN(begin, schedule->in_call_since), STATE_POSSIBLY_WAITING, 0);
        change_state(task, end, STATE_POSSIBLY_RUNNING, 0);
    }
}

void cpus_finish(struct recording *recording, int64_t end)
{
    meter_finish(recording->model, &recording->cpus.use, end, recording->cpus.count);
    vec_free(&recording->cpus.rows);
}
