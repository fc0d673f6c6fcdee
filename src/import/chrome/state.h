/* What the files of the Chrome importer share. */
#pragma once

#include "import/chrome/chrome.h"

enum { CHROME_ARG_LIMIT = 1024, KEY_CACHE_SLOTS = 512 };
enum { MICROSECONDS = 3 }; /* decimal places down to nanoseconds */

struct chrome_process {
    int64_t pid; /* NO_VALUE if it is given as a word */
    char *name; /* the word, or what metadata says; may be NULL */
    uint32_t track; /* 0 until needed */
    bool is_simulated_core;
};

enum line_row { ROW_RANGES, ROW_PYTHON, ROW_API, ROW_OTHER, LINE_ROW_COUNT };

/* A pid and a tid: a thread, or a stream that is drawn as one. */
struct chrome_line {
    uint32_t number; /* from 0 */
    struct chrome_process *process;
    int64_t tid; /* NO_VALUE if it is given as a word */
    char *name;
    uint32_t track, rows[LINE_ROW_COUNT];
    struct chrome_line *first; /* of its thread's lines in our export; mostly itself */

    VEC(uint32_t) span_tracks; /* where a flow may find its slice */
    uint32_t python_samples; /* their track; 0 until it has some */
};

struct chrome_event {
    char phase;
    const struct json_value *whole, *name, *category, *id, *bind_id, *args;
    struct chrome_line *line;
    int64_t ts, dur;
};

/* An event's arguments, and those among them that decide where it goes. */
struct chrome_args {
    struct arg items[CHROME_ARG_LIMIT + 8];
    size_t count;
    int64_t correlation, device, context, stream;
    unsigned flags; /* enum row_flag */
    const struct json_value *source, *domain, *color, *task_type;
};

struct written_ids {
    char pid[16], tid[16];
};

struct cached_key {
    char text[44];
    uint32_t size, string;
    int role;
};

struct chrome {
    struct json_parser *parser;
    struct importer *importer;
    struct model *model;
    bool is_ours; /* written by tutti export */
    const char *device_source; /* "cuda" unless the trace shows otherwise */
    bool is_pytorch;
    int64_t rank;
    struct chrome_process *host; /* the first with work of its own, which devices go under */

    struct interner process_keys, line_keys;
    VEC(struct chrome_process *) processes;
    VEC(struct chrome_line *) lines;
    struct {
        struct written_ids ids;
        struct chrome_line *line;
    } recent_lines[4];
    size_t lines_missed;
    struct map line_tracks; /* which span_tracks have been listed */
    struct map device_names; /* by number */
    bool has_devices;
    uint32_t device_owner; /* a process's track, or 0 */
    int64_t last_context; /* for events that name none */

    struct sorter halves, flows, samples;
    struct interner frame_keys;
    VEC(struct chrome_frame) frames; /* by key */
    struct map profiles; /* V8's, by the hash of their id */

    int64_t numbers_as_strings, latest_ts;
    int64_t far_base_us; /* taken off times that nanoseconds cannot hold; 0 if there are none */
    struct chrome_args args;
    struct cached_key keys[KEY_CACHE_SLOTS];
    uint32_t dimension_keys[6], category_key, last_category; /* strings; 0 until used */
    struct buffer text, name, source, domain, key, category;
};

/* lines.c */
struct chrome_line *chrome_line_of(struct chrome *chrome, const struct json_value *pid,
                                   const struct json_value *tid);
uint32_t chrome_process_track(struct chrome *chrome, struct chrome_process *process);
uint32_t chrome_thread_track(struct chrome *chrome, struct chrome_line *line);
uint32_t chrome_row(struct chrome *chrome, struct chrome_line *line, enum line_row row);
void chrome_list_span_track(struct chrome *chrome, struct chrome_line *line, uint32_t track);
void chrome_take_metadata(struct chrome *chrome, const struct chrome_event *event);
void chrome_lines_free(struct chrome *chrome);

/* args.c: fills chrome->args. */
void chrome_read_args(struct chrome *chrome, const struct json_value *given);

/* slices.c */
void chrome_take_complete(struct chrome *chrome, const struct chrome_event *given);
void chrome_take_instant(struct chrome *chrome, const struct chrome_event *event);
void chrome_take_counter(struct chrome *chrome, const struct chrome_event *event);
/* A host event's label, kind and arguments, after chrome_read_args. */
struct event chrome_describe(struct chrome *chrome, const struct chrome_event *event,
                             enum line_row *row);

/* devices.c: false if the event is not device work. */
bool chrome_take_device_work(struct chrome *chrome, const struct chrome_event *event);
void chrome_take_call(struct chrome *chrome, const struct chrome_event *event,
                      struct event_ref call);
void chrome_name_devices(struct chrome *chrome);

/* halves.c: B and E, and their asynchronous kin. */
void chrome_take_half(struct chrome *chrome, const struct chrome_event *event);
void chrome_pair_halves(struct chrome *chrome);
/* What makes an event's id, category and scope one number. */
uint64_t chrome_id_hash(const struct chrome_event *event, bool is_global);

/* flows.c */
void chrome_take_flow(struct chrome *chrome, const struct chrome_event *event);
void chrome_take_bound_flow(struct chrome *chrome, const struct chrome_event *event);
void chrome_bind_flows(struct chrome *chrome);

/* samples.c */
struct chrome_frame {
    uint32_t parent; /* its key's number + 1, or 0 */
    uint32_t stack;
    uint32_t line;
    uint64_t address;
    char *function, *module, *file, *language;
};

void chrome_take_sample(struct chrome *chrome, const struct chrome_event *event);
void chrome_take_stack_frame(struct chrome *chrome, const char *id, const struct json_value *given);
void chrome_store_samples(struct chrome *chrome);
void chrome_samples_free(struct chrome *chrome);
