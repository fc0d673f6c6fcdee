#include "probe/vulkan/plan.h"

#include "probe/vulkan/chain.h"
#include "probe/vulkan/recording.h"
#include "probe/vulkan/sync.h"

/* As a fact, so that a plan is whole even if the capture ends in the middle of it. */
static void write_part(const struct queue *queue, struct wire_vulkan body, const char *name)
{
    body.device = queue->device->number;
    body.queue = queue->number;
    vulkan_write_fact(&body, name, body.what == WIRE_VULKAN_BATCH ? WIRE_IN_CALL : 0);
}

uint64_t plan_begin(struct queue *queue, uint64_t correlation)
{
    uint32_t flags = queue->has_gap ? WIRE_BATCH_AFTER_GAP : 0;
    queue->has_gap = false;
    write_part(queue,
               (struct wire_vulkan){WIRE_VULKAN_BATCH,
                                    .batch = {++queue->last_serial, correlation, flags}},
               NULL);
    return queue->last_serial;
}

static void write_point(const struct queue *queue, enum wire_vulkan_what what,
                        VkSemaphore semaphore, uint64_t value)
{
    struct wire_vulkan body = sync_point(queue->device, what, semaphore, value);
    write_part(queue, body, NULL);
}

static void plan_first_form(const struct queue *queue, const VkSubmitInfo *batch)
{
    static const VkTimelineSemaphoreSubmitInfo none;
    const VkTimelineSemaphoreSubmitInfo *values =
        chain_find(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    values = values ? values : &none;
    for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++)
        write_point(queue, WIRE_VULKAN_WAIT, batch->pWaitSemaphores[i],
                    values->pWaitSemaphoreValues && i < values->waitSemaphoreValueCount
                        ? values->pWaitSemaphoreValues[i]
                        : 0);
    for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
        write_point(queue, WIRE_VULKAN_SIGNAL, batch->pSignalSemaphores[i],
                    values->pSignalSemaphoreValues && i < values->signalSemaphoreValueCount
                        ? values->pSignalSemaphoreValues[i]
                        : 0);
}

static void plan_second_form(const struct queue *queue, const VkSubmitInfo2 *batch)
{
    const VkSemaphoreSubmitInfo *waits = batch->pWaitSemaphoreInfos;
    const VkSemaphoreSubmitInfo *signals = batch->pSignalSemaphoreInfos;
    for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
        write_point(queue, WIRE_VULKAN_WAIT, waits[i].semaphore, waits[i].value);
    for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
        write_point(queue, WIRE_VULKAN_SIGNAL, signals[i].semaphore, signals[i].value);
}

void plan_semaphores(const struct queue *queue, const void *batch)
{
    if (((const VkBaseInStructure *)batch)->sType == VK_STRUCTURE_TYPE_SUBMIT_INFO_2)
        plan_second_form(queue, batch);
    else
        plan_first_form(queue, batch);
}

static void write_buffer_step(const struct queue *queue, const struct recording *recording,
                              enum wire_vulkan_step_kind kind)
{
    struct wire_vulkan_step step = {(uint16_t)kind, .object = {(uint64_t)recording->handle}};
    write_part(queue, (struct wire_vulkan){WIRE_VULKAN_STEP, .step = step}, NULL);
}

void plan_steps(const struct queue *queue)
{
    uint32_t chunks_before = 0;
    list_each(each, &queue->recordings)
    {
        const struct recording *recording = *each;
        if (!recording || !recording->steps.count)
            continue;
        write_buffer_step(queue, recording, WIRE_STEP_BEGIN_BUFFER);
        list_each(step, &recording->steps)
        {
            struct wire_vulkan body = {WIRE_VULKAN_STEP, .step = step->wire};
            step_shift(&body.step, chunks_before);
            write_part(queue, body, step_name(recording, step));
        }
        write_buffer_step(queue, recording, WIRE_STEP_END_BUFFER);
        chunks_before += recording->chunks.count;
    }
}

void plan_end(const struct queue *queue, uint64_t serial, VkFence fence, bool is_awaited)
{
    if (fence)
        write_part(queue,
                   (struct wire_vulkan){WIRE_VULKAN_SIGNAL,
                                        .point = {(uint64_t)fence, .kind = WIRE_POINT_FENCE}},
                   NULL);
    uint32_t flags = is_awaited ? WIRE_BATCH_AWAITED : 0;
    write_part(queue, (struct wire_vulkan){WIRE_VULKAN_PLANNED, .batch = {serial, .flags = flags}},
               NULL);
}
