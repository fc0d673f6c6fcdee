/* Puts Python's frames in the place of the native frames that run them. */
#pragma once

#include "record/python/frames.h"
#include "symbols/address_space.h"

/* The stack `is_approximate` if it was read at another moment than the native one. Of its frames,
 * only those are then taken that the native stack still has a place for. */
void python_mix(struct python_places *places, const struct python_stack *stack, bool is_approximate,
                struct walk *walk);
