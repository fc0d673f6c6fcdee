/* The awkward things that a Vulkan program may do, but for those of render passes. */
#include <time.h>
#include <tutti.h>
#include <unistd.h>

#include "rig.h"

static const VkCommandBufferInheritanceInfo nothing_inherited = {
    VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};

/* Arguments: how many pairs, and their rounds. The second of each has four times the work. */
CASE(scaling)
{
    rig_open(false);
    uint32_t rounds = (uint32_t)strtol(arguments[1], NULL, 10);
    VkCommandBuffer pair[] = {lone_dispatch(NULL, 0, 64, rounds),
                              lone_dispatch(NULL, 0, 256, rounds)};
    for (long i = 0; i < 2 * strtol(arguments[0], NULL, 10); i++)
        run(1, &pair[i % 2]);
    rig_close();
}

static int compare_times(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

/* Prints the median time that a submit takes on the host. */
CASE(burst)
{
    enum { SUBMITS = 2000 };
    static long times[SUBMITS];
    rig_open(false);
    VkCommandBuffer buffer = lone_dispatch(NULL, SIMULTANEOUS, 1, 1);
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                          .pCommandBuffers = &buffer};
    for (int i = 0; i < SUBMITS; i++) {
        struct timespec from, to;
        clock_gettime(CLOCK_MONOTONIC, &from);
        OK(vkQueueSubmit(rig.queue, 1, &batch, VK_NULL_HANDLE));
        clock_gettime(CLOCK_MONOTONIC, &to);
        times[i] = (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec;
        if (i % 100 == 99)
            OK(vkQueueWaitIdle(rig.queue));
    }
    qsort(times, SUBMITS, sizeof *times, compare_times);
    printf("submit_ns=%ld\n", times[SUBMITS / 2]);
    rig_close();
}

CASE(actions)
{
    rig_open(false);
    VkCommandBuffer buffer = begin("actions", 0, NULL);
    for (int i = 0; i < 3; i++)
        dispatch(buffer, rig.named, 2, 10);
    dispatch(buffer, rig.unnamed, 5, 10);
    barrier(buffer);
    barrier(buffer);
    vkCmdCopyBuffer(buffer, rig.buffer, rig.buffer, 2,
                    (VkBufferCopy[]){{0, SCRATCH, 1000}, {0, SCRATCH + 1000, 24}});
    vkCmdCopyBuffer(buffer, rig.buffer, rig.buffer, 1, &(VkBufferCopy){0, SCRATCH + 2048, 512});
    vkCmdFillBuffer(buffer, rig.buffer, SCRATCH + 4096, 400, 7);
    vkCmdUpdateBuffer(buffer, rig.buffer, SCRATCH + 8192, 8, "updated");
    barrier(buffer);
    run(1, (VkCommandBuffer[]){finish(buffer)});
    rig_close();
}

/* One command buffer runs five times at once, each time with four times the groups. */
CASE(simultaneous)
{
    rig_open(false);
    VkCommandBuffer buffer = begin("growing", SIMULTANEOUS, NULL);
    bind_compute(buffer, rig.named, 10);
    vkCmdDispatchIndirect(buffer, rig.buffer, 0);
    barrier(buffer);
    dispatch(buffer, rig.unnamed, 1, 0);
    barrier(buffer);
    VkCommandBuffer thrice[] = {finish(buffer), buffer, buffer};
    VkDeviceGroupSubmitInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                     .commandBufferCount = 1,
                                     .pCommandBufferDeviceMasks = &(uint32_t){1}};
    VkSubmitInfo batches[] = {
        {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 3, .pCommandBuffers = thrice},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO, &group, .commandBufferCount = 1,
         .pCommandBuffers = thrice}};
    OK(vkQueueSubmit(rig.queue, 2, batches, VK_NULL_HANDLE));
    run(1, thrice);
    rig_close();
}

CASE(secondaries)
{
    rig_open(false);
    VkCommandBuffer plain = begin("plain", 0, &nothing_inherited);
    begin_label(plain, "inner");
    dispatch(plain, rig.named, 3, 10);
    end_label(plain);
    barrier(plain);
    VkCommandBuffer shared = begin("shared", SIMULTANEOUS, &nothing_inherited);
    dispatch(shared, rig.unnamed, 4, 10);
    dispatch(shared, rig.unnamed, 4, 10);
    barrier(shared);
    VkCommandBuffer inner[] = {finish(shared), finish(plain), shared},
                    primary = begin("primary", 0, NULL);
    dispatch(primary, rig.named, 1, 10);
    barrier(primary);
    vkCmdExecuteCommands(primary, 3, inner);
    finish(primary);
    run(1, &primary);
    run(1, &primary);
    rig_close();
}

/* A label spans two submits, within one of the queue that is never ended. */
CASE(labels)
{
    rig_open(false);
    VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, "endless"};
    VkCommandBuffer first = begin(NULL, 0, NULL), second = begin(NULL, 0, NULL);
    dispatch(first, rig.named, 1, 10);
    begin_label(first, "across <b>");
    dispatch(first, rig.named, 2, 10);
    barrier(first);
    begin_label(second, "nested");
    dispatch(second, rig.named, 3, 10);
    end_label(second);
    end_label(second);
    label.pLabelName = "moment";
    EXTENSION(vkCmdInsertDebugUtilsLabelEXT)(second, &label);
    dispatch(second, rig.named, 4, 10);
    barrier(second);
    name_object(VK_OBJECT_TYPE_QUEUE, rig.queue, "main queue");
    label.pLabelName = "endless";
    EXTENSION(vkQueueBeginDebugUtilsLabelEXT)(rig.queue, &label);
    run(1, (VkCommandBuffer[]){finish(first)});
    label.pLabelName = "last submit";
    EXTENSION(vkQueueBeginDebugUtilsLabelEXT)(rig.queue, &label);
    run(1, (VkCommandBuffer[]){finish(second)});
    EXTENSION(vkQueueEndDebugUtilsLabelEXT)(rig.queue);
    rig_close();
}

static VkSemaphore make_semaphore(VkSemaphoreType type)
{
    VkSemaphoreTypeCreateInfo typed = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL, type};
    VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &typed};
    VkSemaphore semaphore;
    OK(vkCreateSemaphore(rig.device, &info, NULL, &semaphore));
    return semaphore;
}

struct point {
    VkSemaphore semaphore;
    uint64_t value;
};

/* A dispatch of so many groups; with 0, no command buffer at all. */
static void submit_between(VkQueue queue, struct point after, uint32_t groups, struct point then,
                           VkFence fence)
{
    const VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    const VkStructureType type = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO;
    VkSemaphoreSubmitInfo wait = {type, NULL, after.semaphore, after.value, all};
    VkSemaphoreSubmitInfo signal = {type, NULL, then.semaphore, then.value, all};
    VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                        begin(NULL, 0, NULL)};
    dispatch(buffer.commandBuffer, rig.named, groups, 10);
    finish(buffer.commandBuffer);
    VkSubmitInfo2 batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
        .waitSemaphoreInfoCount = after.semaphore != NULL,
        .pWaitSemaphoreInfos = &wait,
        .commandBufferInfoCount = groups != 0,
        .pCommandBufferInfos = &buffer,
        .signalSemaphoreInfoCount = then.semaphore != NULL,
        .pSignalSemaphoreInfos = &signal,
    };
    OK(vkQueueSubmit2(queue, 1, &batch, fence));
}

/* A chain from the host through dispatches of 1 to 4 groups, on two queues if there are. */
CASE(order)
{
    rig_open(false);
    VkQueue other = rig.second_queue ? rig.second_queue : rig.queue;
    VkSemaphore timeline = make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    struct point binary = {make_semaphore(VK_SEMAPHORE_TYPE_BINARY)}, none = {0};
    VkFence fence;
    OK(vkCreateFence(rig.device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
                     &fence));
    submit_between(rig.queue, (struct point){timeline, 1}, 1, (struct point){timeline, 10}, NULL);
    submit_between(other, (struct point){timeline, 5}, 2, (struct point){timeline, 20}, NULL);
    OK(vkSignalSemaphore(
        rig.device,
        &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, timeline, 1}));
    VkSemaphoreWaitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
                                .pSemaphores = &timeline, .pValues = &(uint64_t){20}};
    OK(vkWaitSemaphores(rig.device, &wait, UINT64_MAX));

    submit_between(other, (struct point){timeline, 20}, 3, binary, NULL);
    submit_between(rig.queue, binary, 0, none, NULL);
    submit_between(rig.queue, none, 4, none, fence);
    OK(vkWaitForFences(rig.device, 1, &fence, VK_TRUE, UINT64_MAX));
    OK(vkWaitForFences(rig.device, 1, &fence, VK_TRUE, UINT64_MAX));
    OK(vkDeviceWaitIdle(rig.device));
    vkDestroyFence(rig.device, fence, NULL);
    vkDestroySemaphore(rig.device, timeline, NULL);
    vkDestroySemaphore(rig.device, binary.semaphore, NULL);
    rig_close();
}

/* 400 command buffers, which end in each way that one can. Only the first has a name. */
CASE(recycling)
{
    rig_open(false);
    for (int i = 0; i < 100; i++)
        for (int ending = 0; ending < 4; ending++) {
            VkCommandBuffer buffer = lone_dispatch(i || ending ? NULL : "first", 0, 1, 10);
            VkCommandBufferBeginInfo again = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
            run(1, &buffer);
            if (ending == 0)
                vkFreeCommandBuffers(rig.device, rig.pool, 1, &buffer);
            else if (ending == 1)
                OK(vkResetCommandBuffer(buffer, 0));
            else if (ending == 2)
                OK(vkBeginCommandBuffer(buffer, &again) | vkEndCommandBuffer(buffer));
            else
                OK(vkResetCommandPool(rig.device, rig.pool, 0));
        }
    rig_close();
}

/* 100 dispatches between barriers in one command buffer, and then a lone one. */
CASE(many)
{
    rig_open(false);
    VkCommandBuffer buffer = begin(NULL, 0, NULL);
    for (int i = 0; i < 100; i++) {
        dispatch(buffer, rig.named, 1, 10);
        barrier(buffer);
    }
    run(1, (VkCommandBuffer[]){finish(buffer)});
    vkFreeCommandBuffers(rig.device, rig.pool, 1, &buffer);
    run(1, (VkCommandBuffer[]){lone_dispatch(NULL, 0, 2, 10)});
    rig_close();
}

/* Three fills, each submitted twice. */
CASE(transfers)
{
    rig_open(false);
    for (uint32_t i = 1; i <= 3; i++) {
        VkCommandBuffer buffer = begin(NULL, 0, NULL);
        vkCmdFillBuffer(buffer, rig.buffer, SCRATCH, i * sizeof i, i);
        barrier(buffer);
        finish(buffer);
        run(1, &buffer);
        run(1, &buffer);
        vkFreeCommandBuffers(rig.device, rig.pool, 1, &buffer);
    }
    rig_close();
}

CASE(own_statistics)
{
    rig_open(true);
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 1,
                                  .pipelineStatistics =
                                      VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    VkQueryPool pool;
    OK(vkCreateQueryPool(rig.device, &info, NULL, &pool));
    VkCommandBuffer buffer = begin(NULL, 0, NULL);
    vkCmdResetQueryPool(buffer, pool, 0, 1);
    vkCmdBeginQuery(buffer, pool, 0, 0);
    dispatch(buffer, rig.named, 3, 10);
    vkCmdEndQuery(buffer, pool, 0);
    barrier(buffer);
    dispatch(buffer, rig.named, 5, 10);
    barrier(buffer);
    run(1, (VkCommandBuffer[]){finish(buffer)});
    uint32_t count;
    OK(vkGetQueryPoolResults(rig.device, pool, 0, 1, sizeof count, &count, sizeof count, 0));
    printf("invocations %u\n", count);
    vkDestroyQueryPool(rig.device, pool, NULL);
    rig_close();
}

CASE(memory)
{
    rig_open(false);
    VkDeviceMemory memory = allocate((VkMemoryRequirements){12288, 0, UINT32_MAX}, 0);
    vkFreeMemory(rig.device, memory, NULL);
    VkMemoryAllocateInfo vast = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, UINT64_C(1) << 60};
    MUST(vkAllocateMemory(rig.device, &vast, NULL, &memory) < VK_SUCCESS);
    rig_close();
}

/* Two instances at once, and a third after them, with the environment emptied. */
CASE(devices)
{
    rig_open(false);
    struct rig first = rig;
    VkCommandBuffer waiting = lone_dispatch(NULL, 0, 2, 10);
    rig_open(false);
    run(1, (VkCommandBuffer[]){lone_dispatch(NULL, 0, 1, 10)});
    rig_close();
    rig = first;
    run(1, &waiting);
    rig_close();
    unsetenv("XDG_CONFIG_DIRS");
    rig_open(false);
    run(1, (VkCommandBuffer[]){lone_dispatch(NULL, 0, 3, 10)});
    rig_close();
}

/* It leaves as soon as its wait is over. */
CASE(abrupt)
{
    rig_open(false);
    run(1, (VkCommandBuffer[]){lone_dispatch(NULL, 0, 1, 10)});
    _exit(0);
}

/* Recorded at the start; of its five runs, the third is within a range. */
CASE(late)
{
    rig_open(false);
    VkCommandBuffer buffer = lone_dispatch("early", 0, 1, 10);
    for (int i = 0; i < 5; i++) {
        tutti_range_push(i == 2 ? "wanted" : "other");
        run(1, &buffer);
        tutti_range_pop();
    }
    rig_close();
}

CASE(shared_constants)
{
    rig.other_stages = VK_SHADER_STAGE_FRAGMENT_BIT;
    rig_open(false);
    VkCommandBuffer buffer = lone_dispatch(NULL, 0, 2, 10);
    run(1, &buffer);
    rig_close();
}

/* It goes on whatever becomes of its submits, and prints their results. */
CASE(stubborn)
{
    rig_open(false);
    VkCommandBuffer buffer = lone_dispatch(NULL, SIMULTANEOUS, 1, 10);
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                          .pCommandBuffers = &buffer};
    for (int i = 0; i < 4; i++) {
        printf("%d ", vkQueueSubmit(rig.queue, 1, &batch, VK_NULL_HANDLE));
        printf("%d\n", vkQueueWaitIdle(rig.queue));
    }
    rig_close();
}

MAIN(LISTED(scaling), LISTED(burst), LISTED(actions), LISTED(simultaneous), LISTED(secondaries),
     LISTED(labels), LISTED(order), LISTED(recycling), LISTED(many), LISTED(transfers),
     LISTED(own_statistics), LISTED(memory), LISTED(devices), LISTED(abrupt), LISTED(late),
     LISTED(stubborn), LISTED(passes), LISTED(heavy_draw), LISTED(shared_constants),
     LISTED(dispatch_after_draw))
