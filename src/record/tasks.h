/* Processes and threads, whichever source saw them first. Each gets its row when it first needs
 * one, and stays known until the recording ends. */
#pragma once

#include "record/cpu/scheduling.h"
#include "record/cpu/usage.h"
#include "record/python/samples.h"
#include "symbols/address_space.h"
#include "wire/records.h"

struct recording;

struct task {
    struct image *image;
    int64_t tid;
    char *name;
    bool has_name, named_by_user;
    bool is_live, has_ended; /* as far as perf has told */
    uint32_t track, os_track, sample_track, overhead_track, driver_track;
    struct schedule schedule;
    struct task_samples python;
};

/* A process, from a fork or exec to its exit or next exec. */
struct image {
    struct recording *recording;
    int64_t pid;
    char *name;
    uint32_t track;
    VEC(struct task *) tasks;
    struct map tasks_by_tid;
    size_t live_tasks; /* of those that perf has seen */
    int64_t cpu_time, began_at, ended_at;
    bool is_watched; /* by perf, which then tells of its mappings and its end */
    bool is_bare_fork; /* it has yet to exec, and has no probe */
    bool has_probe, had_probe, has_ended;
    bool is_left_out; /* by --ranks */
    bool communicates; /* it is its rank's own process, and not a helper of that */
    struct wire_rank rank;
    struct address_space space;
    int64_t next_space_reading;
    uint32_t unloads; /* those that the space takes into account */
    struct usage usage;
    struct image_samples python;
};

struct images {
    VEC(struct image *) all;
    struct map live, latest; /* by pid */
};

/* Ends the one that had the pid. */
struct image *image_begin(struct recording *recording, int64_t pid, const char *name, int64_t ts);
void image_end(struct image *image, int64_t ts, unsigned flags);
void image_rename(struct image *image, const char *name);
uint32_t image_track(struct image *image);

/* A probe has introduced itself, or has gone. */
struct image *image_claim(struct recording *recording, int64_t pid, const char *name, int64_t ts);
void image_release(struct image *image, int64_t ts, bool still_running);
/* Nothing more is recorded of the process and its forks. */
void image_leave_out(struct recording *recording, int64_t pid, int64_t ts);

void images_finish(struct recording *recording, int64_t end);

/* The latest with that id, or else a new one. */
struct task *image_task(struct image *image, int64_t tid);
void task_set_name(struct task *task, const char *name, bool by_user);
uint32_t task_track(struct task *task);
/* One of its rows, which is added if `*row` is 0. */
uint32_t task_row(struct task *task, uint32_t *row, const char *kind, const char *name);

static inline uint32_t task_overhead_row(struct task *task)
{
    return task_row(task, &task->overhead_track, "overhead", "Profiler overhead");
}
