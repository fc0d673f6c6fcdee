#include "record/process.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/open_spans.h"
#include "model/python.h"
#include "model/report.h"
#include "record/capture/switches.h"
#include "record/cuda/records.h"
#include "record/deferred.h"
#include "record/device_records.h"
#include "record/nccl.h"
#include "record/os_calls.h"
#include "record/python/calls.h"
#include "record/python/gil.h"
#include "record/ring_reader.h"
#include "record/vulkan/pipelines.h"
#include "record/vulkan/records.h"

struct process *process_create(struct recording *recording, int64_t pid, const char *name,
                               int64_t ts, struct wire_segment *segment, size_t segment_size)
{
    struct process *process = NEW(struct process);
    process->recording = recording;
    process->pid = pid;
    process->image = image_claim(recording, pid, name, ts);
    process->track = process->image->track;
    process->memory = (struct memory_usage){recording->model, process->track};
    process->last_look = ts;
    process->pidfd = -1;
    process->segment = segment;
    process->segment_size = segment_size;
    segment->recorder_pid = getpid();
    segment->process_pid = (int32_t)pid;
    return process;
}

static struct thread *add_thread(struct process *process, struct task *task)
{
    struct thread *thread = NEW(struct thread);
    thread->task = task;
    *vec_push(&process->threads) = thread;
    map_put(&process->threads_by_tid, (uint64_t)task->tid, thread);
    return thread;
}

struct thread *process_thread(struct process *process, int64_t tid)
{
    struct thread *thread = map_get(&process->threads_by_tid, (uint64_t)tid);
    return thread ? thread : add_thread(process, image_task(process->image, tid));
}

/* The kernel reuses ids. A new thread shares the rows of an old one, but for those in which spans
 * are open.
 */
struct thread *process_begin_thread(struct process *process, int64_t tid)
{
    struct thread *thread = process_thread(process, tid);
    if (thread->python_calls.open.count || thread->gil_state >= WIRE_GIL_HOLDING)
        return add_thread(process, thread->task);
    for (size_t ring = 0; ring < COUNT_OF(thread->channels); ring++)
        vec_each (channel, &thread->channels[ring])
            if (channel->nest && channel->nest->open.count)
                return add_thread(process, thread->task);
    return thread;
}

static uint32_t add_channel_row(struct process *process, struct thread *thread,
                                const struct channel *channel, const char *remark)
{
    struct model *model = process->recording->model;
    if (channel->scope.source == WIRE_SOURCE_PYTHON)
        return model_add_named_track(model, task_track(thread->task), COLLECTOR_ROW,
                                     "Garbage collection", 0);
    const char *domain = channel->scope.domain;
    bool is_api = channel->kind == KIND_API;
    bool is_named_by_domain = channel->kind == KIND_LIBRARY && *domain;
    char *name =
        is_named_by_domain
            ? xformat("%s%s", domain, remark)
            : xformat("%s%s%s%s%s%s", source_title(wire_source_name(channel->scope.source)),
                      channel->is_lower ? " driver" : "", is_api ? " API" : "", *domain ? ": " : "",
                      domain, remark);
    uint32_t track = model_add_named_track(model, task_track(thread->task),
                                           channel->kind == KIND_RANGE ? "ranges" : "api", name, 0);
    free(name);
    return track;
}

struct nest *channel_nest(struct process *process, const struct ring_reader *ring,
                          struct channel *channel)
{
    if (!channel->nest) {
        const char *remark = ring->in_handler ? " (signal handlers)" : "";
        channel->nest = nest_create(process->recording->model,
                                    add_channel_row(process, ring->thread, channel, remark));
    }
    return channel->nest;
}

uint32_t channel_detached_track(struct process *process, struct thread *thread,
                                struct channel *channel)
{
    if (!channel->detached_track)
        channel->detached_track = add_channel_row(process, thread, channel, " (start/end)");
    return channel->detached_track;
}

static void count_ringless_events(struct process *process)
{
    uint64_t lost = atomic_load(&process->segment->lost);
    if (lost > process->lost)
        model_diagnose(process->recording->model,
                       DIAGNOSTIC(LOSS, "probe", "no_buffer", .track = process->track,
                                  .count = (int64_t)(lost - process->lost)),
                       "events had no buffer: too many threads, signal handlers nested three deep, "
                       "or a fork that had no free descriptor or could not reach the recorder");
    process->lost = lost;
}

static void read_mappings_if_awaited(struct process *process)
{
    struct wire_segment *segment = process->segment;
    if (!segment->awaits_reading)
        return;
    stacks_read_mappings(process->image, segment->unloads);
    segment->awaits_reading = false;
    syscall(SYS_futex, &segment->awaits_reading, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static uint64_t drain_until(struct process *process, uint64_t horizon_ticks)
{
    atomic_fetch_add_explicit(&process->segment->heartbeat, 1, memory_order_relaxed);
    uint32_t ring_count = atomic_load(&process->segment->ring_count);
    vec_extend(&process->rings, MIN(ring_count, WIRE_RING_LIMIT));
    uint64_t bytes = 0;
    for (size_t i = 0; i < process->rings.count; i++)
        bytes += ring_drain(process, &process->rings.items[i], &process->segment->rings[i]);
    deferred_run(process, horizon_ticks);
    count_ringless_events(process);
    return bytes;
}

uint64_t process_drain(struct process *process)
{
    struct timebase *timebase = &process->recording->timebase;
    read_mappings_if_awaited(process);
    process->switching.seen = atomic_load(&process->segment->capture);
    uint64_t ticks = timebase_ticks(timebase), bytes = drain_until(process, ticks);
    os_look_after(process, timebase_convert(timebase, ticks));
    cuda_advance(process, timebase_convert(timebase, ticks));
    nccl_settle(process, timebase_convert(timebase, ticks));
    pipelines_settle(process, timebase_convert(timebase, ticks));
    python_look_after_calls(process, timebase_convert(timebase, ticks));
    return bytes;
}

void process_end_capture(struct process *process)
{
    uint32_t capture = atomic_exchange(&process->segment->capture, WIRE_CAPTURE_ENDED);
    if (capture == WIRE_CAPTURE_ENDED && !process->capture_ended)
        model_diagnose(
            process->recording->model,
            DIAGNOSTIC(LOSS, "probe", "recorder_unreachable", .count = 1, .track = process->track),
            "a process gave up waiting for the recorder, and ran on untraced");
    process->capture_ended = true;
}

static size_t finish_thread(struct process *process, struct thread *thread, int64_t ts,
                            unsigned flags)
{
    os_end_thread(process, thread, ts, 0, flags);
    gil_end_thread(thread, ts, flags);
    size_t unfinished = python_end_calls(process, thread, ts, flags);
    for (size_t ring = 0; ring < COUNT_OF(thread->channels); ring++) {
        vec_each (channel, &thread->channels[ring])
            if (channel->nest)
                unfinished += nest_close(channel->nest, ts, flags);
        vec_free(&thread->channels[ring]);
    }
    free(thread);
    return unfinished;
}

bool process_awaits_work(const struct process *process, int64_t from, int64_t until)
{
    return devices_await_work(process, from, until) || cuda_awaits_work(process, from, until) ||
           vulkan_awaits_work(process, from, until);
}

void process_finish(struct process *process, int64_t ts, bool still_running)
{
    process_end_capture(process);
    drain_until(process, UINT64_MAX);
    switches_release(process, ts);
    switches_store_held(process, ts, ROW_UNFINISHED);
    process_close(process, ts, still_running);
}

void process_close(struct process *process, int64_t ts, bool still_running)
{
    struct model *model = process->recording->model;
    unsigned flags = ROW_UNFINISHED | (still_running ? ROW_CLIPPED : 0);
    size_t unfinished = process->started_ranges.count;
    vec_each (thread, &process->threads)
        unfinished += finish_thread(process, *thread, ts, flags);
    map_each (slot, &process->started_ranges)
        span_stop(model, slot->value, ts, flags);
    if (unfinished)
        model_diagnose(model,
                       DIAGNOSTIC(NOTE, "record", "unfinished", .count = (int64_t)unfinished,
                                  .track = process->track, .bearing = BEARS_ON_ITS_MOMENT,
                                  .timed = true, .ts = ts),
                       "ranges or calls were still open at the end, and are marked unfinished");
    devices_finish(process);
    cuda_finish(process);
    vulkan_finish(process);
    pipelines_finish(process);
    nccl_finish(process, ts, flags);
    os_store_brief_calls(process, ts);
    memory_usage_free(&process->memory, ts);
    image_release(process->image, ts, still_running);

    munmap(process->segment, process->segment_size);
    if (process->pidfd >= 0)
        close(process->pidfd);
    python_functions_free(process);
    vec_each (ring, &process->rings) {
        free(ring->python_stack);
        free(ring->functions);
    }
    vec_free(&process->rings);
    vec_free(&process->threads);
    map_free(&process->threads_by_tid, NULL);
    map_free(&process->started_ranges, NULL);
    interner_free(&process->counter_names);
    vec_free(&process->counter_tracks);
    deferred_free(&process->deferred);
    free(process);
}
