/* Python's samples: their way into the report, and the recent ones that native stacks borrow
 * frames from. */
#pragma once

#include "record/python/frames.h"

struct image;
struct news;
struct task;

/* A stretch of time in which all samples of a thread found one stack. */
struct python_stay {
    int64_t first_ts, last_ts;
    struct python_stack *stack;
};

struct task_samples {
    uint32_t track, stack; /* the stack is 0 while it runs no Python */
    int64_t read_at; /* in this round; 0 if it was not read, or -1 if that failed */
    bool is_listed, is_newcomer;
    VEC(struct python_stay) recent;
};

struct image_samples {
    VEC(struct task *) tasks; /* those that are listed */
    uint32_t discovery;
    bool was_found, is_sampled;
};

void python_samples_take(struct image *image, const struct news *news, struct view packed);
void python_samples_free(struct image *image);

/* The thread's sample nearest to that time, or NULL if none is near. */
const struct python_stack *python_stack_near(const struct task *task, int64_t ts);
/* The latest sample of a thread that has been waiting since then, or NULL if that is older. */
const struct python_stack *python_stack_of_waiting(const struct task *task, int64_t since);
