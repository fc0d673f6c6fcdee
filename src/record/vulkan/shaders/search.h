/* Finds the source that a shader does not embed, in the folders that the user named. */
#pragma once

#include "base/interner.h"
#include "record/vulkan/shaders/spirv.h"

/* A zeroed one finds nothing. */
struct shader_search {
    char *const *folders; /* NULL, or ends in a NULL */
    bool has_looked, is_incomplete;
    VEC(char *) paths; /* of all files in and under them */
    struct interner essences; /* of the modules among them that have debug information */
    VEC(const char *) debug_paths; /* by essence */
};

/* Gives the module the files of a debug build of the same code, and gives its path or NULL. */
const char *shader_search_debug_module(struct shader_search *search, struct spirv *module);
/* Reads the text of the file whose path ends most like its name. Gives that path, or NULL if there
 * is none, or several that fit alike. */
const char *shader_search_source(struct shader_search *search, struct spirv_file *file);
void shader_search_free(struct shader_search *search);
