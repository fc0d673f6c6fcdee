/* Threads' states and the CPUs' rows: from the kernel's switches, or estimated from OS calls. */
#pragma once

#include "model/model.h"

struct recording;
struct task;

enum thread_state {
    STATE_NONE,
    STATE_RUNNING,
    STATE_UNSCHEDULED, /* it could run, but has no CPU */
    STATE_WAITING,
    STATE_IN_OS_CALL, /* waiting, within a traced call */
    STATE_POSSIBLY_RUNNING,
    STATE_POSSIBLY_WAITING,
    STATE_COUNT,
};

/* The share of time in which something ran, as a counter. */
struct meter {
    uint32_t track;
    int level; /* how many are running */
    int64_t since, busy; /* within the step that `since` lies in */
    double shown;
};

struct time_span {
    int64_t begin, end;
};

struct schedule {
    enum thread_state state;
    int64_t since;
    uint32_t cpu, state_track, core_track;
    uint32_t label; /* for the CPUs' rows; 0 when it must be made anew */
    struct time_span stay; /* on that CPU, and not yet stored */
    struct meter use;
    int64_t in_call_since; /* INT64_MAX outside OS calls */
    VEC(struct time_span) calls; /* that perf's records have yet to reach */
    size_t calls_passed;
};

struct cpu_row {
    uint32_t track, label;
};

struct cpus {
    uint32_t track;
    VEC(struct cpu_row) rows;
    struct meter use;
    long count;
    int64_t reached; /* the time of perf's latest record */
    uint32_t state_labels[STATE_COUNT];
};

/* Does nothing if it is running there already. */
void schedule_run(struct task *task, int64_t ts, uint32_t cpu);
void schedule_leave(struct task *task, int64_t ts, bool could_run);
void schedule_end(struct task *task, int64_t ts, unsigned flags);

void schedule_begin_estimates(struct task *task, int64_t ts);
void schedule_note_call(struct task *task, int64_t begin, int64_t end, bool is_stored);

/* The row that holds the CPUs and the machine's counters. */
uint32_t cpus_track(struct recording *recording);
void cpus_finish(struct recording *recording, int64_t end);
