/* Python's frames as sites, like those of native stacks. */
#pragma once

#include "model/model.h"
#include "symbols/module.h"

struct python_step {
    uint64_t anchor; /* as in wire/python_frames.h */
    uint32_t place; /* from 1; 0 in one that only marks an entry */
    bool is_entry;
};

struct python_stack {
    size_t count;
    bool is_cut;
    struct python_step steps[]; /* from the innermost */
};

struct python_places {
    struct modules *modules;
    struct interner keys;
    VEC(const struct site *) sites; /* two for each key; NULL until needed */
};

/* To free. NULL if the packed frames are malformed. */
struct python_stack *python_stack_unpack(struct python_places *places, struct view packed,
                                         bool is_cut);
const struct site *python_place_site(struct python_places *places, uint32_t place,
                                     bool is_approximate);
void python_places_free(struct python_places *places);

/* A Python frame's address is its function's first line, which tells namesakes apart. */
static inline struct location python_location(const char *function, const char *file,
                                              uint32_t first_line, uint32_t line)
{
    return (struct location){function, "python", file, "python", first_line, line};
}
