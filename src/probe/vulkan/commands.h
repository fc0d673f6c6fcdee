/* Commands that do work on the device, and how they are timed.
 *
 * Actions that follow each other form a run, with one timestamp at each end, if they are the same
 * command with the same pipeline. The draws of a render pass are timed as one. */
#pragma once

#include "probe/vulkan/recording.h"

/* scripts/vulkan_registry.py gives one to each command. */
enum command_role {
    ROLE_STATE, /* does no work of its own */
    ROLE_DRAW,
    ROLE_MESH, /* a draw that may not have the usual statistics */
    ROLE_CLEAR, /* of attachments */
    ROLE_DISPATCH,
    ROLE_COMPUTE, /* other such work, like rays */
    ROLE_GENERATED, /* draws or dispatches that the device has written */
    ROLE_COPY,
    ROLE_FILL,
    ROLE_BARRIER,
    ROLE_UNTIMED,
};

/* What the program gets for a vkCmd* function; NULL if that need not pass through us. */
PFN_vkVoidFunction commands_find(const char *name);

/* Around a command. `details` has its flags, and its grid or copy; it may be NULL. */
struct recording *action_begin(VkCommandBuffer buffer, enum command_role role, const char *command,
                               const struct wire_vulkan_step *details);
void action_end(struct recording *recording);

void tally_merge(struct tally *tally, const struct tally *more);
