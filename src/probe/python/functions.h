/* Each ring's table of the Python functions that its threads have met. A function's place in it
 * is its number on the wire. */
#pragma once

#include "probe/python/api.h"

enum { FUNCTION_UNSELECTED = 1, FUNCTION_GONE = 2 };

struct python_functions {
    struct python_functions *older; /* all are in one list */
    uint32_t count, generation;
    uintptr_t codes[WIRE_PYTHON_FUNCTION_LIMIT]; /* with FUNCTION_UNSELECTED; 0 where free */
};

/* Tables of an earlier one hold objects of an interpreter that is gone. */
extern uint32_t functions_generation;

/* Reads the rules. With `is_late` it also names the functions that exist already. */
bool functions_start(bool is_late);

/* The place that holds the code, or else a free one. */
static ALWAYS_INLINE uint32_t functions_find(const struct python_functions *table, object *code)
{
    uint32_t place = (uint32_t)(((uintptr_t)code * 0x9e3779b97f4a7c15U) >> 50);
    while (UNLIKELY((table->codes[place] ^ (uintptr_t)code) > FUNCTION_UNSELECTED) &&
           table->codes[place])
        place = (place + 1) % WIRE_PYTHON_FUNCTION_LIMIT;
    return place;
}

_Static_assert(WIRE_PYTHON_FUNCTION_LIMIT == 1 << (64 - 50),
               "the hash's top bits choose the place");

/* Adds a function to the calling thread's table, and declares it if it is selected. */
bool functions_learn(object *code, object *globals);
