/* What encloses actions: render passes, debug labels and secondary command buffers. */
#include "probe/vulkan/commands.h"
#include "probe/vulkan/objects.h"
#include "probe/vulkan/timing.h"

/* NULL also if its command buffer is not timed. */
static struct step *add_scope_step(struct recording *recording, enum wire_vulkan_step_kind kind)
{
    recording_end_run(recording);
    return recording->now.is_timed ? recording_add_step(recording, kind) : NULL;
}

struct pass_start {
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    VkExtent2D extent;
    VkRenderingFlags flags;
    uint32_t views;
};

/* No timestamp may come between the parts of a suspended pass. */
static void begin_pass(struct recording *recording, struct pass_start start)
{
    struct recording_state *now = &recording->now;
    struct step *step = start.flags & VK_RENDERING_RESUMING_BIT
                            ? NULL
                            : add_scope_step(recording, WIRE_STEP_BEGIN_PASS);
    if (step) {
        step->wire.start = recording_mark(recording);
        step->wire.object.handle = (uint64_t)start.pass;
        step->wire.object.framebuffer = (uint64_t)start.framebuffer;
        step->wire.object.width = start.extent.width;
        step->wire.object.height = start.extent.height;
    }
    now->is_in_pass = true;
    now->is_suspended = start.flags & VK_RENDERING_SUSPENDING_BIT;
    now->pass = start.pass;
    now->subpass = now->fresh_mark = 0;
    now->views = start.views;
    now->of_pass = (struct tally){0};
}

/* A subpass of secondaries may hold nothing else. */
static uint32_t views_of(const struct recording *recording, VkRenderPass pass, uint32_t subpass,
                         VkSubpassContents contents)
{
    return contents == VK_SUBPASS_CONTENTS_INLINE ? objects_views(recording->device, pass, subpass)
                                                  : 0;
}

static void begin_render_pass(VkCommandBuffer buffer, const VkRenderPassBeginInfo *info,
                              VkSubpassContents contents)
{
    struct recording *recording = recording_of(buffer);
    if (recording)
        begin_pass(recording,
                   (struct pass_start){info->renderPass, info->framebuffer, info->renderArea.extent,
                                       0, views_of(recording, info->renderPass, 0, contents)});
}

static void begin_rendering(VkCommandBuffer buffer, const VkRenderingInfo *info)
{
    struct recording *recording = recording_of(buffer);
    bool is_inline = !(info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    if (recording)
        begin_pass(recording,
                   (struct pass_start){.extent = info->renderArea.extent,
                                       .flags = info->flags,
                                       .views = is_inline ? views_of_mask(info->viewMask) : 0});
}

static void next_subpass(VkCommandBuffer buffer, VkSubpassContents contents)
{
    struct recording *recording = recording_of(buffer);
    if (!recording)
        return;
    struct recording_state *now = &recording->now;
    now->views = views_of(recording, now->pass, ++now->subpass, contents);
    now->fresh_mark = 0;
}

static void end_pass(VkCommandBuffer buffer)
{
    struct recording *recording = recording_of(buffer);
    if (!recording)
        return;
    struct recording_state *now = &recording->now;
    now->is_in_pass = false;
    now->fresh_mark = 0;
    tally_merge(&now->of_all, &now->of_pass);
    struct step *step = add_scope_step(recording, WIRE_STEP_END_PASS);
    if (!step)
        return;
    step->wire.count = now->of_pass.count;
    step->wire.pipeline = now->of_pass.pipeline;
    if (now->is_suspended)
        step->wire.flags = WIRE_STEP_PART;
    else
        step->wire.end = recording_mark(recording);
}

#define OVERRIDE_AROUND(name, before, arguments, after, ...) \
    VULKAN_OVERRIDE(void, name, VkCommandBuffer buffer, ##__VA_ARGS__) \
    { \
        before; \
        traced_##name arguments; \
        after; \
    }
#define OVERRIDE_BOTH(name, ...) \
    OVERRIDE_AROUND(name, __VA_ARGS__) OVERRIDE_AROUND(name##KHR, __VA_ARGS__)

OVERRIDE_AROUND(vkCmdBeginRenderPass, begin_render_pass(buffer, info, contents),
                (buffer, info, contents), , const VkRenderPassBeginInfo *info,
                VkSubpassContents contents)
OVERRIDE_BOTH(vkCmdBeginRenderPass2, begin_render_pass(buffer, info, first->contents),
              (buffer, info, first), , const VkRenderPassBeginInfo *info,
              const VkSubpassBeginInfo *first)
OVERRIDE_BOTH(vkCmdBeginRendering, begin_rendering(buffer, info), (buffer, info), ,
              const VkRenderingInfo *info)
OVERRIDE_AROUND(vkCmdNextSubpass, next_subpass(buffer, contents), (buffer, contents), ,
                VkSubpassContents contents)
OVERRIDE_BOTH(vkCmdNextSubpass2, next_subpass(buffer, next->contents), (buffer, next, last), ,
              const VkSubpassBeginInfo *next, const VkSubpassEndInfo *last)
OVERRIDE_AROUND(vkCmdEndRenderPass, , (buffer), end_pass(buffer))
OVERRIDE_BOTH(vkCmdEndRenderPass2, , (buffer, last), end_pass(buffer), const VkSubpassEndInfo *last)
OVERRIDE_BOTH(vkCmdEndRendering, , (buffer), end_pass(buffer))

/* ARGB; 0 if the program gave none. */
static uint32_t color_of(const float rgba[4])
{
    uint32_t rgb = 0;
    for (int i = 0; i < 3; i++)
        rgb = rgb << 8 | (rgba[i] > 0 ? (uint32_t)(MIN(rgba[i], 1) * 255 + 0.5F) : 0);
    return rgb || rgba[3] > 0 ? 0xff000000 | rgb : 0;
}

/* Outside a render pass, the work on either side has timestamps already. */
static struct step *add_label_step(struct recording *recording, enum wire_vulkan_step_kind kind)
{
    struct step *step = recording ? add_scope_step(recording, kind) : NULL;
    if (step && recording->now.is_in_pass && recording->now.views)
        step->wire.start = step->wire.end = recording_mark(recording);
    else if (step)
        step->wire.flags = WIRE_STEP_UNMARKED;
    return step;
}

static void begin_label(VkCommandBuffer buffer, const char *name, const float color[4])
{
    struct recording *recording = recording_of(buffer);
    struct step *step = add_label_step(recording, WIRE_STEP_BEGIN_LABEL);
    if (step) {
        step->wire.color = color_of(color);
        recording_set_label(recording, step, name);
    }
}

static void end_label(VkCommandBuffer buffer)
{
    add_label_step(recording_of(buffer), WIRE_STEP_END_LABEL);
}

#define OVERRIDE_LABELS(begin, end, insert, type, name) \
    OVERRIDE_AROUND(begin, begin_label(buffer, label->name, label->color), (buffer, label), , \
                    const type *label) \
    OVERRIDE_AROUND(end, end_label(buffer), (buffer), ) \
    OVERRIDE_AROUND(insert, begin_label(buffer, label->name, label->color), (buffer, label), \
                    end_label(buffer), const type *label)
OVERRIDE_LABELS(vkCmdBeginDebugUtilsLabelEXT, vkCmdEndDebugUtilsLabelEXT,
                vkCmdInsertDebugUtilsLabelEXT, VkDebugUtilsLabelEXT, pLabelName)
OVERRIDE_LABELS(vkCmdDebugMarkerBeginEXT, vkCmdDebugMarkerEndEXT, vkCmdDebugMarkerInsertEXT,
                VkDebugMarkerMarkerInfoEXT, pMarkerName)

/* A fact, so that a capture knows the labels that are open when it starts. */
static void write_queue_label(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    const struct queue *queue = timing_queue(handle);
    if (!queue)
        return;
    struct wire_vulkan body = {WIRE_VULKAN_QUEUE_LABEL, queue->device->number, queue->number,
                               .step = {label ? WIRE_STEP_BEGIN_LABEL : WIRE_STEP_END_LABEL,
                                        WIRE_STEP_UNMARKED,
                                        .color = label ? color_of(label->color) : 0}};
    vulkan_write_fact(&body, label ? label->pLabelName : NULL, vulkan_last_call());
}

VULKAN_OVERRIDE(void, vkQueueBeginDebugUtilsLabelEXT, VkQueue queue,
                const VkDebugUtilsLabelEXT *label)
{
    traced_vkQueueBeginDebugUtilsLabelEXT(queue, label);
    write_queue_label(queue, label);
}

VULKAN_OVERRIDE(void, vkQueueEndDebugUtilsLabelEXT, VkQueue queue)
{
    traced_vkQueueEndDebugUtilsLabelEXT(queue);
    write_queue_label(queue, NULL);
}

VULKAN_OVERRIDE(void, vkQueueInsertDebugUtilsLabelEXT, VkQueue queue,
                const VkDebugUtilsLabelEXT *label)
{
    traced_vkQueueInsertDebugUtilsLabelEXT(queue, label);
    write_queue_label(queue, label);
    write_queue_label(queue, NULL);
}

/* One that has no timestamps of its own is timed from outside, as one piece of work. */
static void begin_whole(struct recording *recording, const struct tally *all)
{
    struct step *step = all->count ? add_scope_step(recording, all->kind) : NULL;
    if (!step)
        return;
    step->command = "vkCmdExecuteCommands";
    step->wire.count = all->count;
    step->wire.pipeline = all->pipeline;
    step->wire.start = recording_mark(recording);
    recording->now.has_run = true;
}

static void execute(struct recording *recording, VkCommandBuffer buffer)
{
    struct recording_state *now = &recording->now;
    const struct recording *secondary = recording_of(buffer);
    struct step *step = secondary ? add_scope_step(recording, WIRE_STEP_BEGIN_BUFFER) : NULL;
    bool has_scope = step;
    if (has_scope) {
        step->wire.object.handle = (uint64_t)buffer;
        const struct tally *all =
            now->is_in_pass ? &secondary->now.of_pass : &secondary->now.of_all;
        if (!secondary->now.is_timed &&
            (now->is_in_pass ? all->count && vulkan_wants(WIRE_VULKAN_EVERY_ACTION)
                             : all->count > 1))
            vulkan_report(WIRE_VULKAN_TIMED_WHOLE, NULL);
        if (secondary->now.is_timed)
            recording_include(recording, secondary);
        else if (!now->is_in_pass)
            begin_whole(recording, all);
    }
    recording->device->below.vkCmdExecuteCommands(recording->handle, 1, &buffer);
    now->fresh_mark = 0;
    if (secondary && now->is_in_pass)
        tally_merge(&now->of_pass, &secondary->now.of_pass);
    else if (secondary)
        now->is_suspended = secondary->now.is_suspended;
    if (has_scope)
        add_scope_step(recording, WIRE_STEP_END_BUFFER);
}

VULKAN_OVERRIDE(void, vkCmdExecuteCommands, VkCommandBuffer buffer, uint32_t count,
                const VkCommandBuffer *secondaries)
{
    struct recording *recording = recording_of(buffer);
    if (!recording) {
        traced_vkCmdExecuteCommands(buffer, count, secondaries);
        return;
    }
    bool has_span = vulkan_wants(WIRE_VULKAN_COMMANDS);
    uint64_t began = has_span ? vulkan_call_begin("vkCmdExecuteCommands") : 0;
    for (uint32_t i = 0; i < count; i++)
        execute(recording, secondaries[i]);
    if (has_span)
        vulkan_call_end(began, VK_SUCCESS, 0);
}
