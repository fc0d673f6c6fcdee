/* Who ended a wait: the last other thread to release its object while it lasted. */
#pragma once

#include "base/clock.h"
#include "model/model.h"

/* A write to a pipe is known for one only when it returns, which its reader may do first. */
#define WAKEUP_LATENESS (100 * NS_PER_MS)

struct recording;
struct task;

enum wakeup_object { WAKEUP_ADDRESS, WAKEUP_PIPE_DATA, WAKEUP_PIPE_ROOM, WAKEUP_PROCESS };

struct wakeup_event {
    enum wakeup_object type;
    uint64_t object; /* an address in the task's process, an inode or a pid */
    struct task *task;
    int64_t ts; /* of a release; of a wait, its end */
    const char *name; /* of a release; it must last */
    struct event_ref wait; /* id 0 for a release */
    uint64_t cause; /* of a release that is stored already, and so needs no name */
    bool is_named; /* a semaphore that other processes may share */
    bool is_join; /* so it depends on an end that came before it, too */
};

struct release {
    struct task *task;
    const char *name;
    int64_t ts;
    uint64_t id; /* 0 until it has woken someone, which makes it worth storing */
};

struct wakeups {
    VEC(struct wakeup_event) pending;
    struct map releases; /* the last of each object */
    struct release last_named;
    int64_t next_linking;
};

void wakeups_add(struct wakeups *wakeups, struct wakeup_event event);
/* Links the waits that ended before the horizon. */
void wakeups_link(struct recording *recording, int64_t horizon);
void wakeups_free(struct wakeups *wakeups);
