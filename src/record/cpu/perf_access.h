/* What this machine lets us ask of perf_event_open. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

/* Gives a descriptor, or -1. `pid` -1 is every process, and `cpu` -1 every CPU. */
int perf_event_open(struct perf_event_attr *attributes, pid_t pid, int cpu);

struct perf_access {
    int failure; /* an errno; 0 if perf can be used */
    bool sees_kernel; /* else time in system calls gets no samples */
    bool counts_cycles;
};

struct perf_access perf_access_try(bool is_system_wide);
/* Says why it failed, and which setting would allow it. */
void perf_access_explain(int failure, bool is_system_wide, struct error *error);

/* For a period in cycles where they cannot be counted. */
double perf_cycles_per_ns(void);
