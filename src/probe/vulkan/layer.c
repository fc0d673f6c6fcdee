/* The loader's way in, and the lives of instances and devices. */
#include "probe/vulkan/layer.h"

#include "probe/gate.h"
#include "probe/vulkan/commands.h"
#include "probe/vulkan/device_request.h"
#include "probe/vulkan/objects.h"
#include "probe/vulkan/present.h"
#include "probe/vulkan/timing.h"

/* Finds an instance or a device without a lock. Entries are reused, and never freed. */
struct owner {
    const void *_Atomic key;
    void *object;
    struct owner *next;
};

struct whole_device {
    struct vulkan_device device;
    struct objects objects;
    struct timing timing;
};

static struct owner *_Atomic instances, *_Atomic devices;
static struct lock owners_lock;

/* All objects of one instance or device begin with the same pointer, which is the loader's. */
static const void *key_of(const void *dispatchable)
{
    return *(const void *const *)dispatchable;
}

static struct owner *find_owner(struct owner *first, const void *key)
{
    while (first && atomic_load_explicit(&first->key, memory_order_acquire) != key)
        first = first->next;
    return first;
}

/* Taken before the object is created, so that nothing can fail afterwards. */
static struct owner *reserve_owner(struct owner *_Atomic *list, size_t object_size)
{
    HOLD(&owners_lock);
    struct owner *owner = find_owner(*list, NULL);
    if (!owner && (owner = guest_alloc(sizeof *owner))) {
        owner->next = *list;
        *list = owner;
    }
    if (!owner || !(owner->object = heap_take(1, object_size)))
        return NULL;
    owner->key = owner;
    return owner;
}

static void release_owner(struct owner *owner)
{
    heap_give_back(owner->object);
    owner->key = NULL;
}

struct vulkan_instance *vulkan_instance_of(const void *dispatchable)
{
    return find_owner(instances, key_of(dispatchable))->object;
}

struct vulkan_device *vulkan_device_of(const void *dispatchable)
{
    return find_owner(devices, key_of(dispatchable))->object;
}

/* The loader's structures for instances and for devices begin alike. */
static void *find_loader_info(const void *chain, VkStructureType type, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *info = chain_find(chain, type);
    while (info && info->function != function)
        info = chain_find(info->pNext, type);
    return (void *)info;
}

/* Asked later, the loader would answer with our own functions. */
static void learn_instance(struct vulkan_instance *instance, const VkInstanceCreateInfo *info)
{
#define FIND_FOR_INSTANCE(name, ...) \
    instance->below.name = (PFN_##name)instance->find_below(instance->handle, #name);
    VULKAN_INSTANCE_FUNCTIONS(FIND_FOR_INSTANCE)
    instance->below.vkCreateXlibSurfaceKHR =
        instance->find_below(instance->handle, "vkCreateXlibSurfaceKHR");
    instance->below.vkCreateXcbSurfaceKHR =
        instance->find_below(instance->handle, "vkCreateXcbSurfaceKHR");
    instance->api_version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    instance->has_properties2 = instance->api_version >= VK_API_VERSION_1_1;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        instance->has_properties2 |=
            strcmp(info->ppEnabledExtensionNames[i],
                   VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME) == 0;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link = find_loader_info(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    struct owner *owner = link ? reserve_owner(&instances, sizeof(struct vulkan_instance)) : NULL;
    if (!owner)
        return VK_ERROR_INITIALIZATION_FAILED;
    struct vulkan_instance *instance = owner->object;
    instance->find_below = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    uint64_t began = vulkan_call_begin("vkCreateInstance");
    VkResult result = ((PFN_vkCreateInstance)instance->find_below(NULL, "vkCreateInstance"))(
        info, allocator, handle);
    vulkan_call_end(began, result, 0);
    if (result != VK_SUCCESS) {
        release_owner(owner);
        return result;
    }
    instance->handle = *handle;
    learn_instance(instance, info);
    owner->key = key_of(*handle);
    gate_note_device();
    return result;
}

VULKAN_OVERRIDE(void, vkDestroyInstance, VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct owner *owner = find_owner(instances, key_of(handle));
    traced_vkDestroyInstance(handle, allocator);
    release_owner(owner);
}

/* The functions of debug utils belong to an extension of the instance, and may be only there. */
static PFN_vkVoidFunction find_for_device(const struct vulkan_device *device, const char *name)
{
    PFN_vkVoidFunction found = device->find_below(device->handle, name);
    if (!found && strstr(name, "DebugUtils"))
        found = device->instance->find_below(device->instance->handle, name);
    return found;
}

static void learn_device(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
    static _Atomic uint16_t last_number;
#define FIND_FOR_DEVICE(name, ...) device->below.name = (PFN_##name)find_for_device(device, #name);
    VULKAN_DEVICE_FUNCTIONS(FIND_FOR_DEVICE)
    VULKAN_COMMAND_FUNCTIONS(FIND_FOR_DEVICE)
    const VkLayerDeviceCreateInfo *callback = find_loader_info(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LOADER_DATA_CALLBACK);
    device->adopt = callback ? callback->u.pfnSetDeviceLoaderData : NULL;
    device->number = ++last_number;
    timing_begin(device);
}

VULKAN_OVERRIDE(VkResult, vkCreateDevice, VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkLayerDeviceCreateInfo *link = find_loader_info(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LAYER_LINK_INFO);
    struct owner *owner = link ? reserve_owner(&devices, sizeof(struct whole_device)) : NULL;
    if (!owner)
        return VK_ERROR_INITIALIZATION_FAILED;
    struct whole_device *whole = owner->object;
    struct vulkan_device *device = &whole->device;
    device->objects = &whole->objects;
    device->timing = &whole->timing;
    device->physical = physical;
    device->instance = vulkan_instance_of(physical);
    device->find_below = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        device->instance->handle, "vkCreateDevice");
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    timing_survey(device);
    struct device_request request;
    device_request_make(&request, device, info);
    uint64_t began = vulkan_call_begin("vkCreateDevice");
    VkResult result = create(physical, &request.info, allocator, handle);
    vulkan_call_end(began, result, 0);
    device_request_free(&request);
    if (result != VK_SUCCESS) {
        heap_give_back(device->timing->families.items);
        release_owner(owner);
        return result;
    }
    device->handle = *handle;
    learn_device(device, info);
    owner->key = key_of(*handle);
    return result;
}

VULKAN_OVERRIDE(void, vkDestroyDevice, VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct owner *owner = find_owner(devices, key_of(handle));
    timing_end(owner->object);
    traced_vkDestroyDevice(handle, allocator);
    heap_give_back(((struct vulkan_device *)owner->object)->objects->notes.slots);
    release_owner(owner);
}

struct entry {
    const char *name;
    PFN_vkVoidFunction override, usual;
};

static PFN_vkVoidFunction find_entry(const struct entry *entries, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(entries[i].name, name) == 0)
            return entries[i].override ? entries[i].override : entries[i].usual;
    return NULL;
}

#define ENTRY(name, ...) \
    {#name, (PFN_vkVoidFunction)override_##name, (PFN_vkVoidFunction)traced_##name},

/* Ours if we have one. Any other function, known or not, is called without passing through us. */
static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction below)
{
    static const struct entry calls[] = {VULKAN_INSTANCE_FUNCTIONS(ENTRY)
                                             VULKAN_DEVICE_FUNCTIONS(ENTRY)};
    if (!below)
        return NULL;
    PFN_vkVoidFunction ours = strncmp(name, "vkCmd", strlen("vkCmd")) == 0
                                  ? commands_find(name)
                                  : find_entry(calls, COUNT_OF(calls), name);
    ours = ours ? ours : present_find_surface_function(name);
    return ours ? ours : below;
}

static PFN_vkVoidFunction get_device_function(VkDevice handle, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_function;
    return wrap(name, vulkan_device_of(handle)->find_below(handle, name));
}

static PFN_vkVoidFunction get_instance_function(VkInstance handle, const char *name)
{
    static const struct entry first[] = {
        {"vkCreateInstance", (PFN_vkVoidFunction)create_instance},
        {"vkCreateDevice", (PFN_vkVoidFunction)override_vkCreateDevice},
        {"vkGetInstanceProcAddr", (PFN_vkVoidFunction)get_instance_function},
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)get_device_function},
    };
    PFN_vkVoidFunction found = find_entry(first, COUNT_OF(first), name);
    const struct owner *owner = found || !handle ? NULL : find_owner(instances, key_of(handle));
    if (!owner)
        return found;
    return wrap(name, ((const struct vulkan_instance *)owner->object)->find_below(handle, name));
}

EXPORTED VkResult negotiate(VkNegotiateLayerInterface *interface) __asm__(WIRE_VULKAN_ENTRY);

VkResult negotiate(VkNegotiateLayerInterface *interface)
{
    if (interface->loaderLayerInterfaceVersion < 2 || !session_traces(WIRE_SOURCE_VULKAN))
        return VK_ERROR_INITIALIZATION_FAILED; /* the loader goes on without us */
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = get_instance_function;
    interface->pfnGetDeviceProcAddr = get_device_function;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
