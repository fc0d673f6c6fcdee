/* A traced process as the recorder sees it: its segment, its rings and its rows. */
#pragma once

#include "model/nest.h"
#include "record/labels.h"
#include "record/timebase.h"
#include "wire/segment.h"

/* What all processes of a recording share. */
struct recording {
    struct model *model;
    struct timebase timebase;
    struct labels labels;
};

/* One thread's rows for one channel. Each is added when it is first needed. */
struct channel {
    struct scope scope; /* number 0 until declared */
    enum event_kind kind;
    struct nest *nest;
    uint32_t detached_track;
    struct event_ref last_ended;
};

struct thread {
    int64_t tid;
    char *name;
    bool named_by_user;
    uint32_t track, overhead_track;
    VEC(struct channel) channels[2]; /* the second for its signal handlers */
};

struct ring_reader {
    uint32_t offset, size; /* of its present bytes; 0 until the ring exists */
    uint64_t position, dropped;
    struct thread *thread;
    bool in_handler;
    bool abandoned; /* the program wrote over it */
};

struct process {
    struct recording *recording;
    int64_t pid;
    char *name;
    uint32_t track, resource_track;
    int pidfd; /* -1 if the process has to be polled */

    struct wire_segment *segment;
    size_t segment_size;
    bool capture_ended;
    uint64_t lost;
    VEC(struct ring_reader) rings;

    VEC(struct thread *) threads;
    struct map threads_by_tid;
    struct map started_ranges; /* by handle */
    struct interner counter_names;
    VEC(uint32_t) counter_tracks; /* by name */
    VEC(struct deferred *) deferred;
    struct devices *devices; /* NULL until it uses one */
};

/* Takes over the mapping. */
struct process *process_create(struct recording *recording, int64_t pid, const char *name,
                               struct wire_segment *segment, size_t segment_size);
/* Takes in all that the process has published. Gives how many bytes that was. */
uint64_t process_drain(struct process *process);
/* Lets the process run on untraced. */
void process_end_capture(struct process *process);
/* Drains it a last time, ends what is open, and frees it. */
void process_finish(struct process *process, bool still_running);

struct thread *process_thread(struct process *process, int64_t tid);
struct thread *process_begin_thread(struct process *process, int64_t tid);
void thread_set_name(struct process *process, struct thread *thread, const char *name,
                     bool by_user);
uint32_t thread_track(struct process *process, struct thread *thread);
struct nest *channel_nest(struct process *process, const struct ring_reader *ring,
                          struct channel *channel);
uint32_t channel_detached_track(struct process *process, struct thread *thread,
                                struct channel *channel);
