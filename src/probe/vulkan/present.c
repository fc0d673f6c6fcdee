#include "probe/vulkan/present.h"

#include "probe/gate.h"
#include "probe/vulkan/chain.h"
#include "probe/vulkan/results.h"
#include "probe/vulkan/sync.h"

static struct lock frame_lock;
static _Atomic uint64_t frame_began; /* 0 before the first */
static uint64_t frame_number;

void present_begin_first_frame(void)
{
    uint64_t none = 0;
    if (UNLIKELY(!atomic_load_explicit(&frame_began, memory_order_relaxed)))
        atomic_compare_exchange_strong(&frame_began, &none, probe_ticks());
}

static void end_frame(void)
{
    static GUEST_THREAD_LOCAL uint64_t tid;
    tid = tid ? tid : (uint64_t)syscall(SYS_gettid);
    HOLD(&frame_lock);
    uint64_t now = probe_ticks();
    struct wire_vulkan body = {WIRE_VULKAN_FRAME, .frame = {frame_number++, frame_began, tid}};
    event_write(
        &(struct record){.type = WIRE_VULKAN, .channel = CHANNEL_VULKAN, .ticks = now, BODY(body)});
    gate_next_frame(now);
    frame_began = now;
}

VULKAN_OVERRIDE(VkResult, vkQueuePresentKHR, VkQueue queue, const VkPresentInfoKHR *info)
{
    struct vulkan_device *device = vulkan_device_of(queue);
    present_begin_first_frame();
    VkResult result = traced_vkQueuePresentKHR(queue, info);
    results_collect(device);
    for (uint32_t i = 0; vulkan_last_call() && i < info->waitSemaphoreCount; i++)
        sync_write_wait(sync_point(device, WIRE_VULKAN_HOST_WAIT, info->pWaitSemaphores[i], 0),
                        true);
    end_frame();
    return result;
}

static VkResult after_acquiring(VkDevice handle, VkResult result, VkSemaphore semaphore)
{
    struct vulkan_device *device = vulkan_device_of(handle);
    results_collect(device);
    if (semaphore && vulkan_last_call() && (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)) {
        struct wire_vulkan point = sync_point(device, WIRE_VULKAN_HOST_SIGNAL, semaphore, 0);
        vulkan_write(&point, NULL, vulkan_last_call());
    }
    return result;
}

VULKAN_OVERRIDE(VkResult, vkAcquireNextImageKHR, VkDevice device, VkSwapchainKHR swapchain,
                uint64_t timeout, VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    present_begin_first_frame();
    return after_acquiring(
        device, traced_vkAcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, index),
        semaphore);
}

VULKAN_OVERRIDE(VkResult, vkAcquireNextImage2KHR, VkDevice device,
                const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
    present_begin_first_frame();
    return after_acquiring(device, traced_vkAcquireNextImage2KHR(device, info, index),
                           info->semaphore);
}

/* Of VK_EXT_swapchain_maintenance1, which is newer than some headers. */
#define PRESENT_MODES_CREATE_INFO ((VkStructureType)1000275002)

/* Gives why it cannot be done, or NULL. */
static const char *turn_vsync_off(const struct vulkan_device *device,
                                  VkSwapchainCreateInfoKHR *info)
{
    if (info->presentMode == VK_PRESENT_MODE_IMMEDIATE_KHR)
        return NULL;
    if (info->presentMode > VK_PRESENT_MODE_FIFO_RELAXED_KHR ||
        chain_find(info->pNext, PRESENT_MODES_CREATE_INFO))
        return "the program depends on its present modes";
    VkPresentModeKHR modes[16];
    uint32_t count = COUNT_OF(modes);
    if (device->instance->below.vkGetPhysicalDeviceSurfacePresentModesKHR(
            device->physical, info->surface, &count, modes) < VK_SUCCESS)
        count = 0;
    /* IMMEDIATE and then MAILBOX have the lowest numbers. */
    for (uint32_t i = 0; i < count; i++)
        if (modes[i] <= VK_PRESENT_MODE_MAILBOX_KHR)
            info->presentMode = MIN(info->presentMode, modes[i]);
    return info->presentMode <= VK_PRESENT_MODE_MAILBOX_KHR
               ? NULL
               : "the surface offers neither IMMEDIATE nor MAILBOX";
}

VULKAN_OVERRIDE(VkResult, vkCreateSwapchainKHR, VkDevice handle,
                const VkSwapchainCreateInfoKHR *asked, const VkAllocationCallbacks *allocator,
                VkSwapchainKHR *swapchain)
{
    static const char *const modes[] = {"immediate", "mailbox", "fifo", "fifo relaxed"};
    const struct vulkan_device *device = vulkan_device_of(handle);
    VkSwapchainCreateInfoKHR info = *asked;
    const char *obstacle =
        vulkan_wants(WIRE_VULKAN_NO_VSYNC) ? turn_vsync_off(device, &info) : NULL;
    if (obstacle)
        vulkan_report(WIRE_VULKAN_VSYNC_STAYS, obstacle);
    VkResult result = traced_vkCreateSwapchainKHR(handle, &info, allocator, swapchain);
    if (result == VK_SUCCESS)
        vulkan_write_fact(&(struct wire_vulkan){WIRE_VULKAN_SWAPCHAIN, device->number},
                          info.presentMode < COUNT_OF(modes) ? modes[info.presentMode] : "other",
                          0);
    return result;
}

/* VkXlibSurfaceCreateInfoKHR and VkXcbSurfaceCreateInfoKHR, without X11's headers. */
struct x11_surface_info {
    VkStructureType type;
    const void *next;
    VkFlags flags;
    void *connection;
    union {
        unsigned long xlib;
        uint32_t xcb;
    } window;
};

typedef VkResult surface_function(VkInstance, const struct x11_surface_info *,
                                  const VkAllocationCallbacks *, VkSurfaceKHR *);

#define DEFINE_SURFACE_FUNCTION(name, library) \
    static VkResult create_##library##_surface( \
        VkInstance instance, const struct x11_surface_info *info, \
        const VkAllocationCallbacks *allocator, VkSurfaceKHR *surface) \
    { \
        PFN_vkVoidFunction target = vulkan_instance_of(instance)->below.name; \
        uint64_t began = vulkan_call_begin(#name); \
        VkResult result = ((surface_function *)target)(instance, info, allocator, surface); \
        vulkan_call_end(began, result, 0); \
        if (result == VK_SUCCESS) \
            gate_note_window((uint32_t)info->window.library); \
        return result; \
    }
DEFINE_SURFACE_FUNCTION(vkCreateXlibSurfaceKHR, xlib)
DEFINE_SURFACE_FUNCTION(vkCreateXcbSurfaceKHR, xcb)

PFN_vkVoidFunction present_find_surface_function(const char *name)
{
    if (strcmp(name, "vkCreateXlibSurfaceKHR") == 0)
        return (PFN_vkVoidFunction)create_xlib_surface;
    return strcmp(name, "vkCreateXcbSurfaceKHR") == 0 ? (PFN_vkVoidFunction)create_xcb_surface
                                                      : NULL;
}
