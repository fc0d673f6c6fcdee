/* A traced process as the recorder sees it: its segment, its rings and its rows. */
#pragma once

#include "model/memory.h"
#include "model/nest.h"
#include "record/recording.h"
#include "wire/segment.h"

/* One thread's rows for one channel. Each is added when it is first needed. */
struct channel {
    struct scope scope; /* number 0 until declared */
    enum event_kind kind;
    bool is_lower; /* as in wire_channel */
    struct nest *nest;
    uint32_t detached_track;
    struct event_ref last_ended;
};

struct open_call {
    enum wire_os_function function;
    uint32_t stack;
    int64_t ts;
    uint64_t object, frame;
    bool was_looked_at;
};

struct open_calls {
    struct open_call *items;
    size_t count, capacity;
};

struct python_call {
    int64_t ts;
    uint32_t function; /* of the process, from 1 */
};

struct python_calls {
    VEC(struct python_call) open;
    struct nest *nest; /* holds the outermost of them; NULL until one is stored */
};

/* The second of each pair is for its signal handlers' ring. */
struct thread {
    struct task *task;
    VEC(struct channel) channels[2];
    struct open_calls os_calls[2];
    struct python_calls python_calls;
    struct nest *gil; /* NULL until it is needed */
    enum wire_gil_state gil_state;
};

struct ring_reader {
    uint32_t offset, size; /* of its present bytes; 0 until the ring exists */
    uint64_t position, dropped;
    uint64_t free_locks[WIRE_OS_LOCK_COUNT];
    struct thread *thread;
    uint32_t stack; /* for the record that comes next */
    struct python_stack *python_stack; /* for the stack that comes next; may be NULL */
    uint32_t *functions; /* the process's, by the numbers that the ring has declared */
    bool in_handler;
    bool abandoned; /* the program wrote over it */
};

struct deferred_place {
    uint64_t ticks;
    size_t offset;
};

/* See deferred.h. */
struct deferred_queue {
    VEC(struct deferred_place) places;
    struct buffer bytes;
};

struct process {
    struct recording *recording;
    int64_t pid;
    struct image *image;
    uint32_t track, resource_track, brief_track;
    int pidfd; /* -1 if the process has to be polled */

    struct wire_segment *segment;
    size_t segment_size;
    bool capture_ended;
    struct {
        uint32_t seen; /* the switch, before the last drain */
        uint32_t plan_number; /* that it has been given */
        uint64_t held_by_plan;
        bool holds_capture, is_on, was_ever_paused;
        int64_t held_since[2]; /* the latest two times up to which its held spans are dealt with */
    } switching;
    uint64_t lost;
    VEC(struct ring_reader) rings;

    VEC(struct thread *) threads;
    struct map threads_by_tid;
    struct map started_ranges; /* by handle */
    struct interner counter_names;
    VEC(uint32_t) counter_tracks; /* by name */
    struct interner function_keys;
    VEC(struct traced_function) functions; /* by key */
    struct deferred_queue deferred;
    struct devices *devices; /* NULL until it uses one */
    struct cuda *cuda; /* likewise */
    struct vulkan *vulkan;
    struct nccl *nccl;
    struct pipelines *pipelines;
    struct memory_usage memory;
    struct brief_calls {
        uint64_t count, stored;
        uint32_t track;
    } brief_calls[WIRE_OS_FUNCTION_COUNT];
    int64_t last_look; /* at its OS calls */
};

/* Takes over the mapping. */
struct process *process_create(struct recording *recording, int64_t pid, const char *name,
                               int64_t ts, struct wire_segment *segment, size_t segment_size);
/* Takes in all that the process has published. Gives how many bytes that was. */
uint64_t process_drain(struct process *process);
/* Lets the process run on untraced. */
void process_end_capture(struct process *process);
/* Whether work that it launched between those times has yet to be heard of. */
bool process_awaits_work(const struct process *process, int64_t from, int64_t until);
/* Ends what is open, and frees it. Shared memory is only read. */
void process_close(struct process *process, int64_t ts, bool still_running);
/* Drains it a last time, and closes it. */
void process_finish(struct process *process, int64_t ts, bool still_running);

struct thread *process_thread(struct process *process, int64_t tid);
struct thread *process_begin_thread(struct process *process, int64_t tid);
struct nest *channel_nest(struct process *process, const struct ring_reader *ring,
                          struct channel *channel);
uint32_t channel_detached_track(struct process *process, struct thread *thread,
                                struct channel *channel);
