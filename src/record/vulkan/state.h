/* A process's Vulkan devices and queues, and the batches whose times have yet to come. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "model/device.h"
#include "model/device_clock.h"
#include "record/parsed.h"

#define VULKAN_SOURCE "vulkan"

enum { OBJECT_TYPE_LIMIT = VK_OBJECT_TYPE_COMMAND_POOL + 1 }; /* those of Vulkan 1.0 */

/* Its names are in its batch's `texts`, as they were at the submit. 0 is an empty one. */
struct planned_step {
    struct wire_vulkan_step wire;
    size_t name, from_name, to_name;
};

/* Until its signal is known, `ending` is NULL. */
struct planned_wait {
    struct ending *ending;
    uint64_t timeline, value;
};

struct vulkan_batch {
    struct vulkan_batch *next;
    uint64_t serial, correlation; /* both 0 for a label of the queue */
    struct event_ref call;
    bool is_after_gap, is_planned, is_awaited, has_failed;
    int64_t finished_ts;
    VEC(struct planned_step) steps;
    struct buffer texts;
    VEC(struct planned_wait) waits;
    VEC(uint64_t) values;
    struct ending *ending;
};

/* A submit, a command buffer, a render pass or a label that has begun on the device. */
struct open_scope {
    char *name;
    uint32_t color;
    uint64_t correlation;
    int64_t ts; /* NO_TIME until something within it has a time */
};

#define NO_TIME INT64_MIN

struct scope_stack {
    struct open_scope *items;
    size_t count, capacity;
};

enum scope_row { ROW_QUEUE_LABELS, ROW_SUBMITS, ROW_BUFFERS, ROW_LABELS, ROW_PASSES, SCOPE_ROWS };

struct vulkan_queue {
    struct vulkan_device *device;
    struct stream *stream;
    uint64_t handle;
    uint32_t valid_bits;
    struct vulkan_batch *first, *last; /* in the order of their submits */
    struct ending *last_ending;

    struct scope_stack scopes[SCOPE_ROWS];
    uint32_t rows[SCOPE_ROWS];
    int64_t now; /* the latest time that was placed */
    struct event_ref last_work;
    uint32_t barriers; /* since that */
    VEC(struct ending *) causes; /* that the next work has waited for */
    struct open_pass {
        struct wire_vulkan_step begin;
        uint32_t draws, pipeline;
        bool has_work, lacks_start;
    } pass;
};

struct vulkan_device {
    struct process *process;
    struct model *model;
    struct context *context;
    VEC(struct vulkan_queue *) queues; /* by number; some are NULL */
    struct map names[OBJECT_TYPE_LIMIT];
    struct map binaries, fences; /* the ending that each stands for */
    struct map timelines;

    struct device_clock clock;
    double period;
    uint32_t valid_bits; /* the most that any of its queues has */
    struct counter_reading {
        bool is_known;
        uint64_t ticks;
        int64_t device_ns, ts;
    } reference; /* a recent one, which tells how often the counter has wrapped */
};

struct vulkan {
    VEC(struct vulkan_device *) devices; /* by number; some are NULL */
    VEC(struct physical_device) physicals;
    int64_t last_stream;
    uint32_t frame_track, frame_label;
    uint64_t frame_end_ticks;
    int64_t frame_end;
};

struct physical_device {
    uint64_t handle;
    struct device *device;
};

/* The program's name for an object, or NULL. A pipeline is known by its number. */
static inline const char *vulkan_name(const struct vulkan_device *device, VkObjectType type,
                                      uint64_t handle)
{
    return map_get(&device->names[type], handle);
}
