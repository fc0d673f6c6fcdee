#include "probe/vulkan/timing.h"

#include "probe/vulkan/recording.h"

#define WORKING_QUEUES (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)

enum { CLOCK_PERIOD_MS = 100 };

static struct lock lock;
static struct timing *timings;
static long timings_process;

static bool has_device_domain(const struct vulkan_device *device)
{
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
        device->instance->below.vkGetPhysicalDeviceCalibrateableTimeDomainsEXT;
    VkTimeDomainEXT domains[8];
    uint32_t count = COUNT_OF(domains);
    if (!list || !device->below.vkGetCalibratedTimestampsEXT ||
        list(device->physical, &count, domains) < VK_SUCCESS)
        return false;
    while (count && domains[count - 1] != VK_TIME_DOMAIN_DEVICE_EXT)
        count--;
    return count;
}

static void announce_device(const struct vulkan_device *device)
{
    const struct vulkan_instance *instance = device->instance;
    VkPhysicalDeviceIDProperties id = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &id};
    instance->below.vkGetPhysicalDeviceProperties(device->physical, &all.properties);
    if (MIN(instance->api_version, all.properties.apiVersion) >= VK_API_VERSION_1_1)
        instance->below.vkGetPhysicalDeviceProperties2(device->physical, &all);
    struct wire_vulkan body = {
        WIRE_VULKAN_DEVICE, device->number,
        .new_device = {(uint64_t)device->physical, all.properties.limits.timestampPeriod}};
    memcpy(body.new_device.uuid, id.deviceUUID, sizeof body.new_device.uuid);
    vulkan_write_fact(&body, all.properties.deviceName, 0);
}

void timing_survey(struct vulkan_device *device)
{
    const struct vulkan_instance *instance = device->instance;
    struct timing *timing = device->timing;
    timing->device = device;
    instance->below.vkGetPhysicalDeviceMemoryProperties(device->physical, &timing->memory);
    uint32_t count = 0;
    instance->below.vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &count, NULL);
    if (list_reserve(&timing->families, count)) {
        instance->below.vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &count,
                                                                 timing->families.items);
        timing->families.count = count;
    }
}

void timing_begin(struct vulkan_device *device)
{
    struct timing *timing = device->timing;
    device->has_host_reset &= device->below.vkResetQueryPoolEXT != NULL;
    device->has_clock = device->has_clock && has_device_domain(device);
    announce_device(device);

    HOLD(&lock);
    long process = syscall(SYS_getpid);
    timing->next = process == timings_process ? timings : NULL;
    timings = timing;
    timings_process = process;
}

static void unlist(const struct timing *timing)
{
    HOLD(&lock);
    struct timing **link = &timings;
    while (*link && *link != timing)
        link = &(*link)->next;
    if (*link)
        *link = timing->next;
}

void timing_end(struct vulkan_device *device)
{
    struct timing *timing = device->timing;
    unlist(timing);
    recordings_end(device);
    for (struct queue *queue = timing->queues; queue; queue = queue->next)
        errands_end(queue);
    results_end(device);
    queries_end(device);
    for (struct queue *queue = timing->queues, *next; queue; queue = next) {
        next = queue->next;
        heap_give_back(queue->recordings.items);
        heap_give_back(queue->buffers.items);
        heap_give_back(queue->buffer_handles.items);
        heap_give_back(queue->masks.items);
        heap_give_back(queue->infos.items);
        heap_give_back(queue);
    }
    heap_give_back(timing->families.items);
}

/* Many programs never destroy their device. A fork has not got its memory. */
__attribute__((destructor)) static void collect_at_exit(void)
{
    if (!timings || timings_process != syscall(SYS_getpid))
        return;
    HOLD(&lock);
    for (const struct timing *timing = timings; timing; timing = timing->next)
        results_collect_copied(timing->device);
}

bool timing_is_by_host(const struct vulkan_device *device, uint32_t family)
{
    const struct timing *timing = device->timing;
    return family < timing->families.count &&
           (timing->families.items[family].queueFlags & WORKING_QUEUES) == VK_QUEUE_TRANSFER_BIT;
}

const char *timing_obstacle(const struct vulkan_device *device, uint32_t family)
{
    const struct timing *timing = device->timing;
    if (family >= timing->families.count || !timing->families.items[family].timestampValidBits)
        return "it has no timestamps";
    if (!(timing->families.items[family].queueFlags & WORKING_QUEUES))
        return "it is not for graphics, compute or transfers";
    if (timing_is_by_host(device, family) && !device->has_host_reset)
        return "it is for transfers only, and VK_EXT_host_query_reset cannot be turned on";
    if (device->is_group)
        return "its device is a group of several";
    return device->adopt ? NULL : "the loader is too old";
}

struct queue *timing_queue(VkQueue handle)
{
    struct queue *queue = vulkan_device_of(handle)->timing->queues;
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

static void announce_queue(struct queue *queue)
{
    const struct vulkan_device *device = queue->device;
    uint32_t valid_bits = device->timing->families.items[queue->family].timestampValidBits;
    struct wire_vulkan body = {
        WIRE_VULKAN_QUEUE, device->number, queue->number,
        .new_queue = {(uint64_t)queue->handle, queue->family, queue->index, valid_bits}};
    vulkan_write_fact(&body, NULL, 0);
    queue->epoch = attachment->epoch;
}

void timing_reintroduce(struct queue *queue)
{
    if (queue->epoch == attachment->epoch)
        return;
    announce_device(queue->device);
    announce_queue(queue);
    queue->device->timing->next_clock_reading = 0;
}

static void add_queue(VkDevice device_handle, VkQueue handle, uint32_t family, uint32_t index)
{
    struct vulkan_device *device = vulkan_device_of(device_handle);
    struct timing *timing = device->timing;
    HOLD(&lock);
    struct queue *first = timing->queues, *queue = first;
    while (queue && queue->handle != handle)
        queue = queue->next;
    if (queue || !handle || family >= timing->families.count)
        return;
    if (!(queue = heap_take(1, sizeof *queue))) {
        vulkan_report(WIRE_VULKAN_NO_RESOURCES, "memory for a queue");
        return;
    }
    *queue = (struct queue){handle, device, first, first ? first->number + 1 : 1, family, index};
    announce_queue(queue);
    timing->queues = queue;
}

VULKAN_OVERRIDE(void, vkGetDeviceQueue, VkDevice device, uint32_t family, uint32_t index,
                VkQueue *queue)
{
    traced_vkGetDeviceQueue(device, family, index, queue);
    add_queue(device, *queue, family, index);
}

VULKAN_OVERRIDE(void, vkGetDeviceQueue2, VkDevice device, const VkDeviceQueueInfo2 *info,
                VkQueue *queue)
{
    traced_vkGetDeviceQueue2(device, info, queue);
    add_queue(device, *queue, info->queueFamilyIndex, info->queueIndex);
}

void timing_read_clock(struct vulkan_device *device)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (!device->has_clock || now < device->timing->next_clock_reading)
        return;
    device->timing->next_clock_reading = now + CLOCK_PERIOD_MS * NS_PER_MS;

    VkCalibratedTimestampInfoEXT domain = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
                                           .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT};
    struct wire_vulkan body = {WIRE_VULKAN_CLOCK, device->number, .clock = {probe_ticks()}};
    uint64_t deviation;
    if (device->below.vkGetCalibratedTimestampsEXT(device->handle, 1, &domain, &body.clock.reading,
                                                   &deviation) == VK_SUCCESS)
        vulkan_write_fact(&body, NULL, 0);
}
