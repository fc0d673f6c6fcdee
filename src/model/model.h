/* The only door into a report. The recorder and every importer describe what happened through
 * these calls and those of nest.h and device.h, so rows and tables are the same for all.
 * Text may be any bytes: it is stored as valid UTF-8. Times are nanoseconds from the origin. */
#pragma once

#include "store/writer.h"

#define TEXT_LIMIT MIB /* longer text is cut, and counted */

struct model {
    struct store_writer *store;
    char *host;
    int64_t rank;
    int64_t last_process_id;
    uint32_t overflow_track;
    bool has_launches;
    VEC(struct nest *) nests;
    VEC(struct open_span *) started;
    size_t announced; /* the first so many of those are in a checkpoint */
    VEC(struct device *) devices;
    struct buffer repaired[3];
};

struct event {
    uint32_t track, label, stack;
    enum event_kind kind;
    unsigned flags; /* enum row_flag */
    int64_t ts, dur;
    const struct arg *args;
    size_t arg_count;
};

/* Enough of a stored event to link to it. Id 0 means none. */
struct event_ref {
    uint64_t id;
    int64_t ts, end;
};

/* Takes over the descriptor of an empty file, open for reading and writing. */
struct model *model_create(int fd);
/* Takes over a writer that may hold rows already. */
struct model *model_adopt(struct store_writer *store);
/* Makes all that is known at `now` recoverable, open spans included. */
void model_checkpoint(struct model *model, int64_t now);
/* Seals the report, which is at `path` unless that is NULL, and frees the model.
 * Gives the errno of the first write that failed, or 0. */
int model_finish(struct model *model, const char *path);
/* Frees the model without sealing. */
void model_free(struct model *model);

/* `host` and `rank` apply to the processes added afterwards. */
void model_set_host(struct model *model, const char *host, int64_t rank);
uint32_t model_add_process(struct model *model, int64_t pid, const char *name);
/* For a process that is learned to be a rank after some of its rows were added. */
void model_set_rank(struct model *model, uint32_t process, int64_t rank);
uint32_t model_add_thread(struct model *model, uint32_t process, int64_t tid, const char *name);
uint32_t model_add_named_track(struct model *model, uint32_t parent, const char *kind,
                               const char *name, unsigned flags);
uint32_t model_add_counter(struct model *model, uint32_t parent, const char *name,
                           const char *unit);
void model_rename(struct model *model, uint32_t track, const char *name);

/* For tracks that the calls above do not cover: a template with all that a child inherits. */
struct track model_child_of(const struct model *model, uint32_t parent, const char *kind,
                            const char *name);
/* Adds the track if its id is 0, and otherwise replaces it. */
uint32_t model_put_track(struct model *model, struct track track);

uint32_t model_label(struct model *model, struct label label);
/* For a name that may never come again. Its id is good only until model_turn_labels. */
uint32_t model_passing_label(struct model *model, struct label label);
uint32_t model_string(struct model *model, const char *text);

struct location {
    const char *function, *module, *file, *language; /* each may be NULL */
    uint64_t address;
    uint32_t line;
};

/* The stack that is `caller` plus one frame. Stack 0 is empty. */
uint32_t model_stack(struct model *model, uint32_t caller, const struct location *location);

static inline struct arg model_int_arg(struct model *model, const char *key, int64_t value)
{
    return (struct arg){model_string(model, key), ARG_INT, value};
}

static inline struct arg model_text_arg(struct model *model, const char *key, const char *text)
{
    return (struct arg){model_string(model, key), ARG_TEXT, model_string(model, text)};
}

/* Spans may come in any order and overlap; each gets the lowest depth that is free. */
struct event_ref model_span(struct model *model, const struct event *event);
struct event_ref model_instant(struct model *model, const struct event *event);
void model_counter(struct model *model, uint32_t track, int64_t ts, double value);
/* The label gives the sample's source and, as its name, the weight's unit. */
void model_sample(struct model *model, const struct event *event, double weight);
void model_link(struct model *model, enum link_kind kind, uint64_t cause, int64_t cause_ts,
                uint64_t effect, int64_t effect_ts);

/* Fills in the message. Occurrences with the same name, message and track share a row. */
void model_diagnose(struct model *model, struct diagnostic diagnostic, const char *format, ...)
    PRINTF_LIKE(3, 4);

#define DIAGNOSTIC(severity_, source_, name_, ...) \
    ((struct diagnostic){ \
        .severity = SEVERITY_##severity_, .source = source_, .name = name_, __VA_ARGS__})

void model_set_meta(struct model *model, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
void model_clock_snapshot(struct model *model, const char *domain, int64_t reading, int64_t ts);

/* For the model's other files. */
void model_report_exhausted_track(struct model *model, uint32_t track);

static inline uint64_t model_new_id(struct model *model, uint32_t track)
{
    uint64_t id = store_new_id(model->store, track);
    if (UNLIKELY(!id))
        model_report_exhausted_track(model, track);
    return id;
}

static inline struct row model_row_of_event(struct model *model, const struct event *event)
{
    return (struct row){
        .ts = event->ts,
        .dur = event->dur,
        .id = model_new_id(model, event->track),
        .label = event->label,
        .stack = event->stack,
        .arg_count = (uint16_t)MIN(event->arg_count, UINT16_MAX),
        .kind = (uint8_t)event->kind,
        .flags = (uint8_t)event->flags,
    };
}
