/* The option table, which drives both parsing and help. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum command_id {
    COMMAND_PROFILE,
    COMMAND_VIEW,
    COMMAND_STATS,
    COMMAND_QUERY,
    COMMAND_IMPORT,
    COMMAND_EXPORT,
    COMMAND_STATUS,
    COMMAND_ANALYZE,
    COMMAND_DIFF,
    COMMAND_START,
    COMMAND_STOP,
    COMMAND_SNAPSHOT,
    COMMAND_SESSIONS,
    COMMAND_MERGE,
    COMMAND_SIM,
};

#define FOR(command) (1U << COMMAND_##command)

enum option_id {
    OPTION_HELP,
    OPTION_TRACE,
    OPTION_OUTPUT,
    OPTION_RANKS,
    OPTION_OVERWRITE,
    OPTION_STATS,
    OPTION_ANALYZE,
    OPTION_ON_FULL,
    OPTION_LINGER,
    OPTION_RECORD_ENV,
    OPTION_SET_ENV,
    OPTION_CAPTURE_OUTPUT,
    OPTION_PROJECT,
    OPTION_EXE,
    OPTION_ARGS,
    OPTION_DIR,
    OPTION_ACTIVITY,
    OPTION_PLATFORM,
    OPTION_QUIET,
    OPTION_EXPORT,
    OPTION_SAMPLE,
    OPTION_BACKTRACE,
    OPTION_SAMPLE_FREQUENCY,
    OPTION_SAMPLE_PERIOD,
    OPTION_SAMPLE_DEPTH,
    OPTION_DEBUG_SYMBOLS,
    OPTION_OSRT_THRESHOLD,
    OPTION_OSRT_BACKTRACE,
    OPTION_OSRT_DEPTH,
    OPTION_GPU_BACKTRACE,
    OPTION_GPU_DEPTH,
    OPTION_LIBRARY_BACKTRACE,
    OPTION_LIBRARY_DEPTH,
    OPTION_HOST_MEMORY,
    OPTION_HOST_MEMORY_FREQUENCY,
    OPTION_GPU_MEMORY,
    OPTION_CUDA_SET,
    OPTION_CUDA_BLACKLIST,
    OPTION_CUDA_GRAPHS,
    OPTION_CUDA_FLUSH,
    OPTION_CUDA_PAGE_FAULTS,
    OPTION_CONCURRENT_KERNELS,
    OPTION_PC_SAMPLING,
    OPTION_PC_INTERVAL,
    OPTION_EVERY_ACTION,
    OPTION_VULKAN_COMMANDS,
    OPTION_VSYNC,
    OPTION_TIMESTAMPS,
    OPTION_EVENT_BUFFER,
    OPTION_SHADER_PATH,
    OPTION_SHADERS,
    OPTION_SHADER_HASHES,
    OPTION_SHADER_DEBUG_INFO,
    OPTION_NO_SHADERS,
    OPTION_NO_SHADER_HASHES,
    OPTION_NO_SHADER_DEBUG_INFO,
    OPTION_METRICS_DEVICE,
    OPTION_METRICS_SET,
    OPTION_METRICS_LIST,
    OPTION_METRICS_FREQUENCY,
    OPTION_METRICS_CHECK,
    OPTION_METRICS_PASSES,
    OPTION_ARCHITECTURE,
    OPTION_METRIC_SET_ID,
    OPTION_METRICS_FILE,
    OPTION_GPU_CLOCKS,
    OPTION_NIC_METRICS,
    OPTION_NIC_DEVICES,
    OPTION_NIC_FREQUENCY,
    OPTION_PYTHON_SAMPLING,
    OPTION_PYTHON_FREQUENCY,
    OPTION_PYTHON_DEPTH,
    OPTION_PYTHON_BACKTRACE,
    OPTION_PYTHON_FUNCTIONS,
    OPTION_PYTHON_THRESHOLD,
    OPTION_PYTORCH,
    OPTION_PID,
    OPTION_PROBE_HANDSHAKE,
    OPTION_START_FRAMES,
    OPTION_START_SUBMITS,
    OPTION_START_MS,
    OPTION_DELAY,
    OPTION_START_HOTKEY,
    OPTION_HOTKEY,
    OPTION_HUD,
    OPTION_START_LATER,
    OPTION_CAPTURE_RANGE,
    OPTION_RANGE_NAME,
    OPTION_CAPTURE_RANGE_END,
    OPTION_LIMIT_FRAMES,
    OPTION_LIMIT_SUBMITS,
    OPTION_MAX_DURATION,
    OPTION_DURATION,
    OPTION_KEEP_GOING,
    OPTION_AUTO_EXPORT,
    OPTION_KILL,
    OPTION_KEEP_LAST,
    OPTION_TRIGGER,
    OPTION_KEEP_AFTER,
    OPTION_SESSION,
    OPTION_REPORT,
    OPTION_FORMAT,
    OPTION_NAMES,
    OPTION_WINDOW,
    OPTION_WINDOW_RANGE,
    OPTION_WHAT_IF,
    OPTION_FAIL_OVER,
    OPTION_KERNEL_CLASSES,
    OPTION_LAUNCHED_ONLY,
    OPTION_SORT,
    OPTION_STRIP_DIRS,
    OPTION_PYTHON_FROM,
    OPTION_HELP_REPORTS,
    OPTION_FORCE_EXPORT, /* needs no action: a foreign file is always read anew */
    OPTION_TYPE,
    OPTION_PORT,
    OPTION_HOST,
    OPTION_ALLOW_HOST,
    OPTION_NO_OPEN,
    OPTION_SESSIONS,
    OPTION_CHIP,
    OPTION_PRINT_CHIP,
    OPTION_KERNEL_NAME,
    OPTION_LAUNCH_SKIP,
    OPTION_LAUNCH_COUNT,
    OPTION_CORE_ID,
    OPTION_TIMEOUT,
    OPTION_CHART_LIMIT,
    OPTION_THREADS,
    OPTION_CACHE_CONTROL,
    OPTION_SKIP_RESULTS,
    OPTION_NVCC_FLAGS,
    OPTION_COUNT,
    OPTION_IGNORED = OPTION_COUNT, /* another tool's, accepted with a note */
};

enum option_form {
    FORM_BOOLEAN,
    FORM_WITH_OPERAND, /* a boolean, but `=VALUE` gives the command an operand */
    FORM_WITH_WORDS, /* a boolean, or a list of the words that `value_name` has between bars */
    FORM_VALUE, /* the last one given counts */
    FORM_LIST, /* repeats add to it, after a comma */
};

struct option {
    enum option_id id;
    unsigned commands;
    char letter; /* or 0 */
    const char *name;
    enum option_form form;
    const char *value_name;
    const char *help; /* NULL for another tool's spelling */
};

extern const struct option option_table[];
extern const size_t option_count;

/* By name, or without one by letter. NULL if the command has none such. */
const struct option *option_find(enum command_id command, const char *name, char letter);
/* The first in the table, which is its own spelling. */
const struct option *option_of(enum command_id command, enum option_id id);
/* The name that a mistyped one most likely meant, or NULL. */
const char *option_nearest(enum command_id command, const char *typed);

/* A value that a project file gave. */
struct origin {
    enum option_id id;
    uint64_t line;
    const char *value;
};

struct arguments {
    char *values[OPTION_COUNT]; /* NULL where not given */
    VEC(char *) operands; /* followed by a NULL */
    VEC(const char *) ignored; /* names of options */
    VEC(struct origin) origins;
    struct arena texts; /* that operands and origins may point to */
};

/* With `stops_at_operand`, the first operand and all after it are taken as they are. */
bool arguments_parse(struct arguments *arguments, enum command_id command, bool stops_at_operand,
                     char **words, struct error *error);
/* Checks the value's form, and keeps a copy. It is NULL for an option that stands alone. */
bool arguments_store(struct arguments *arguments, const struct option *option, const char *value,
                     struct error *error);
void arguments_free(struct arguments *arguments);

bool arguments_flag(const struct arguments *arguments, enum option_id id);
/* The value's index among `choices`, which end in a NULL; 0 if the option was not given. */
bool arguments_choice(const struct arguments *arguments, enum option_id id,
                      const char *const *choices, int *choice, struct error *error);
/* Leaves the value as it is if the option was not given. */
bool arguments_number(const struct arguments *arguments, enum option_id id, int64_t least,
                      int64_t most, int64_t *value, struct error *error);
/* Splits the value at commas and colons. The list ends in a NULL; free it, but not its items. */
bool arguments_folders(struct arguments *arguments, enum option_id id, char ***folders,
                       struct error *error);
const char *option_name(enum option_id id);
/* Takes the next item off a list's value, which it changes. NULL at the end. */
char *list_next(char **list);

/* Sets "unknown WHAT 'typed'", then the nearest of the names or else all of them. */
void error_unknown(struct error *error, const char *what, const char *typed,
                   const char *const *names);
