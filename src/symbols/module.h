/* Programs and libraries, and what is known of each address in them that a stack has passed. */
#pragma once

#include "symbols/demangle.h"
#include "symbols/source_map.h"
#include "symbols/unwind.h"

/* An instruction. It lasts as long as the modules. */
struct site {
    const char *module; /* its path; NULL in memory that belongs to no file */
    uint64_t address; /* as in the file's symbols; for a file that cannot be read, its offset */
    uint32_t number; /* unlike any other site's */
    uint32_t place_count; /* at least 1 */
    const struct place *places; /* its function, and then those inlined there */
    struct unwind_rule rule;
};

/* Which file a process has mapped, since its path may come to name another. */
struct file_identity {
    uint8_t build_id[20], build_id_size;
    uint64_t inode; /* where there is no build id */
    int64_t mapped_at; /* by CLOCK_REALTIME */
};

/* All processes share them. A zeroed set is empty. */
struct modules {
    char *const *debug_folders; /* ends in a NULL; may be NULL */
    void (*on_unreadable)(void *context, const char *path); /* called once for each */
    void *context;

    struct interner keys, names;
    VEC(struct module *) by_key;
    struct arena arena;
    struct demangler demangler;
    struct places places;
    uint32_t site_count;
};

/* Opens nothing yet. */
struct module *modules_find(struct modules *modules, const char *path,
                            const struct file_identity *identity);
const char *module_path(const struct module *module);
void modules_free(struct modules *modules);

/* A site that no file describes. Its texts must last as long as the modules. */
const struct site *modules_site_at(struct modules *modules, struct place place, const char *module,
                                   uint64_t address);
/* The same. The function, which is copied, and the module may be NULL. */
const struct site *modules_plain_site(struct modules *modules, const char *function,
                                      const char *module, uint64_t address);

/* `pid` is a process that has the module mapped, through which its file may be found. */
const struct site *module_site(struct module *module, uint64_t file_offset, pid_t pid);
