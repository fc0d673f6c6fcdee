/* Watching threads from outside, through perf_event_open: samples, switches, forks and mappings. */
#pragma once

#include "record/cpu/perf_access.h"
#include "record/recording.h"

/* A record is stamped a little before it can be read, and another CPU's may overtake it. */
#define PERF_LATENESS (2 * NS_PER_MS)

/* Watches a process that is about to exec, or one that `is_running`, and all that it starts. */
struct perf *perf_open(const struct sampling_options *options, struct perf_access access, pid_t pid,
                       bool is_running, struct error *error);
/* Once the recording has its model: says how it samples, and takes in a running process. */
void perf_begin(struct recording *recording);
/* Takes in the records up to that time. */
void perf_advance(struct recording *recording, int64_t horizon);
/* Applies only the process's mappings up to then. False if there are no new ones. */
bool perf_foresee_mappings(struct image *image, int64_t until);
/* When a process that has gone did end; `now` if perf cannot tell. */
int64_t perf_foresee_exit(struct image *image, int64_t now);
void perf_finish(struct recording *recording, int64_t end);
void perf_close(struct perf *perf);

/* Only for a process that was not running already. */
void perf_set_sampling(struct perf *perf, bool is_on);
bool perf_samples_cycles(const struct perf *perf);
