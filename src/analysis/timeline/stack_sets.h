/* The sets of stacks that a report has: its samples by unit, its events that have a stack, its
 * spans that nest, and its allocations. */
#pragma once

#include "analysis/allocations.h"
#include "analysis/timeline/call_tree.h"
#include "analysis/timeline/outline.h"

enum stack_origin { STACKS_OF_SAMPLES, STACKS_OF_EVENTS, STACKS_BY_NESTING, STACKS_OF_ALLOCATIONS };

struct stack_set {
    enum stack_origin origin;
    const char *title;
    const char *unit; /* NULL for nanoseconds */
    uint64_t kinds; /* of spans */
    const char *pool; /* the name of the rows that hold the allocations */
    enum allocation_fate fate;
};

struct stack_sets {
    VEC(struct stack_set) all;
    struct interner text;
};

void stack_sets_find(struct stack_sets *sets, struct store *store);
void stack_sets_free(struct stack_sets *sets);

/* Adds the set's stacks within the window, and in or under the row, to the tree. */
void stack_set_add_up(const struct stack_set *set, const struct outline *outline, uint32_t row,
                      struct filter window, struct call_tree *tree);
