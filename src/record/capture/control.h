/* Decides when captures begin and end. A recording that has any is written to a spool, and a fork
 * cuts each report out of that while the recording goes on. */
#pragma once

#include "record/capture/options.h"
#include "record/capture/state.h"
#include "record/intake.h"

/* A capture, from when it is asked for until its report is written. */
struct window {
    int64_t start, end;
    char *reason;
    int64_t followed_at; /* when the samplers and all processes had been told of it */
    char *output; /* a path in place of the recording's next, or NULL */
    bool is_extra; /* ordered from outside, so the start condition has yet to be met */
    bool is_snapshot; /* of a capture that goes on, and will need the plain name */
    int client; /* a socket that waits for the report; 0 for none */
};

struct gate_news {
    int64_t ts;
    struct wire_gate_news told;
};

struct capture {
    struct intake *intake;
    const struct capture_options *options;
    pid_t program; /* 0 once it has ended */
    int64_t program_ended_at;
    int wait_status;
    bool is_hookable, has_greeted;

    struct wire_plan plan;
    uint32_t plan_number;
    bool is_armed; /* the options' own condition is in force */
    int64_t opens_at; /* by the recorder's clock; INT64_MAX for never */
    VEC(struct gate_news) news;
    uint64_t progress; /* the most that any process has made towards the condition */

    bool is_open, are_samplers_on;
    struct window current; /* also the one that is about to open */
    int64_t duration, captures_ended;
    unsigned holders;

    struct {
        char *stem; /* of the reports' paths */
        VEC(struct window) due; /* the first is being written, if there is a `pid` */
        pid_t pid;
        int pipe;
        unsigned last_number;
        int64_t begun;
        bool has_used_stem, has_killed, has_failed;
        VEC(char *) paths;
    } reports;

    struct {
        char *path; /* NULL while the recording goes straight into its report */
        int64_t next_tending;
        bool was_stuck;
    } spool;

    struct {
        int64_t count, next_look, covered_until;
        bool has_written_failure;
        struct map hung; /* the spans that have fired while still open */
        VEC(struct window) seen; /* each is a slow span itself */
    } slow;

    struct session_server *server;
    struct terminal *terminal;
    struct hud *hud;
};

/* The plan that probes start with. */
struct wire_plan capture_first_plan(const struct capture_options *options, double ticks_per_ns);

/* Before the program runs. Creates the report's file, or the spool, and gives its descriptor. */
int capture_prepare(struct capture *capture, struct intake *intake, pid_t program,
                    struct error *error);
/* Undoes that, if the program could not be started. */
void capture_abandon(struct capture *capture);
/* After intake_begin. */
void capture_begin(struct capture *capture, bool is_hookable);
/* After each intake_drain. */
void capture_advance(struct capture *capture);
/* Writes the reports that are left. All that was recorded must be in. */
void capture_finish(struct capture *capture, int64_t end);
void capture_free(struct capture *capture);

/* Whether the recording has gone into a spool, which is no report. */
static inline bool capture_has_spool(const struct capture *capture)
{
    return capture->spool.path;
}

static inline bool capture_is_writing(const struct capture *capture)
{
    return capture->reports.pid;
}

/* Orders from outside. `request` gives a reason, and may give an output and a client. Its texts are
 * taken over in any case. */
bool capture_start(struct capture *capture, struct window request, struct capture_limits limits,
                   struct error *error);
bool capture_stop(struct capture *capture, int client, struct error *error);
bool capture_snapshot(struct capture *capture, struct window request, struct error *error);
/* A hotkey, wherever it was pressed: starts or stops a capture, or takes a snapshot. */
void capture_toggle(struct capture *capture);

/* For the folder's other files. */
int64_t capture_now(struct capture *capture);
void capture_say(const struct capture *capture, const char *format, ...) PRINTF_LIKE(2, 3);
void capture_warn(const struct capture *capture, const char *format, ...) PRINTF_LIKE(2, 3);
void window_free(struct window *window);
