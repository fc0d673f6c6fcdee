/* Allocations, and which of them are in the host's memory: those have a note of 1, as do their
 * buffers. */
#include "probe/stack.h"
#include "probe/vulkan/objects.h"
#include "probe/vulkan/timing.h"

static void write_change(const char *name, unsigned cause, struct wire_allocation change)
{
    if (!(settings.options & WIRE_TRACK_GPU_MEMORY))
        return;
    stack_write(WIRE_STACK_OF_ALLOCATION, CHANNEL_VULKAN);
    event_write(&(struct record){.type = WIRE_ALLOCATION,
                                 .flags = cause,
                                 .channel = CHANNEL_VULKAN,
                                 .name = text_of(name),
                                 .is_fact = true,
                                 BODY(change)});
}

VULKAN_OVERRIDE(VkResult, vkAllocateMemory, VkDevice handle, const VkMemoryAllocateInfo *info,
                const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    VkResult result = traced_vkAllocateMemory(handle, info, allocator, memory);
    const VkMemoryType *type =
        &device->timing->memory.memoryTypes[info->memoryTypeIndex % VK_MAX_MEMORY_TYPES];
    bool is_in_host = !(type->propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    struct wire_allocation change = {0, info->allocationSize, WIRE_REFUSED,
                                     is_in_host ? WIRE_MEMORY_PINNED : WIRE_MEMORY_DEVICE};
    if (result == VK_SUCCESS) {
        change.handle = (uint64_t)*memory;
        change.change = WIRE_ALLOCATED;
        objects_note(device, VK_OBJECT_TYPE_DEVICE_MEMORY, change.handle, is_in_host);
    }
    write_change("vkAllocateMemory", vulkan_last_call(), change);
    return result;
}

/* The release is written first, since another thread may be given the handle at once. */
VULKAN_OVERRIDE(void, vkFreeMemory, VkDevice handle, VkDeviceMemory memory,
                const VkAllocationCallbacks *allocator)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    uint64_t began = vulkan_call_begin("vkFreeMemory");
    objects_forget(device, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory);
    if (memory)
        write_change("vkFreeMemory", WIRE_IN_CALL,
                     (struct wire_allocation){(uint64_t)memory, .change = WIRE_RELEASED});
    device->below.vkFreeMemory(handle, memory, allocator);
    vulkan_call_end(began, VK_SUCCESS, 0);
}

static void note_binding(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    if (objects_get(device, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory))
        objects_note(device, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, 1);
}

VULKAN_OVERRIDE(VkResult, vkBindBufferMemory, VkDevice device, VkBuffer buffer,
                VkDeviceMemory memory, VkDeviceSize offset)
{
    note_binding(device, buffer, memory);
    return traced_vkBindBufferMemory(device, buffer, memory, offset);
}

#define OVERRIDE_BIND_2(name) \
    VULKAN_OVERRIDE(VkResult, name, VkDevice device, uint32_t count, \
                    const VkBindBufferMemoryInfo *infos) \
    { \
        for (uint32_t i = 0; i < count; i++) \
            note_binding(device, infos[i].buffer, infos[i].memory); \
        return traced_##name(device, count, infos); \
    }
OVERRIDE_BIND_2(vkBindBufferMemory2)
OVERRIDE_BIND_2(vkBindBufferMemory2KHR)
