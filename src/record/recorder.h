/* Runs a program under the probe, or watches one that is running, and writes its report. */
#pragma once

#include <sys/wait.h>

#include "base/error.h"
#include "record/capture/options.h"
#include "record/metrics/request.h"
#include "record/network/meter.h"
#include "wire/records.h"

enum sampling_scope { SAMPLE_TREE, SAMPLE_SYSTEM, SAMPLE_NOTHING };
enum unwinding { UNWIND_BY_TABLES, UNWIND_BY_FRAME_POINTERS, UNWIND_NOTHING };

struct sampling_options {
    enum sampling_scope scope;
    enum unwinding unwinding;
    int64_t period; /* in nanoseconds of CPU time */
    int64_t cycles; /* the period to use where cycles can be counted; 0 for none */
};

#define NO_STACKS INT64_MAX

enum { DEEPEST_STACK = 16000 };

/* Selects Python functions. Of the rules that match a function, the last holds. */
struct python_rule {
    char *module; /* with its submodules; NULL for all */
    char *function; /* its qualified name; NULL for all */
    char *domain; /* may be NULL */
};

struct python_rules {
    struct python_rule *items;
    size_t count, capacity;
};

struct python_capture {
    int64_t period; /* of sampling; 0 for none */
    size_t depth;
    unsigned features; /* enum wire_python_feature */
    struct python_rules rules;
    int64_t threshold; /* shorter calls are left out */
};

struct cuda_capture {
    unsigned features; /* enum wire_cuda_feature */
    int64_t flush_period; /* 0 for never */
};

struct vulkan_capture {
    unsigned features; /* enum wire_vulkan_feature */
    int64_t timestamps, buffer_kb; /* for each device */
};

struct shader_capture {
    bool reads_code, keeps_hashes;
    char **folders; /* to search for sources; NULL, or ends in a NULL */
};

struct job_options {
    struct wire_rank own; /* the recorder's, if a launcher started it */
    char name[32]; /* of that launch; may be empty */
    const char *recorded_ranks; /* a list, or NULL for all */
};

struct record_options {
    char *const *program; /* and its arguments */
    const char *folder; /* that it runs in; NULL for ours */
    bool captures_output;
    const char *output; /* a pattern: see destination.h */
    bool overwrite;
    unsigned sources; /* a bit for each wire_source */
    bool drop_when_full;
    int64_t linger; /* how long to wait for children that outlive the program */
    const char *environment; /* the variables to store: NULL, "all", or names between commas */
    void (*warn)(const char *message); /* for what cannot wait until the end */

    struct sampling_options sampling;
    int64_t os_threshold; /* shorter calls are only counted */
    int64_t stack_thresholds[WIRE_STACK_OF_ALLOCATION]; /* for each kind of call */
    size_t stack_depths[WIRE_STACK_USE_COUNT];
    char **debug_folders; /* ends in a NULL */
    int64_t host_memory_period; /* 0 for never */
    bool tracks_gpu_memory;
    struct metrics_request metrics_request;
    struct metrics *metrics; /* already sampling; NULL for none */
    void (*on_pass)(size_t pass, size_t count); /* before each run but the first */
    struct python_capture python;
    struct cuda_capture cuda;
    struct vulkan_capture vulkan;
    struct shader_capture shaders;
    struct capture_options capture; /* with a pid, only its duration counts */
    struct job_options job;
    struct network_request network;

    pid_t pid; /* of a running process, in place of a program */
    void (*on_attached)(void);
    bool offers_probe; /* to that process: see handshake.h */
};

struct record_result {
    char *path; /* to free; NULL if there were captures in place of one report */
    int wait_status;
    int write_failure; /* the errno that cut the recording short, or 0 */
};

/* False only if the program was not started; then no file is left or changed. */
bool record_program(const struct record_options *options, struct record_result *result,
                    struct error *error);

bool record_running_process(const struct record_options *options, struct record_result *result,
                            struct error *error);

static inline int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
