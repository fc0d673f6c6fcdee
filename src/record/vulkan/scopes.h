/* The rows below a queue that enclose its work. They are of kind `other` and do not roll up, so
 * nothing counts them as device time. A scope lasts from the first time within it to the last. */
#pragma once

#include "record/vulkan/state.h"

void scope_open(struct vulkan_queue *queue, enum scope_row row, struct open_scope scope);
/* Ends the innermost at the queue's latest time. One with no time within it is stored only if
 * `when_empty` is a time. */
void scope_close(struct vulkan_queue *queue, enum scope_row row, int64_t when_empty,
                 unsigned flags);
void scopes_close_all(struct vulkan_queue *queue, enum scope_row row, unsigned flags);
/* Moves the queue's time on, and starts the scopes that lack a start. */
void scopes_reach(struct vulkan_queue *queue, int64_t ts);
