/* The span around each call, and the layer's other records. */
#include "probe/stack.h"
#include "probe/vulkan/layer.h"
#include "probe/vulkan/objects.h"
#include "probe/vulkan/results.h"

static GUEST_THREAD_LOCAL bool last_call_was_written;

uint64_t vulkan_call_begin(const char *name)
{
    event_begin_plain(CHANNEL_VULKAN, text_of(name));
    return stack_before_call(WIRE_STACK_OF_DEVICE_CALL);
}

void vulkan_call_end(uint64_t began, VkResult result, uint64_t correlation)
{
    stack_after_call(WIRE_STACK_OF_DEVICE_CALL, CHANNEL_VULKAN, began);
    struct probe_arg arg = {WIRE_KEY_correlation, WIRE_INT, correlation, NULL};
    if (result != VK_SUCCESS)
        arg = (struct probe_arg){WIRE_KEY_result, WIRE_INT, (uint64_t)(int64_t)result, NULL};
    event_end(CHANNEL_VULKAN, &arg, arg.value != 0, &last_call_was_written);
}

unsigned vulkan_last_call(void)
{
    return last_call_was_written ? WIRE_HAS_CALL : 0;
}

static bool write_body(const struct wire_vulkan *body, const char *name, unsigned cause,
                       bool is_fact)
{
    return event_write(&(struct record){.type = WIRE_VULKAN,
                                        .flags = cause,
                                        .channel = CHANNEL_VULKAN,
                                        .name = text_of(name),
                                        .is_fact = is_fact,
                                        BODY(*body)});
}

bool vulkan_write(const struct wire_vulkan *body, const char *name, unsigned cause)
{
    return write_body(body, name, cause, false);
}

void vulkan_write_fact(const struct wire_vulkan *body, const char *name, unsigned cause)
{
    write_body(body, name, cause, true);
}

void vulkan_report(enum wire_vulkan_problem problem, const char *details)
{
    vulkan_write_fact(&(struct wire_vulkan){WIRE_VULKAN_PROBLEM, .problem = problem}, details, 0);
}

#define CALL_VOID(type, call, device) \
    call; \
    vulkan_call_end(began, VK_SUCCESS, 0)
#define CALL_VALUE(type, call, device) \
    type returned = call; \
    vulkan_call_end(began, VK_SUCCESS, 0); \
    return returned
#define CALL_RESULT(type, call, device) \
    VkResult returned = call; \
    vulkan_call_end(began, returned, 0); \
    if (UNLIKELY(returned == VK_ERROR_DEVICE_LOST)) \
        results_lose_device(device); \
    return returned

#define DEFINE_FOR_INSTANCE(name, form, type, parameters, arguments, first, ...) \
    type traced_##name parameters \
    { \
        PFN_##name target = vulkan_instance_of(first)->below.name; \
        uint64_t began = vulkan_call_begin(#name); \
        CALL_##form(type, target arguments, NULL); \
    }
VULKAN_INSTANCE_FUNCTIONS(DEFINE_FOR_INSTANCE)

#define DEFINE_FOR_DEVICE(name, form, type, parameters, arguments, first, destroyed_type, handle) \
    type traced_##name parameters \
    { \
        struct vulkan_device *owner = vulkan_device_of(first); \
        if ((destroyed_type) != VK_OBJECT_TYPE_UNKNOWN) \
            objects_forget(owner, destroyed_type, (uint64_t)(handle)); \
        uint64_t began = vulkan_call_begin(#name); \
        CALL_##form(type, owner->below.name arguments, owner); \
    }
VULKAN_DEVICE_FUNCTIONS(DEFINE_FOR_DEVICE)

/* A frame may have thousands of commands, which each take less time than a span does. */
#define DEFINE_COMMAND(name, form, type, parameters, arguments, first, role) \
    type traced_##name parameters \
    { \
        PFN_##name target = vulkan_device_of(first)->below.name; \
        if (!vulkan_wants(WIRE_VULKAN_COMMANDS)) \
            return target arguments; \
        uint64_t began = vulkan_call_begin(#name); \
        CALL_##form(type, target arguments, NULL); \
    }
VULKAN_COMMAND_FUNCTIONS(DEFINE_COMMAND)
