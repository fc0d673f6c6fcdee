/* Streams and events. Kernels take turns on the chip; a copy in each direction can overlap them. */
#include "sim/cuda/api.h"

enum { PER_THREAD = 2, NON_BLOCKING = 1 };
enum { ENGINE_COMPUTE, ENGINE_TO_DEVICE, ENGINE_TO_HOST, ENGINES };

static struct queue legacy, per_thread = {1};
static VEC(struct queue *) created;
static int64_t last_number = 1, last_work, engines[ENGINES];
static struct mark device_end, blocking_end;

static void await(struct mark *mark, struct mark other)
{
    *mark = other.time > mark->time ? other : *mark;
}

struct queue *queue_of(const void *handle)
{
    return (uintptr_t)handle < PER_THREAD || handle == BLOCKING ? &legacy
           : (uintptr_t)handle == PER_THREAD                    ? &per_thread
                                             : handle_check(handle, HANDLE_QUEUE);
}

int queue_create(struct queue **handle, unsigned flags)
{
    if (!handle)
        return CUDA_INVALID_VALUE;
    *vec_push(&created) = *handle = handle_create(HANDLE_QUEUE, sizeof **handle);
    **handle = (struct queue){++last_number, flags};
    return CUDA_SUCCESS;
}

int queue_destroy(struct queue *handle)
{
    for (size_t i = 0; i < created.count; i++)
        if (created.items[i] == handle)
            vec_remove_unordered(&created, i);
    return handle_destroy(handle, HANDLE_QUEUE);
}

/* All that its next work has to follow. */
static struct mark front_of(const struct queue *queue)
{
    struct mark front = queue->end;
    await(&front, queue->awaited);
    if (!(queue->flags & NON_BLOCKING))
        await(&front, queue == &legacy ? blocking_end : legacy.end);
    return front;
}

static void run_task(struct queue *queue, const struct task *task)
{
    struct mark front = front_of(queue);
    struct dumped_work work = {task->form, queue->number,
                               .awaited = front.work != queue->end.work ? front.work : 0};
    struct buffer payload = {0};
    buffer_grow(&payload, sizeof work);
    if (task->form == WORK_KERNEL)
        launch_run(task, &work, &payload);
    else
        transfer_run(task, &work);
    bool is_within =
        work.form != WORK_COPY || (work.from >= MEMORY_DEVICE && work.to >= MEMORY_DEVICE);
    int64_t *engine = &engines[is_within                  ? ENGINE_COMPUTE
                               : work.to >= MEMORY_DEVICE ? ENGINE_TO_DEVICE
                                                          : ENGINE_TO_HOST];
    work.start = MAX(MAX(host_time(), front.time), *engine);
    *engine = work.end += work.start;
    queue->end = (struct mark){work.end, ++last_work};
    await(&device_end, queue->end);
    if (!(queue->flags & NON_BLOCKING))
        await(&blocking_end, queue->end);
    memcpy(payload.items, &work, sizeof work);
    dump_add(DUMP_WORK, &payload);
    vec_free(&payload);
}

int queue_submit(const void *handle, struct task task)
{
    struct queue *queue = queue_of(handle);
    int status = gpu.fault ? gpu.fault : queue ? CUDA_SUCCESS : CUDA_INVALID_HANDLE;
    if (queue && !status && queue->capture) {
        graph_capture(queue->capture, task);
        return CUDA_SUCCESS;
    }
    if (!status && task.form == WORK_HOST)
        task.function(task.data);
    else if (queue && !status && task.form != WORK_EMPTY)
        run_task(queue, &task);
    free(task.parameters);
    return status;
}

int queue_synchronize(const void *handle)
{
    const struct queue *queue = queue_of(handle);
    if (!queue || queue->capture)
        return queue ? CUDA_CAPTURE_UNSUPPORTED : CUDA_INVALID_HANDLE;
    host_wait_for(front_of(queue));
    return gpu.fault;
}

int queue_wait_for(const void *handle, const struct event *event)
{
    struct queue *queue = queue_of(handle);
    if (!queue || !handle_check(event, HANDLE_EVENT))
        return CUDA_INVALID_HANDLE;
    if (event->capture && queue != &legacy)
        queue->capture = event->capture;
    await(&queue->awaited, event->mark);
    return CUDA_SUCCESS;
}

void queues_end_capture(const struct graph *graph)
{
    per_thread.capture = per_thread.capture == graph ? NULL : per_thread.capture;
    vec_each (queue, &created)
        (*queue)->capture = (*queue)->capture == graph ? NULL : (*queue)->capture;
    map_each (slot, &gpu.handles) {
        struct event *event =
            (uintptr_t)slot->value == HANDLE_EVENT ? (struct event *)slot->key : NULL;
        if (event && event->capture == graph)
            event->capture = NULL;
    }
}

int device_synchronize(void)
{
    host_wait_for(device_end);
    return gpu.fault;
}

int event_create(struct event **handle)
{
    return ANSWER(handle, handle_create(HANDLE_EVENT, sizeof **handle));
}

int event_record(struct event *event, const void *queue_handle)
{
    const struct queue *queue = queue_of(queue_handle);
    if (!queue || !handle_check(event, HANDLE_EVENT))
        return CUDA_INVALID_HANDLE;
    *event = (struct event){front_of(queue), true, queue->capture};
    event->mark.time = MAX(event->mark.time, host_time());
    return CUDA_SUCCESS;
}

int event_synchronize(const struct event *event)
{
    if (!handle_check(event, HANDLE_EVENT))
        return CUDA_INVALID_HANDLE;
    host_wait_for(event->mark);
    return gpu.fault;
}

int event_elapsed(float *milliseconds, const struct event *start, const struct event *end)
{
    if (!handle_check(start, HANDLE_EVENT) || !handle_check(end, HANDLE_EVENT) ||
        !start->is_recorded || !end->is_recorded)
        return CUDA_INVALID_HANDLE;
    return ANSWER(milliseconds, (float)((double)(end->mark.time - start->mark.time) / 1e6));
}
