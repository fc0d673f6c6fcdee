#include "record/cpu/event_counts.h"

#include <unistd.h>

#include "record/cpu/perf_access.h"

/* Each reading interrupts the CPUs that run the program. */
#define READ_EVERY (25 * NS_PER_MS)

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} counted[COUNTED_EVENTS] = {
    {"Page faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"Cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"Instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"Cache misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"Branch misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

void event_counts_watch(struct event_counts *counts, const struct perf_event_attr *like, pid_t pid,
                        int cpu)
{
    for (size_t i = 0; i < COUNTED_EVENTS; i++) {
        struct perf_event_attr event = {
            .type = counted[i].type,
            .config = counted[i].config,
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .disabled = like->enable_on_exec,
            .inherit = like->inherit,
            .exclude_kernel = like->exclude_kernel,
            .exclude_hv = true,
            .enable_on_exec = like->enable_on_exec,
        };
        int fd = perf_event_open(&event, pid, cpu);
        if (fd >= 0)
            *vec_push(&counts->events[i].fds) = fd;
    }
}

void event_counts_read(struct event_counts *counts, struct recording *recording, int64_t now,
                       bool is_final)
{
    if (!is_final && now < counts->next_reading)
        return;
    for (size_t i = 0; i < COUNTED_EVENTS; i++) {
        struct event_count *event = &counts->events[i];
        double sum = 0;
        struct {
            uint64_t count, enabled, running;
        } reading;
        /* Events take turns where there are more than the CPU has counters. */
        vec_each (fd, &event->fds)
            if (read(*fd, &reading, sizeof reading) == sizeof reading && reading.running)
                sum += (double)reading.count * (double)reading.enabled / (double)reading.running;
        if (event->fds.count)
            rate_update(recording->model, &event->rate, cpus_track(recording), counted[i].name, now,
                        sum);
    }
    /* The kernel visits every thread for each reading. */
    int64_t took = timebase_now(&recording->timebase) - now;
    counts->next_reading = now + MAX(READ_EVERY, 100 * took);
}

void event_counts_free(struct event_counts *counts)
{
    for (size_t i = 0; i < COUNTED_EVENTS; i++) {
        vec_each (fd, &counts->events[i].fds)
            close(*fd);
        vec_free(&counts->events[i].fds);
    }
}
