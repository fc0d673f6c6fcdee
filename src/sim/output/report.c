/* The run on the usual timeline, with the cores' pipelines and the memory's traffic below it. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>

#include "base/map.h"
#include "model/device.h"
#include "model/gpu_metrics.h"
#include "sim/output/output.h"

struct telling {
    const struct run *run;
    const struct run_process *process;
    struct model *model;
    uint32_t track;
    struct context *context;
    struct map threads, streams;
    struct event_ref *works;
    uint32_t **stacks; /* by code */
};

static struct event_ref add_work(struct telling *telling, const struct run_work *work)
{
    struct model *model = telling->model;
    const struct dumped_work *is = &work->is;
    struct stream *stream = map_get(&telling->streams, is->stream);
    if (!stream)
        map_put(&telling->streams, is->stream,
                stream = stream_create(telling->context, is->stream, true));
    struct event event = {.ts = is->start, .dur = is->end - is->start};
    if (is->form != WORK_KERNEL) {
        struct arg args[] = {model_int_arg(model, "bytes", is->bytes),
                             model_int_arg(model, "simulated", 1)};
        event.args = args;
        event.arg_count = COUNT_OF(args);
        return stream_add_work(
            stream,
            &(struct work_type){is->form == WORK_COPY ? KIND_MEMCPY : KIND_MEMSET, NULL,
                                (enum memory_kind)is->from, (enum memory_kind)is->to},
            event);
    }
    const char *timing = !is->is_timed                               ? "not timed; a rough guess"
                         : is->timed_instructions < is->instructions ? "on a sample"
                                                                     : "whole";
    struct arg args[] = {
        model_int_arg(model, "grid_x", is->grid[0]),
        model_int_arg(model, "grid_y", is->grid[1]),
        model_int_arg(model, "grid_z", is->grid[2]),
        model_int_arg(model, "block_x", is->block[0]),
        model_int_arg(model, "block_y", is->block[1]),
        model_int_arg(model, "block_z", is->block[2]),
        model_int_arg(model, "registers", is->registers),
        model_int_arg(model, "static_shared_memory", is->static_shared),
        model_int_arg(model, "dynamic_shared_memory", is->dynamic_shared),
        {model_string(model, "theoretical_occupancy"), ARG_REAL, double_bits(is->occupancy)},
        model_int_arg(model, "resident_blocks", is->resident),
        model_int_arg(model, "simulated", 1),
        model_text_arg(model, "timing", timing),
        model_int_arg(model, "cycles", llround(is->cycles)),
        model_int_arg(model, "instructions", llround(is->instructions)),
    };
    event.args = args;
    event.arg_count = COUNT_OF(args);
    event.flags = is->has_failed ? ROW_UNFINISHED : 0;
    return stream_add_work(
        stream, &(struct work_type){KIND_KERNEL, code_of(telling->process, work)->name}, event);
}

static struct event_ref add_call(struct telling *telling, const struct run_call *call)
{
    struct model *model = telling->model;
    uintptr_t row = (uintptr_t)map_get(&telling->threads, call->is.thread);
    if (!row) {
        uint32_t thread =
            model_add_thread(model, telling->track, call->is.thread, telling->process->name);
        row = model_add_named_track(model, thread, "api", "CUDA API (simulated)", 0);
        map_put(&telling->threads, call->is.thread, (void *)row);
    }
    struct arg args[] = {model_int_arg(model, "simulated", 1),
                         model_int_arg(model, "result", call->is.result)};
    return model_span(model, &(struct event){(uint32_t)row,
                                             model_label(model, (struct label){call->name, "cuda"}),
                                             .kind = KIND_API, .ts = call->is.start,
                                             .dur = call->is.end - call->is.start, .args = args,
                                             .arg_count = call->is.result ? 2 : 1});
}

static void add_calls_and_work(struct telling *telling)
{
    const struct run_process *process = telling->process;
    struct event_ref *works = telling->works;
    size_t launched = 0;
    for (size_t i = 0; i < process->works.count; i++) {
        int64_t awaited = process->works.items[i].is.awaited;
        works[i] = add_work(telling, &process->works.items[i]);
        if (awaited)
            model_link(telling->model, LINK_EVENT_WAIT, works[awaited - 1].id,
                       works[awaited - 1].ts, works[i].id, works[i].ts);
    }
    vec_each (call, &process->calls) {
        struct event_ref own = add_call(telling, call);
        for (; launched < call->works; launched++)
            model_link(telling->model, LINK_LAUNCH, own.id, own.ts, works[launched].id,
                       works[launched].ts);
        if (call->is.awaited)
            model_link(telling->model, LINK_SYNC, works[call->is.awaited - 1].id,
                       works[call->is.awaited - 1].ts, own.id, own.ts);
    }
}

static double percent(double part, double whole)
{
    return whole > 0 ? MIN(100 * part / whole, 100) : 0;
}

/* Each is level while a timed kernel runs. */
static void add_metrics(struct telling *telling, struct device *device)
{
    static const char *const counters[][3] = {
        {"Compute", "SM active", "%"},      {"Caches", "L1 hit rate", "%"},
        {NULL, "L2 hit rate", "%"},         {NULL, "L1 throughput", "bytes/s"},
        {NULL, "L2 throughput", "bytes/s"}, {"Memory", "DRAM read", "bytes/s"},
        {NULL, "DRAM write", "bytes/s"},    {NULL, "DRAM bandwidth", "%"}};
    const struct chip *chip = &telling->run->chip;
    struct model *model = telling->model;
    uint32_t tracks[COUNT_OF(counters)] = {0};
    vec_each (work, &telling->process->works) {
        if (!work->is.is_timed)
            continue;
        if (!*tracks) {
            char *name = xformat("Metrics of %s", device->own_name);
            char *key = xformat(METRICS_OF_DEVICE, device_track(device));
            struct track track = track_blank(GPU_METRICS_ROW, name);
            track.device = 0;
            uint32_t gpu = model_put_track(model, track), group = 0;
            model_set_meta(model, key, "%u", gpu);
            for (size_t i = 0; i < COUNT_OF(counters); i++) {
                group = *counters[i]
                            ? model_add_named_track(model, gpu, METRIC_GROUP_ROW, *counters[i], 0)
                            : group;
                tracks[i] = model_add_counter(model, group, counters[i][1], counters[i][2]);
            }
            free(name);
            free(key);
        }
        const double *totals = work->is.totals;
        const uint32_t *grid = work->is.grid;
        double rate = 1e9 / (double)MAX(work->is.end - work->is.start, 1);
        double read = totals[TOTAL_dram_read_bytes] * rate,
               written = totals[TOTAL_dram_write_bytes] * rate;
        const double values[] = {
            percent((double)grid[0] * grid[1] * grid[2], chip->multiprocessors),
            percent(totals[TOTAL_l1_hit_bytes], totals[TOTAL_l1_read_bytes]),
            percent(totals[TOTAL_l2_hit_bytes], totals[TOTAL_l2_bytes]),
            totals[TOTAL_l1_bytes] * rate,
            totals[TOTAL_l2_bytes] * rate,
            read,
            written,
            percent(read + written, chip->dram_gb_per_s * 1e9)};
        for (size_t i = 0; i < COUNT_OF(counters); i++) {
            model_counter(model, tracks[i], work->is.start, values[i]);
            model_counter(model, tracks[i], work->is.end, 0);
        }
    }
}

static void add_issue(struct telling *telling, uint32_t track, const struct run_work *work,
                      const struct run_instruction *instruction, const struct dumped_issue *issue)
{
    struct model *model = telling->model;
    struct view mnemonic = instruction_mnemonic(instruction);
    char *name = xformat("%.*s", (int)mnemonic.size, mnemonic.at);
    int64_t start = llround(cycle_time(telling->run, work, issue->start));
    int64_t end = llround(cycle_time(telling->run, work, issue->start + issue->cycles));
    struct arg args[] = {model_text_arg(model, "ptx", instruction->text),
                         model_int_arg(model, "block", issue->block),
                         model_int_arg(model, "warp", issue->warp),
                         model_int_arg(model, "cycle", llround(issue->start)),
                         model_int_arg(model, "cycles", llroundf(issue->cycles))};
    model_span(model, &(struct event){track, model_label(model, (struct label){name, "sim"}),
                                      telling->stacks[work->is.code - 1][instruction->at.place],
                                      KIND_INSTRUCTION, 0, start, MAX(end - start, 1), args,
                                      COUNT_OF(args)});
    free(name);
}

/* A first pass only notes which pipes have any, so that their rows come in order. */
static void add_core_issues(struct telling *telling, uint32_t number,
                            uint32_t tracks[CORE_PARTS][PIPE_COUNT], bool only_notes)
{
    struct dumped_issue issue;
    vec_each (work, &telling->process->works)
        vec_each (core, &work->cores) {
            struct view issues = core->issues;
            for (const struct run_instruction *instruction;
                 core->number == number &&
                 (instruction = next_issue(&issues, code_of(telling->process, work), &issue));) {
                uint32_t *track =
                    &tracks[part_of(instruction, issue.scheduler)][instruction->at.pipe];
                if (only_notes)
                    *track = true;
                else
                    add_issue(telling, *track, work, instruction, &issue);
            }
        }
}

static void add_pipelines(struct telling *telling)
{
    struct model *model = telling->model;
    uint32_t all = 0;
    for (uint32_t number = 0; number < telling->run->chip.multiprocessors; number++) {
        uint32_t tracks[CORE_PARTS][PIPE_COUNT] = {0};
        add_core_issues(telling, number, tracks, true);
        for (uint32_t part = 0; part < CORE_PARTS; part++)
            for (uint32_t pipe = 0, row = 0; pipe < PIPE_COUNT; pipe++) {
                if (!tracks[part][pipe])
                    continue;
                all = all ? all
                          : model_add_named_track(model, telling->track, SIMULATED_CORES_ROW,
                                                  "Simulated cores", 0);
                row = row ? row
                          : model_add_named_track(model, all, SIMULATED_CORE_ROW,
                                                  part_name(number, part).text, 0);
                tracks[part][pipe] = model_add_named_track(model, row, "pipe", pipe_names[pipe], 0);
            }
        add_core_issues(telling, number, tracks, false);
    }
}

static void add_process(struct model *model, const struct run *run,
                        const struct run_process *process)
{
    struct telling telling = {run, process, model,
                              model_add_process(model, process->pid, process->name)};
    char *name = xformat("Simulated %s", run->chip.name);
    struct device *device = device_create(model, telling.track, "cuda", 0, name);
    telling.context = context_create(device, 1);
    telling.works = xcalloc(process->works.count + 1, sizeof *telling.works);
    telling.stacks = xcalloc(process->codes.count + 1, sizeof *telling.stacks);
    for (size_t i = 0; i < process->codes.count; i++)
        telling.stacks[i] = add_code_stacks(model, &process->codes.items[i]);
    add_calls_and_work(&telling);
    add_pipelines(&telling);
    add_metrics(&telling, device);
    add_code_profiles(model, run, process, telling.track, telling.stacks);
    vec_each (note, &process->notes)
        model_diagnose(model, DIAGNOSTIC(WARNING, "sim", note->name, .count = 1), "%s",
                       note->message);
    for (size_t i = 0; i < process->codes.count; i++)
        free(telling.stacks[i]);
    free(telling.stacks);
    free(telling.works);
    map_free(&telling.threads, NULL);
    map_free(&telling.streams, NULL);
    free(name);
}

bool write_simulated_report(const struct run *run, const char *path, struct error *error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), failure = errno;
    if (fd >= 0) {
        struct model *model = model_create(fd);
        model_set_meta(model, "command", "%s", run->command);
        model_set_meta(model, "version", "%s", TUTTI_VERSION);
        model_set_meta(model, "origin", "%lld", (long long)run->origin);
        model_set_meta(model, META_SIMULATED_CHIP, "%s", run->chip.name);
        vec_each (process, &run->processes)
            add_process(model, run, process);
        failure = model_finish(model, path);
    }
    return (fd >= 0 && !failure) || fail(error, "cannot write %s: %s", path, strerror(failure));
}
