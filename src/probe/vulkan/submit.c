/* Submits: our command buffers go among the program's, in copies of its batches. */
#include "probe/gate.h"
#include "probe/vulkan/chain.h"
#include "probe/vulkan/plan.h"
#include "probe/vulkan/present.h"
#include "probe/vulkan/recording.h"

struct submit {
    struct queue *queue;
    bool is_second_form; /* VkSubmitInfo2 */
    bool is_told; /* to the recorder */
    uint32_t count;
    const char *batches; /* the program's, or the copies */
    VkFence fence;
    uint64_t correlation;
    struct execution *executions, **end_of_executions;
    struct chain_copies copies;
};

static size_t batch_size(const struct submit *submit)
{
    return submit->is_second_form ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo);
}

static const void *batch_at(const struct submit *submit, uint32_t index)
{
    return submit->batches + index * batch_size(submit);
}

static uint32_t buffer_count(const struct submit *submit, const void *batch)
{
    return submit->is_second_form ? ((const VkSubmitInfo2 *)batch)->commandBufferInfoCount
                                  : ((const VkSubmitInfo *)batch)->commandBufferCount;
}

static VkCommandBufferSubmitInfo info_for(VkCommandBuffer buffer)
{
    return (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                       .commandBuffer = buffer};
}

static VkCommandBufferSubmitInfo buffer_at(const struct submit *submit, const void *batch,
                                           uint32_t index)
{
    return submit->is_second_form ? ((const VkSubmitInfo2 *)batch)->pCommandBufferInfos[index]
                                  : info_for(((const VkSubmitInfo *)batch)->pCommandBuffers[index]);
}

/* Makes room for all at once, since the batches will point into the lists. */
static bool copy_batches(struct submit *submit)
{
    struct queue *queue = submit->queue;
    size_t most = 0, size = submit->count * batch_size(submit);
    for (uint32_t i = 0; i < submit->count; i++)
        most += 3 * (size_t)buffer_count(submit, batch_at(submit, i));
    queue->buffers.count = queue->recordings.count = 0;
    if (!list_reserve(&queue->buffers, most) || !list_reserve(&queue->buffer_handles, most) ||
        !list_reserve(&queue->masks, most) || !list_reserve(&queue->recordings, most) ||
        !list_reserve(&queue->infos, size))
        return false;
    if (size)
        submit->batches = memcpy(queue->infos.items, submit->batches, size);
    return true;
}

static void add_buffer(struct queue *queue, VkCommandBufferSubmitInfo info)
{
    if (!info.commandBuffer)
        return;
    queue->buffer_handles.items[queue->buffers.count] = info.commandBuffer;
    queue->masks.items[queue->buffers.count] = 1;
    queue->buffers.items[queue->buffers.count++] = info;
}

static bool is_among(const struct recording *wanted, struct recording *const *first, uint32_t count)
{
    while (count && first[count - 1] != wanted)
        count--;
    return count;
}

/* A stretch ends before a command buffer comes again, but not within a suspended render pass. */
static uint32_t stretch_length(struct recording *const *recordings, uint32_t count)
{
    uint32_t last_boundary = 0;
    for (uint32_t i = 1; i < count; i++) {
        if (!recordings[i - 1] || !recordings[i - 1]->now.is_suspended)
            last_boundary = i;
        if (last_boundary && recordings[i] && recordings[i]->now.is_simultaneous &&
            is_among(recordings[i], recordings, i))
            return last_boundary;
    }
    return count;
}

/* False if the execution's values will not all come. */
static bool interleave(struct submit *submit, const void *batch, const struct execution *execution)
{
    struct queue *queue = submit->queue;
    bool is_whole = true;
    for (uint32_t at = 0, chunks = 0, total = queue->recordings.count; at < total;) {
        struct recording *const *first = queue->recordings.items + at;
        struct stretch stretch = {first, stretch_length(first, total - at), chunks};
        bool needs_reset = false;
        for (uint32_t i = 0; i < stretch.count; i++) {
            needs_reset |= first[i] && first[i]->now.needs_reset;
            chunks += first[i] ? first[i]->chunks.count : 0;
        }
        if (needs_reset)
            add_buffer(queue, info_for(errand_to_reset(queue, stretch)));
        for (uint32_t i = 0; i < stretch.count; i++)
            add_buffer(queue, buffer_at(submit, batch, at++));
        if (execution && is_whole) {
            VkCommandBuffer errand = errand_to_copy(queue, stretch, execution, at == total);
            add_buffer(queue, info_for(errand));
            is_whole = errand;
        }
    }
    return is_whole;
}

/* Gives the batch the queue's buffers from `first` on. */
static bool replace_buffers(struct submit *submit, void *batch, uint32_t first)
{
    const struct queue *queue = submit->queue;
    uint32_t count = queue->buffers.count - first;
    if (submit->is_second_form) {
        ((VkSubmitInfo2 *)batch)->commandBufferInfoCount = count;
        ((VkSubmitInfo2 *)batch)->pCommandBufferInfos = queue->buffers.items + first;
        return true;
    }
    VkSubmitInfo *info = batch;
    if (chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO)) {
        VkDeviceGroupSubmitInfo *group =
            chain_change(&info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO, &submit->copies);
        if (!group)
            return false;
        group->commandBufferCount = count;
        group->pCommandBufferDeviceMasks = queue->masks.items + first;
    }
    info->commandBufferCount = count;
    info->pCommandBuffers = queue->buffer_handles.items + first;
    return true;
}

/* The last execution of each has ended, and was collected as this submit began. */
static bool reset_by_host(const struct queue *queue, struct execution *execution)
{
    const struct vulkan_device *device = queue->device;
    struct chunk *to_read = execution ? heap_take(execution->chunk_count, sizeof *to_read) : NULL;
    if (execution)
        execution->to_read = to_read;
    list_each(recording, &queue->recordings) if (*recording) list_each(chunk, &(*recording)->chunks)
    {
        device->below.vkResetQueryPoolEXT(device->handle, chunk->pool, chunk->first, chunk->used);
        if (to_read)
            *to_read++ = *chunk;
    }
    return to_read;
}

/* False if the execution's values will not come. */
static bool add_errands(struct submit *submit, void *batch, const struct execution *execution)
{
    struct queue *queue = submit->queue;
    uint32_t first = queue->buffers.count;
    bool is_whole = interleave(submit, batch, execution);
    if (!is_whole) {
        /* Its blocks must not be written once they are given back. */
        queue->buffers.count = first;
        interleave(submit, batch, NULL);
    }
    return replace_buffers(submit, batch, first) && is_whole;
}

static void notice_sharing(struct queue *queue, struct recording *recording)
{
    const struct queue *last = atomic_exchange(&recording->last_queue, queue);
    if (last && last != queue && last->first_pending)
        vulkan_report(WIRE_VULKAN_SHARED_BUFFER, NULL);
}

/* Gives how many chunks they have. */
static uint32_t find_recordings(const struct submit *submit, const void *batch, bool *needs_reset)
{
    struct queue *queue = submit->queue;
    uint32_t chunk_count = 0;
    queue->recordings.count = buffer_count(submit, batch);
    for (uint32_t i = 0; i < queue->recordings.count; i++) {
        struct recording *recording = recording_of(buffer_at(submit, batch, i).commandBuffer);
        if (!(queue->recordings.items[i] = recording))
            continue;
        chunk_count += recording->chunks.count;
        *needs_reset |= recording->now.needs_reset;
        if (submit->is_told && recording->now.is_simultaneous && recording->chunks.count)
            notice_sharing(queue, recording);
    }
    return chunk_count;
}

static void prepare_batch(struct submit *submit, void *batch, VkFence fence)
{
    struct queue *queue = submit->queue;
    bool needs_reset = false;
    uint32_t chunk_count = find_recordings(submit, batch, &needs_reset);
    struct execution *execution = NULL;
    if (submit->is_told) {
        uint64_t serial = plan_begin(queue, submit->correlation);
        execution = chunk_count ? results_reserve(queue->device, serial, chunk_count) : NULL;
        plan_semaphores(queue, batch);
        if (execution || !chunk_count)
            plan_steps(queue);
        else
            queue->has_gap = true;
        plan_end(queue, serial, fence, execution);
    }
    if (!execution && !needs_reset)
        return;
    bool will_come = timing_is_by_host(queue->device, queue->family)
                         ? reset_by_host(queue, execution)
                         : add_errands(submit, batch, execution);
    if (execution && !will_come) {
        results_cancel(queue, execution);
    } else if (execution) {
        *submit->end_of_executions = execution;
        submit->end_of_executions = &execution->next;
    }
}

static void prepare(struct submit *submit)
{
    static _Atomic uint64_t last_correlation;
    struct queue *queue = submit->queue;
    if (!copy_batches(submit)) {
        vulkan_report(WIRE_VULKAN_NO_RESOURCES, "memory for a submit");
        return;
    }
    submit->end_of_executions = &submit->executions;
    submit->is_told =
        session_traces(WIRE_SOURCE_VULKAN) && gate_is_open() && !queue->device->is_lost;
    queue->has_gap |= !submit->is_told;
    if (submit->is_told) {
        submit->correlation = ++last_correlation;
        timing_reintroduce(queue);
        timing_read_clock(queue->device);
        const char *obstacle = timing_obstacle(queue->device, queue->family);
        if (obstacle)
            vulkan_report(WIRE_VULKAN_UNTIMED_QUEUE, obstacle);
    }
    for (uint32_t i = 0; i < submit->count; i++)
        prepare_batch(submit, (void *)batch_at(submit, i),
                      i + 1 == submit->count ? submit->fence : VK_NULL_HANDLE);
    if (!submit->count && submit->is_told)
        plan_end(queue, plan_begin(queue, submit->correlation), submit->fence, false);
}

static void conclude(struct submit *submit, VkResult result)
{
    for (struct execution *execution = submit->executions, *next; execution; execution = next) {
        next = execution->next;
        (result == VK_SUCCESS ? results_await : results_cancel)(submit->queue, execution);
    }
    if (result == VK_SUCCESS)
        errands_after_submit(submit->queue);
    chain_free_copies(&submit->copies);
}

/* `second_form` is the function to call, or NULL for vkQueueSubmit. */
static VkResult run_submit(const char *name, PFN_vkQueueSubmit2 second_form, VkQueue handle,
                           uint32_t count, const void *batches, VkFence fence)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    struct submit submit = {timing_queue(handle), second_form, false, count, batches, fence};
    gate_before_submit();
    present_begin_first_frame();
    uint64_t began = vulkan_call_begin(name);
    results_collect(device);
    if (submit.queue)
        prepare(&submit);
    batches = submit.batches;
    VkResult result = second_form ? second_form(handle, count, batches, fence)
                                  : device->below.vkQueueSubmit(handle, count, batches, fence);
    if (submit.queue)
        conclude(&submit, result);
    if (result == VK_ERROR_DEVICE_LOST)
        results_lose_device(device);
    results_collect(device);
    vulkan_call_end(began, result, submit.correlation);
    gate_after_submit();
    return result;
}

VULKAN_OVERRIDE(VkResult, vkQueueSubmit, VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                VkFence fence)
{
    return run_submit("vkQueueSubmit", NULL, queue, count, batches, fence);
}

#define OVERRIDE_SUBMIT_2(name) \
    VULKAN_OVERRIDE(VkResult, name, VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, \
                    VkFence fence) \
    { \
        return run_submit(#name, vulkan_device_of(queue)->below.name, queue, count, batches, \
                          fence); \
    }
OVERRIDE_SUBMIT_2(vkQueueSubmit2)
OVERRIDE_SUBMIT_2(vkQueueSubmit2KHR)
