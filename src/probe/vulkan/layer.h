/* Vulkan, as a layer of its loader.
 *
 * Each function of the registry has `traced_NAME`, which calls what lies below within a span. That
 * is what the program gets, unless some file defines more for it:
 *
 *     VULKAN_OVERRIDE(VkResult, vkQueueWaitIdle, VkQueue queue)
 *     {
 *         VkResult result = traced_vkQueueWaitIdle(queue);
 *         ...
 *
 * An alias, such as vkQueueSubmit2KHR, is a function of its own. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan_registry.h>

#include "probe/containers.h"
#include "probe/event.h"
#include "wire/vulkan.h"

#pragma GCC poison malloc calloc realloc free /* see heap.h */

#define VULKAN_FUNCTIONS(X) \
    VULKAN_INSTANCE_FUNCTIONS(X) VULKAN_DEVICE_FUNCTIONS(X) VULKAN_COMMAND_FUNCTIONS(X)

#define DECLARE_FUNCTION(name, form, type, parameters, ...) \
    type traced_##name parameters; \
    __attribute__((weak, visibility("hidden"))) type override_##name parameters;
VULKAN_FUNCTIONS(DECLARE_FUNCTION)

#define VULKAN_OVERRIDE(type, name, ...) \
    _Static_assert(sizeof(PFN_##name), "it is one of Vulkan's"); \
    type override_##name(__VA_ARGS__)

#define DISPATCH_FIELD(name, ...) PFN_##name name;

/* What we call through `below` is not traced. A function that is not there is NULL. */
struct vulkan_instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr find_below;
    struct {
        VULKAN_INSTANCE_FUNCTIONS(DISPATCH_FIELD)
        PFN_vkVoidFunction vkCreateXlibSurfaceKHR, vkCreateXcbSurfaceKHR;
    } below;
    uint32_t api_version;
    bool has_properties2; /* which most device extensions need */
};

struct vulkan_device {
    VkDevice handle;
    VkPhysicalDevice physical;
    struct vulkan_instance *instance;
    PFN_vkGetDeviceProcAddr find_below;
    PFN_vkSetDeviceLoaderData adopt; /* makes a dispatchable object of ours usable */
    struct {
        VULKAN_DEVICE_FUNCTIONS(DISPATCH_FIELD)
        VULKAN_COMMAND_FUNCTIONS(DISPATCH_FIELD)
    } below;
    uint16_t number;
    bool is_group, has_statistics, has_clock, has_host_reset;
    bool has_feedback, has_executables; /* of pipelines */
    bool is_old_lavapipe; /* whose faults commands.c steers around */
    _Atomic bool is_lost;
    struct objects *objects;
    struct timing *timing;
};

/* From an instance or a physical device; from a device, a queue or a command buffer. */
struct vulkan_instance *vulkan_instance_of(const void *dispatchable);
struct vulkan_device *vulkan_device_of(const void *dispatchable);

static inline bool vulkan_wants(unsigned feature)
{
    return settings.numbers[WIRE_VULKAN_FEATURES] & feature;
}

/* For an override that writes within its call's span. The end takes what the beginning gave. */
uint64_t vulkan_call_begin(const char *name);
void vulkan_call_end(uint64_t began, VkResult result, uint64_t correlation);
/* The flag that ties a record to this thread's latest call, or 0 if that was not recorded. */
unsigned vulkan_last_call(void);

/* A fact is written outside a capture too. */
bool vulkan_write(const struct wire_vulkan *body, const char *name, unsigned cause);
void vulkan_write_fact(const struct wire_vulkan *body, const char *name, unsigned cause);
void vulkan_report(enum wire_vulkan_problem problem, const char *details);
