/* Gives each span, taken in order of start, the lowest lane that is free. For spans that nest,
 * that is their depth. */
#pragma once

#include "base/heap.h"

struct lanes {
    struct heap busy; /* by end */
    struct heap idle; /* by number */
    int64_t count;
};

void lanes_init(struct lanes *lanes);
int64_t lanes_place(struct lanes *lanes, int64_t start, int64_t end);
void lanes_free(struct lanes *lanes);
