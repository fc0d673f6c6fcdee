/* Hooks for libraries other than libc. They are only in the larger builds of the probe, since a
 * program that looks for one of their functions would find it whether or not it has the library. */
#pragma once

#include "probe/stack.h"

typedef uintptr_t word;
typedef void *symbol_finder(void *library, const char *name);

/* The dlsym that the program would have had without ours. */
symbol_finder *library_dlsym(void);

/* Where the library that holds this address begins; NULL if none does. */
void *library_base(const void *address);

static inline bool library_is_probe(const void *address)
{
    return library_base(address) == library_base(&settings);
}

/* The function that code at `caller` would have got without us; NULL if there is none. */
void *library_target(const char *name, const void *caller);
/* The same, but without one it ends the program, as the dynamic linker would have. */
void *library_required_target(const char *name, const void *caller);
