/* What all processes of a recording share. */
#pragma once

#include "record/cpu/scheduling.h"
#include "record/labels.h"
#include "record/python/selection.h"
#include "record/python/watch.h"
#include "record/ranks.h"
#include "record/recorder.h"
#include "record/stacks.h"
#include "record/tasks.h"
#include "record/timebase.h"
#include "record/wakeups.h"
#include "wire/os_calls.h"

struct recording {
    const struct record_options *options;
    struct model *model;
    struct timebase timebase;
    struct labels labels;
    struct images images;
    struct stacks stacks;
    struct wakeups wakeups;
    struct cpus cpus;
    bool has_inner_job; /* the program is itself a launcher of ranks */
    struct python_watch python;
    struct selection selection;
    struct capture *capture; /* NULL for a process that was running already */
    struct network_meter *network; /* NULL unless it was asked for */
    struct perf *perf; /* NULL where threads are not watched from outside */
    struct console *console; /* NULL unless the output is kept */
    const char *probe; /* its path, or NULL */
    uint32_t os_labels[WIRE_OS_FUNCTION_COUNT], gil_labels[WIRE_GIL_STATE_COUNT]; /* 0 until used */
    int64_t next_usage_poll, throttled_before;
};

void recording_begin(struct recording *recording, struct model *model,
                     const struct mailbox *mailbox);
/* Takes in what was watched from outside. All that probes wrote before `horizon` must be in. */
void recording_advance(struct recording *recording, int64_t horizon);
/* How long the recorder may sleep at most. */
int recording_longest_nap_ms(const struct recording *recording);
/* Takes in the last of that, and stops watching. */
void recording_take_last(struct recording *recording, int64_t end);
/* Ends what is still open. */
void recording_close(struct recording *recording, int64_t end);
/* That, and adds what only a report of the whole run has. */
void recording_complete(struct recording *recording, int64_t end);

static inline void recording_end(struct recording *recording, int64_t end)
{
    recording_take_last(recording, end);
    recording_complete(recording, end);
}

/* Also for one that never began. It leaves the model. */
void recording_free(struct recording *recording);
/* The recorder has a descriptor for each running process, and when attached, for each thread. */
void recording_raise_file_limit(void);

static inline struct arg recording_arg(struct recording *recording, enum wire_key key,
                                       int64_t value)
{
    return (struct arg){labels_key(&recording->labels, key), ARG_INT, value};
}
