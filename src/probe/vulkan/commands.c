#include "probe/vulkan/commands.h"

#include "probe/vulkan/objects.h"
#include "probe/vulkan/pipelines.h"

void tally_merge(struct tally *tally, const struct tally *more)
{
    if (!tally->count) {
        *tally = *more;
    } else if (more->count) {
        tally->count += more->count;
        tally->pipeline = tally->pipeline == more->pipeline ? tally->pipeline : 0;
        tally->kind = MIN(tally->kind, more->kind);
    }
}

/* Looks a pipeline's number up only once, since this is all that most draws cost. */
static void tally_add(struct tally *tally, enum wire_vulkan_step_kind kind, VkPipeline pipeline)
{
    if (!tally->count++)
        *tally = (struct tally){1, pipeline ? vulkan_pipeline_number(pipeline) : 0, pipeline, kind};
    else if (pipeline != tally->handle)
        tally->pipeline = 0;
    tally->kind = MIN(tally->kind, kind);
}

static enum wire_vulkan_step_kind kind_of(enum command_role role, bool is_in_pass)
{
    if (role == ROLE_COPY || role == ROLE_FILL)
        return role == ROLE_COPY ? WIRE_STEP_COPY : WIRE_STEP_FILL;
    return is_in_pass ? WIRE_STEP_DRAW : WIRE_STEP_DISPATCH;
}

static VkPipeline pipeline_of(const struct recording *recording, enum command_role role,
                              const char *command)
{
    if (role == ROLE_DRAW || role == ROLE_MESH)
        return recording->now.bound[BIND_GRAPHICS];
    if (role == ROLE_DISPATCH)
        return recording->now.bound[BIND_COMPUTE];
    return role == ROLE_COMPUTE && strstr(command, "TraceRays") ? recording->now.bound[BIND_RAYS]
                                                                : VK_NULL_HANDLE;
}

static void add_barrier(struct recording *recording)
{
    struct step *step =
        recording->steps.count ? &recording->steps.items[recording->steps.count - 1] : NULL;
    if (!step || step->wire.kind != WIRE_STEP_BARRIER)
        step = recording_add_step(recording, WIRE_STEP_BARRIER);
    if (step)
        step->wire.count++;
}

/* What its actions differ in is left out. */
static bool join_run(struct recording *recording, const char *command, VkPipeline pipeline,
                     const struct wire_vulkan_step *details)
{
    if (!recording->now.has_run)
        return false;
    struct step *step = &recording->steps.items[recording->steps.count - 1];
    struct wire_vulkan_step *run = &step->wire;
    if (step->command != command || recording->now.run_pipeline != pipeline ||
        run->flags != details->flags)
        return false;
    run->count++;
    if (run->kind != WIRE_STEP_DISPATCH) {
        run->copy.bytes =
            run->copy.bytes && details->copy.bytes ? run->copy.bytes + details->copy.bytes : 0;
        run->copy.from = run->copy.from == details->copy.from ? run->copy.from : 0;
        run->copy.to = run->copy.to == details->copy.to ? run->copy.to : 0;
    } else if (memcmp(run->grid, details->grid, sizeof run->grid) != 0) {
        memset(run->grid, 0, sizeof run->grid);
    }
    return true;
}

static void count_statistics(struct recording *recording, enum command_role role,
                             struct wire_vulkan_step *step)
{
    if (!recording->device->has_statistics || (role != ROLE_DRAW && role != ROLE_DISPATCH) ||
        step->start == WIRE_VULKAN_NO_VALUE)
        return;
    if (recording->now.counts_for_itself) {
        vulkan_report(WIRE_VULKAN_NO_STATISTICS, "the program's own query may be active");
        return;
    }
    if (recording->device->is_old_lavapipe && recording->now.has_pushed_for_graphics &&
        !recording->now.bound[BIND_GRAPHICS]) {
        vulkan_report(
            WIRE_VULKAN_NO_STATISTICS,
            "this lavapipe would crash on push constants for graphics without a pipeline");
        return;
    }
    step->views = recording->now.is_in_pass ? recording->now.views : 1;
    step->statistics =
        recording_begin_counting(recording, role == ROLE_DRAW ? QUERY_DRAW : QUERY_DISPATCH);
    if (step->views > chunk_capacity(QUERY_DRAW))
        vulkan_report(WIRE_VULKAN_NO_STATISTICS, "a render pass has too many views");
}

static void begin_run(struct recording *recording, enum command_role role, const char *command,
                      VkPipeline pipeline, const struct wire_vulkan_step *details)
{
    struct recording_state *now = &recording->now;
    struct step *step = recording_add_step(recording, kind_of(role, now->is_in_pass));
    if (!step)
        return;
    step->command = command;
    step->wire.flags = details->flags;
    step->wire.copy = details->copy;
    step->wire.count = 1;
    step->wire.pipeline = pipeline ? vulkan_pipeline_number(pipeline) : 0;
    step->wire.start = recording_mark(recording);
    /* Once it has drawn, lavapipe 22 takes a timestamp only at its next flush, after the work. */
    if (recording->device->is_old_lavapipe && !now->is_in_pass)
        recording->device->below.vkCmdPipelineBarrier(
            recording->handle, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
            VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
    count_statistics(recording, role, &step->wire);
    now->has_run = true;
    now->run_pipeline = pipeline;
}

static void add_action(struct recording *recording, enum command_role role, const char *command,
                       const struct wire_vulkan_step *details)
{
    struct recording_state *now = &recording->now;
    VkPipeline pipeline = pipeline_of(recording, role, command);
    enum wire_vulkan_step_kind kind = kind_of(role, now->is_in_pass);
    if (now->is_in_pass && role != ROLE_CLEAR)
        tally_add(&now->of_pass, kind, pipeline);
    else if (!now->is_in_pass && !now->is_timed)
        tally_add(&now->of_all, kind, pipeline);
    if (!now->is_timed ||
        (now->is_in_pass && !(now->views && vulkan_wants(WIRE_VULKAN_EVERY_ACTION))) ||
        join_run(recording, command, pipeline, details))
        return;
    recording_end_run(recording);
    begin_run(recording, role, command, pipeline, details);
}

struct recording *action_begin(VkCommandBuffer buffer, enum command_role role, const char *command,
                               const struct wire_vulkan_step *details)
{
    static const struct wire_vulkan_step no_details;
    struct recording *recording = recording_of(buffer);
    if (!recording)
        return NULL;
    if (role == ROLE_BARRIER || role == ROLE_UNTIMED)
        recording_end_run(recording);
    else
        add_action(recording, role, command, details ? details : &no_details);
    if (role == ROLE_BARRIER && recording->now.is_timed)
        add_barrier(recording);
    recording->now.fresh_mark = 0;
    return recording;
}

void action_end(struct recording *recording)
{
    if (recording && vulkan_wants(WIRE_VULKAN_EVERY_ACTION)) {
        recording_end_counting(recording);
        recording_end_run(recording);
    }
}

VULKAN_OVERRIDE(void, vkCmdBindPipeline, VkCommandBuffer buffer, VkPipelineBindPoint point,
                VkPipeline pipeline)
{
    struct recording *recording = recording_of(buffer);
    if (recording && point <= VK_PIPELINE_BIND_POINT_COMPUTE)
        recording->now.bound[point ? BIND_COMPUTE : BIND_GRAPHICS] = pipeline;
    else if (recording && point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
        recording->now.bound[BIND_RAYS] = pipeline;
    traced_vkCmdBindPipeline(buffer, point, pipeline);
}

static void note_constants(VkCommandBuffer buffer, VkPipelineLayout layout,
                           VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                           const void *values)
{
    struct recording *recording = recording_of(buffer);
    if (recording && (stages & VK_SHADER_STAGE_ALL_GRAPHICS))
        recording->now.has_pushed_for_graphics = true;
    traced_vkCmdPushConstants(buffer, layout, stages, offset, size, values);
}

/* Only one query of pipeline statistics may be active, so ours give way. */
static void note_query(VkCommandBuffer buffer, VkQueryPool pool, bool is_active)
{
    struct recording *recording = recording_of(buffer);
    if (recording && recording->device->has_statistics &&
        objects_get(recording->device, VK_OBJECT_TYPE_QUERY_POOL, (uint64_t)pool))
        recording->now.counts_for_itself = is_active;
}

#define OVERRIDE_QUERY(name, is_active, arguments, ...) \
    VULKAN_OVERRIDE(void, name, VkCommandBuffer buffer, VkQueryPool pool, __VA_ARGS__) \
    { \
        note_query(buffer, pool, is_active); \
        traced_##name arguments; \
    }
OVERRIDE_QUERY(vkCmdBeginQuery, true, (buffer, pool, query, flags), uint32_t query,
               VkQueryControlFlags flags)
OVERRIDE_QUERY(vkCmdBeginQueryIndexedEXT, true, (buffer, pool, query, flags, index), uint32_t query,
               VkQueryControlFlags flags, uint32_t index)
OVERRIDE_QUERY(vkCmdEndQuery, false, (buffer, pool, query), uint32_t query)
OVERRIDE_QUERY(vkCmdEndQueryIndexedEXT, false, (buffer, pool, query, index), uint32_t query,
               uint32_t index)

/* The few commands that return something only set state. */
#define DEFINE_TIMED_VOID(name, type, parameters, arguments, buffer, role) \
    static type timed_##name parameters \
    { \
        struct recording *recording = action_begin(buffer, role, #name, NULL); \
        traced_##name arguments; \
        action_end(recording); \
    }
#define DEFINE_TIMED_RESULT(name, type, parameters, arguments, buffer, role) \
    static type timed_##name parameters \
    { \
        return traced_##name arguments; \
    }
#define DEFINE_TIMED(name, form, type, parameters, arguments, buffer, role) \
    DEFINE_TIMED_##form(name, type, parameters, arguments, buffer, ROLE_##role)
VULKAN_COMMAND_FUNCTIONS(DEFINE_TIMED)

PFN_vkVoidFunction commands_find(const char *name)
{
#define ENTRY(name, form, type, parameters, arguments, buffer, role) \
    {#name, (PFN_vkVoidFunction)override_##name, \
     ROLE_##role == ROLE_STATE ? NULL : (PFN_vkVoidFunction)timed_##name, \
     (PFN_vkVoidFunction)traced_##name},
    static const struct entry {
        const char *name;
        PFN_vkVoidFunction override, timed, traced;
    } entries[] = {VULKAN_COMMAND_FUNCTIONS(ENTRY)};
    if (vulkan_wants(WIRE_VULKAN_EVERY_ACTION) && strcmp(name, "vkCmdPushConstants") == 0)
        return (PFN_vkVoidFunction)note_constants;
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++)
        if (strcmp(entry->name, name) == 0)
            return entry->override                      ? entry->override
                   : entry->timed                       ? entry->timed
                   : vulkan_wants(WIRE_VULKAN_COMMANDS) ? entry->traced
                                                        : NULL;
    return NULL;
}
