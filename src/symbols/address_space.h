/* The code that a process has mapped, and the walk up one of its stacks. */
#pragma once

#include "symbols/jit_map.h"

struct mapping {
    struct stretch code;
    uint64_t file_offset;
    struct module *module; /* NULL for code that was made at run time */
};

struct address_space {
    struct modules *modules;
    pid_t pid;
    int64_t began; /* by CLOCK_REALTIME; 0 if it is not known */
    VEC(struct mapping) mappings;
    struct jit_map jit;
    const struct site *nameless;
};

/* Replaces whatever lay there. */
void address_space_map(struct address_space *space, struct stretch code, uint64_t file_offset,
                       const char *path, const struct file_identity *identity);
void address_space_inherit(struct address_space *space, const struct address_space *parent);
/* Reads it from /proc, or only what it lacks. For a process that has ended it stays as it was. */
void address_space_read(struct address_space *space, bool only_gaps);
void address_space_forget_unloaded(struct address_space *space);
void address_space_free(struct address_space *space);

/* NULL where no code is mapped. */
const struct site *address_space_site(struct address_space *space, uint64_t address);

struct walk {
    VEC(const struct site *) sites; /* from the leaf */
    VEC(uint64_t) stack_pointers; /* one for each site, or none */
    bool is_cut; /* it did not reach the thread's first function */
    bool has_strayed; /* it came to an address at which no code is mapped */
};

/* `is_at_call` says that the first address is one that a call will return to. Code that has no
 * unwinding tables is taken to have frame pointers. */
void address_space_walk(struct address_space *space, struct registers *registers, bool is_at_call,
                        const struct stack_copy *stack, size_t most_frames, struct walk *walk);
