/* A process's shader modules. Each is read once, and its sources go into the report. */
#pragma once

#include "record/parsed.h"
#include "record/vulkan/shaders/search.h"

struct shader {
    uint32_t number; /* of the first module that had this code */
    size_t size;
    struct sha256_text hash;
    struct spirv spirv; /* without its files */
    char *file; /* the main one's name, or NULL */
};

/* A zeroed one is empty. */
struct shader_modules {
    struct map by_number, arriving;
    struct interner hashes;
    VEC(struct shader *) by_hash;
    struct shader_search search;
};

/* Takes a WIRE_SHADER_CODE. Sources become instants on that track. */
void shader_modules_add_code(struct shader_modules *modules, struct recording *recording,
                             uint32_t track, const struct parsed *record, struct view code);
void shader_modules_free(struct shader_modules *modules);
