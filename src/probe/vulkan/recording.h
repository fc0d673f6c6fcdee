/* What one of the program's command buffers holds, from its beginning until it is reset. */
#pragma once

#include "probe/vulkan/queries.h"

enum bind_point { BIND_GRAPHICS, BIND_COMPUTE, BIND_RAYS, BIND_POINT_COUNT };

struct step {
    struct wire_vulkan_step wire; /* its indexes count from the recording's first chunk */
    const char *command; /* or NULL */
    uint32_t label; /* 1 + its place in `labels`, or 0 */
};

/* Some actions, and the pipeline if they all had the same. */
struct tally {
    uint32_t count, pipeline;
    VkPipeline handle;
    enum wire_vulkan_step_kind kind; /* the lowest among them */
};

struct recording {
    VkCommandBuffer _Atomic handle; /* NULL while it is spare */
    struct vulkan_device *device;
    struct command_pool *pool;
    struct recording *next, **link; /* among its pool's, or the spare ones */
    bool is_secondary;
    struct queue *_Atomic last_queue;

    LIST(struct step) steps;
    LIST(struct chunk) chunks;
    LIST(char) labels;

    /* Zeros at each beginning. */
    struct recording_state {
        bool is_timed, is_by_host, is_simultaneous, needs_reset;
        bool counts_for_itself; /* a statistics query of the program's may be active */
        bool has_pushed_for_graphics; /* constants; known only with every action timed */
        uint32_t open_chunks[QUERY_KIND_COUNT]; /* 1 + its place */
        uint32_t fresh_mark; /* 1 + the index of a timestamp that no work has followed */
        VkPipeline bound[BIND_POINT_COUNT];

        bool has_run; /* the last step lacks its end, and more actions may join it */
        VkPipeline run_pipeline;
        struct {
            VkQueryPool pool; /* of the statistics that are being counted */
            uint32_t query;
        } counting;

        bool is_in_pass, is_suspended;
        VkRenderPass pass;
        uint32_t subpass;
        uint32_t views; /* the queries that each of ours takes; 0 where there can be none */
        struct tally of_pass, of_all;
    } now;
};

/* NULL if it is not known. */
struct recording *recording_of(VkCommandBuffer buffer);
void recordings_end(struct vulkan_device *device);

/* A step with no indexes yet; NULL if there is no memory. */
struct step *recording_add_step(struct recording *recording, enum wire_vulkan_step_kind kind);
void recording_set_label(struct recording *recording, struct step *step, const char *label);

/* The index of a timestamp for when all before it is done, or WIRE_VULKAN_NO_VALUE. */
uint32_t recording_mark(struct recording *recording);
/* Gives the index of the first value, likewise. */
uint32_t recording_begin_counting(struct recording *recording, enum query_kind kind);
void recording_end_counting(struct recording *recording);
void recording_end_run(struct recording *recording);
/* Adds a secondary's steps and chunks. */
void recording_include(struct recording *recording, const struct recording *secondary);

/* Moves a step's indexes past so many chunks. */
void step_shift(struct wire_vulkan_step *step, uint32_t chunks);

static inline const char *step_name(const struct recording *recording, const struct step *step)
{
    return step->label ? recording->labels.items + step->label - 1 : step->command;
}
