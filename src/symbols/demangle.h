/* C++ names, through the demangler of the machine's libstdc++, which is loaded on first use; and
 * Rust names, through libiberty's. */
#pragma once

#include "base/interner.h"

/* A zeroed demangler is ready. */
struct demangler {
    char *(*function)(const char *name, char *buffer, size_t *size, int *status);
    bool is_unavailable;
    struct interner seen;
    VEC(char *) results; /* by name seen; NULL if it is not a mangled name after all */
    size_t result_bytes;
    char *rust_result;
};

static inline bool is_mangled(const char *name)
{
    return strncmp(name, "_Z", 2) == 0;
}

/* The readable name, which lasts until the next call; or `name` itself if there is none. */
const char *demangle(struct demangler *demangler, const char *name);
/* Likewise, but NULL if it is no Rust name. */
const char *demangle_rust(struct demangler *demangler, const char *name);
void demangler_free(struct demangler *demangler);
