#include "record/run_notes.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "model/report.h"
#include "record/labels.h"
#include "record/ranks.h"
#include "wire/environment.h"

static bool is_listed(const char *list, const char *name, size_t name_size)
{
    for (const char *item = list; *item; item += strspn(item, ",")) {
        size_t size = strcspn(item, ",");
        if (size == name_size && memcmp(item, name, size) == 0)
            return true;
        item += size;
    }
    return false;
}

static void note_environment(struct model *model, const char *wanted)
{
    for (char **entry = environ; *entry; entry++) {
        size_t size = strcspn(*entry, "=");
        if (!(*entry)[size] || (strcmp(wanted, "all") != 0 && !is_listed(wanted, *entry, size)))
            continue;
        char *key = xformat("env.%.*s", (int)size, *entry);
        model_set_meta(model, key, "%s", *entry + size + 1);
        free(key);
    }
}

static void note_machine(struct model *model)
{
    struct utsname system;
    if (uname(&system) == 0) {
        model_set_host(model, system.nodename, NO_VALUE);
        model_set_meta(model, "host", "%s", system.nodename);
        model_set_meta(model, "kernel", "%s %s %s", system.sysname, system.release, system.machine);
    }
    model_set_meta(model, "cpu_count", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
}

static void note_displaced_tool(struct model *model, const struct record_options *options,
                                enum wire_source source, const char *variable)
{
    const char *other_tool = getenv(variable), *name = wire_source_name(source);
    if (other_tool && *other_tool && (options->sources & 1U << source) &&
        !getenv(WIRE_SESSION_VARIABLE))
        model_diagnose(model, DIAGNOSTIC(WARNING, name, "other_tool_displaced", .count = 1),
                       "%s serves one tool, so the one in %s saw nothing", source_title(name),
                       variable);
}

void note_run(struct model *model, const struct record_options *options,
              const struct timebase *timebase, pid_t pid)
{
    struct buffer text = {0};
    for (char *const *word = options->program; word && *word; word++) {
        if (text.count)
            buffer_add_char(&text, ' ');
        text_add_shell_word(&text, *word);
    }
    model_set_meta(model, "command", "%s", buffer_text(&text));
    text.count = 0;
    for (unsigned source = 0; source < WIRE_SOURCE_COUNT; source++)
        if (options->sources & 1U << source)
            buffer_format(&text, "%s%s", text.count ? "," : "", wire_source_name(source));
    model_set_meta(model, "sources", "%s", buffer_text(&text));
    vec_free(&text);

    model_set_meta(model, "version", "%s", TUTTI_VERSION);
    model_set_meta(model, "pid", "%d", (int)pid);
    model_set_meta(model, "origin", "%" PRId64, -timebase_offset_of(timebase, CLOCK_REALTIME));
    model_set_meta(model, "origin_monotonic_raw", "%" PRId64, timebase->origin_raw_ns);
    model_set_meta(model, "clock", timebase->uses_counter ? CLOCK_COUNTER_SOURCE : "clock_gettime");
    note_machine(model);
    ranks_note_job(model, &options->job);
    if (options->environment)
        note_environment(model, options->environment);

    if (!timebase->uses_counter)
        model_diagnose(model, DIAGNOSTIC(NOTE, "record", "slow_clock", .count = 1),
                       "the CPU's counter is not in use, so each event calls clock_gettime");
    note_displaced_tool(model, options, WIRE_SOURCE_NVTX, WIRE_NVTX_VARIABLE);
    note_displaced_tool(model, options, WIRE_SOURCE_CUDA, WIRE_CUDA_VARIABLE);
    note_displaced_tool(model, options, WIRE_SOURCE_NCCL, WIRE_NCCL_VARIABLE);
}

void note_timer_sampling(struct model *model, int64_t period, const char *why)
{
    model_set_meta(model, "sampler", "timers");
    model_set_meta(model, "sample_period", "%" PRId64 " ns", period);
    model_diagnose(model, DIAGNOSTIC(NOTE, "cpu", "perf_denied", .count = 1),
                   "samples come from timers, and scheduling is estimated, because %s", why);
}

struct titled_source {
    enum wire_source source;
    const char *title;
};

static void list_sources(struct buffer *out, const struct titled_source *list, unsigned sources)
{
    for (; list->title; list++)
        if (sources & 1U << list->source)
            buffer_format(out, "%s%s", out->count ? ", " : "", list->title);
}

void note_late_start(struct model *model, const struct record_options *options)
{
    static const struct titled_source preloaded[] = {{WIRE_SOURCE_OSRT, "OS calls"},
                                                     {WIRE_SOURCE_PYTHON, "the GIL"},
                                                     {WIRE_SOURCE_BLAS, "BLAS"},
                                                     {WIRE_SOURCE_DNN, "oneDNN"},
                                                     {WIRE_SOURCE_VIDEO, "video"},
                                                     {WIRE_SOURCE_OPENACC, "OpenACC"},
                                                     {WIRE_SOURCE_MPI, "MPI"},
                                                     {WIRE_SOURCE_OPENMP, "OpenMP"},
                                                     {0}};
    static const struct titled_source asked_once[] = {{WIRE_SOURCE_NVTX, "NVTX"},
                                                      {WIRE_SOURCE_OPENCL, "OpenCL"},
                                                      {WIRE_SOURCE_VULKAN, "Vulkan"},
                                                      {0}};
    struct buffer missing = {0}, doubtful = {0};
    list_sources(&missing, preloaded, options->sources);
    list_sources(&doubtful, asked_once, options->sources);
    if (missing.count || doubtful.count)
        model_diagnose(model, DIAGNOSTIC(NOTE, "record", "late_start", .count = 1),
                       "these need an earlier start, as by `tutti profile python ...`: %s%s%s%s",
                       buffer_text(&missing), missing.count && doubtful.count ? "; and " : "",
                       buffer_text(&doubtful),
                       doubtful.count ? " if first used outside a recording" : "");
    vec_free(&missing);
    vec_free(&doubtful);
}

void note_exit(struct model *model, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        model_set_meta(model, "signal", "%d", WTERMSIG(wait_status));
    model_set_meta(model, "exit_status", "%d", exit_status_of(wait_status));
}

void note_unhookable(struct model *model, const char *path, enum hook_barrier barrier)
{
    if (barrier == BARRIER_NONE)
        return;
    const char *name = barrier == BARRIER_STATIC       ? "static_program"
                       : barrier == BARRIER_PRIVILEGED ? "setuid_program"
                                                       : "32_bit_program";
    const char *cause = barrier == BARRIER_STATIC       ? "is statically linked"
                        : barrier == BARRIER_PRIVILEGED ? "is setuid or otherwise privileged"
                                                        : "is a 32-bit program";
    model_diagnose(model, DIAGNOSTIC(WARNING, "record", name, .count = 1),
                   "%s %s and could not be hooked: its events and its children's may be missing",
                   path, cause);
}

struct descendant {
    pid_t pid, parent;
    char name[32];
};

static bool read_descendant(const char *pid, struct descendant *task)
{
    char path[NAME_MAX + 16], line[512];
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    if (*pid < '1' || *pid > '9' || !file_first_line(path, line, sizeof line))
        return false;
    const char *open = strchr(line, '('), *close = strrchr(line, ')');
    if (!open || !close || close < open || strlen(close) < strlen(") S 1") || close[2] == 'Z')
        return false;
    *task = (struct descendant){.pid = (pid_t)strtol(line, NULL, 10),
                                .parent = (pid_t)strtol(close + strlen(") S "), NULL, 10)};
    snprintf(task->name, sizeof task->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

void note_lingering(struct model *model, int64_t ts)
{
    VEC(struct descendant) tasks = {0};
    DIR *folder = opendir("/proc");
    struct descendant found;
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (read_descendant(entry->d_name, &found))
            *vec_push(&tasks) = found;
    if (folder)
        closedir(folder);

    struct map family = {0};
    map_put(&family, (uint64_t)getpid(), &family);
    for (size_t known = 0; known != family.count;) {
        known = family.count;
        vec_each (task, &tasks) {
            if (!map_get(&family, (uint64_t)task->parent) ||
                map_put(&family, (uint64_t)task->pid, task))
                continue;
            model_diagnose(
                model,
                DIAGNOSTIC(WARNING, "record", "lingering_child", .count = 1, .timed = true,
                           .ts = ts),
                "%s (pid %d) outlived the program and runs on untraced; --linger waits longer",
                task->name, (int)task->pid);
        }
    }
    map_free(&family, NULL);
    vec_free(&tasks);
}
