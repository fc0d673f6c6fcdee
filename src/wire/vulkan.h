/* What the Vulkan layer tells the recorder.
 *
 * A submit is told twice. Its plan goes first: each batch, with its semaphores and the steps that
 * its command buffers hold. Steps name their times by index, and the values follow when the device
 * has given them. Devices, and the queues of each, are numbered from 1. */
#pragma once

#include <stdint.h>

/* In the recorder's folder, where the loader looks for implicit layers. */
#define WIRE_VULKAN_SEARCH_VARIABLE "XDG_CONFIG_DIRS"
#define WIRE_VULKAN_USUAL_SEARCH "/etc/xdg"
#define WIRE_VULKAN_ENTRY "tutti_vulkan_negotiate_v1"

enum wire_vulkan_feature {
    WIRE_VULKAN_EVERY_ACTION = 1,
    WIRE_VULKAN_COMMANDS = 2, /* vkCmd* calls have spans too */
    WIRE_VULKAN_NO_VSYNC = 4,
    WIRE_VULKAN_SHADER_CODE = 0x100,
    WIRE_VULKAN_EXECUTABLES = 0x200,
};

enum { WIRE_VULKAN_BLOCK = 32 }; /* values in a block */

#define WIRE_VULKAN_NO_VALUE UINT32_MAX

enum wire_vulkan_what {
    WIRE_VULKAN_DEVICE, /* name; new_device */
    WIRE_VULKAN_QUEUE, /* new_queue */
    WIRE_VULKAN_CLOCK, /* clock */
    WIRE_VULKAN_NAME, /* name; object */
    WIRE_VULKAN_GONE, /* object: one with a name, a semaphore or a fence */
    WIRE_VULKAN_SWAPCHAIN, /* name: its present mode */
    WIRE_VULKAN_FRAME, /* frame */
    WIRE_VULKAN_PROBLEM, /* name: details; problem */

    WIRE_VULKAN_BATCH, /* batch. The next four belong to its queue's latest */
    WIRE_VULKAN_STEP, /* name; step */
    WIRE_VULKAN_WAIT, /* point */
    WIRE_VULKAN_SIGNAL, /* point */
    WIRE_VULKAN_PLANNED, /* batch */
    WIRE_VULKAN_FINISHED, /* batch, after all its WIRE_VULKAN_VALUES */
    WIRE_VULKAN_QUEUE_LABEL, /* name; step */

    WIRE_VULKAN_HOST_SIGNAL, /* point */
    WIRE_VULKAN_HOST_WAIT, /* point */
    WIRE_VULKAN_IDLE, /* a wait for the queue, or with queue 0 for the whole device */
};

enum wire_vulkan_problem {
    WIRE_VULKAN_UNTIMED_QUEUE,
    WIRE_VULKAN_DEVICE_LOST,
    WIRE_VULKAN_BUFFER_FULL,
    WIRE_VULKAN_NO_RESOURCES,
    WIRE_VULKAN_VSYNC_STAYS,
    WIRE_VULKAN_NO_STATISTICS,
    WIRE_VULKAN_TIMED_WHOLE,
    WIRE_VULKAN_UNTIMED_WORK,
    WIRE_VULKAN_SHARED_BUFFER,
    WIRE_VULKAN_PROBLEM_COUNT,
};

enum wire_vulkan_step_kind {
    WIRE_STEP_DRAW,
    WIRE_STEP_DISPATCH,
    WIRE_STEP_COPY,
    WIRE_STEP_FILL,
    WIRE_STEP_BARRIER,
    WIRE_STEP_BEGIN_PASS,
    WIRE_STEP_END_PASS,
    WIRE_STEP_BEGIN_LABEL,
    WIRE_STEP_END_LABEL,
    WIRE_STEP_BEGIN_BUFFER,
    WIRE_STEP_END_BUFFER,
    WIRE_STEP_KIND_COUNT,
};

/* The values of a draw's statistics, in Vulkan's order. A dispatch has only its invocations. */
#define WIRE_VULKAN_DRAW_STATISTICS \
    "primitives", "vertex_invocations", "clipping_primitives", "fragment_invocations"
enum { WIRE_VULKAN_DRAW_STATISTIC_COUNT = 4 };

enum wire_vulkan_step_flag {
    WIRE_STEP_FROM_HOST = 1, /* of a copy: its buffer is in the host's memory */
    WIRE_STEP_TO_HOST = 2,
    WIRE_STEP_UNMARKED = 4, /* it takes its time from the work around it */
    WIRE_STEP_PART = 8, /* of END_PASS: the pass is suspended, and goes on */
};

struct wire_vulkan_step {
    uint16_t kind, flags;
    uint32_t start, end; /* indexes of timestamps; a beginning or an end has only one */
    uint32_t statistics; /* the index of the first of each view's values */
    uint32_t views;
    uint32_t count; /* of actions or barriers */
    uint32_t pipeline; /* if one did all of it */
    uint32_t color;
    union {
        uint32_t grid[3];
        struct {
            uint64_t bytes, from, to;
        } copy;
        struct {
            uint64_t handle, framebuffer;
            uint32_t width, height;
        } object; /* a render pass, or a command buffer */
    };
};

enum wire_vulkan_batch_flag {
    WIRE_BATCH_AFTER_GAP = 1, /* submits before it were not told */
    WIRE_BATCH_AWAITED = 2, /* PLANNED: a WIRE_VULKAN_FINISHED will come */
    WIRE_BATCH_FAILED = 4, /* FINISHED: it did not run, or its times are lost */
};

enum wire_vulkan_point_kind { WIRE_POINT_BINARY, WIRE_POINT_TIMELINE, WIRE_POINT_FENCE };

struct wire_vulkan {
    uint32_t what;
    uint16_t device, queue;
    union {
        struct {
            uint64_t physical;
            double period;
            uint8_t uuid[16];
        } new_device;
        struct {
            uint64_t handle;
            uint32_t family, index, valid_bits;
        } new_queue;
        struct {
            uint64_t ticks_before, reading;
        } clock;
        struct {
            uint64_t handle; /* of a pipeline: its number */
            uint32_t type; /* a VkObjectType */
        } object;
        struct {
            uint64_t number, began, tid;
        } frame;
        uint32_t problem;
        struct {
            uint64_t serial, correlation;
            uint32_t flags, first_value;
        } batch;
        struct wire_vulkan_step step;
        struct {
            uint64_t handle, value;
            uint32_t kind;
            uint32_t may_not_block; /* HOST_WAIT: the call may have returned sooner */
        } point;
    };
};

/* The body of a WIRE_VULKAN_VALUES, whose head has `batch`. */
struct wire_vulkan_values {
    struct wire_vulkan head;
    uint64_t values[WIRE_VULKAN_BLOCK];
};

_Static_assert(sizeof(struct wire_vulkan_step) == 56, "shared layout");
_Static_assert(sizeof(struct wire_vulkan) == 64, "shared layout");
