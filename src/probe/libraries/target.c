#include "probe/libraries/target.h"

#include <link.h>

enum { REMEMBERED = 32 };

symbol_finder *library_dlsym(void)
{
    static symbol_finder *_Atomic next;
    if (!next) {
        KEEP_ERRNO;
        /* Only libc's has a version. Another library's may come before it. */
        symbol_finder *of_libc = (symbol_finder *)dlvsym(RTLD_NEXT, "dlsym", OLDEST_GLIBC);
        next = (symbol_finder *)of_libc(RTLD_NEXT, "dlsym");
    }
    return next;
}

void *library_base(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

static void *find_in_library(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *found = library ? library_dlsym()(library, name) : NULL;
    bool is_real = found && !library_is_probe(found);
    /* It stays loaded if it has the function, since that is remembered. */
    if (library && !is_real)
        dlclose(library);
    return is_real ? found : NULL;
}

/* Python loads its modules locally, and RTLD_NEXT does not see what they depend on. */
static void *find(const char *name, const void *caller)
{
    KEEP_ERRNO;
    Dl_info info;
    struct link_map *library = NULL;
    void *found = library_dlsym()(RTLD_NEXT, name);
    if (!found && dladdr(caller, &info))
        found = find_in_library(info.dli_fname, name);
    /* After a tail call, the caller is in another library. */
    if (!found && dladdr1(&settings, &info, (void **)&library, RTLD_DL_LINKMAP))
        for (; library && !found; library = library->l_next)
            found = find_in_library(library->l_name, name);
    dlerror();
    return found;
}

/* By caller, since two libraries of one process may each have their own BLAS. */
void *library_target(const char *name, const void *caller)
{
    static GUEST_THREAD_LOCAL struct remembered {
        const void *name, *caller;
        void *target;
    } cache[REMEMBERED];
    struct remembered *slot = &cache[((word)name + (word)caller) % (REMEMBERED - 1)];
    if (slot->name != name || slot->caller != caller)
        *slot = (struct remembered){name, caller, find(name, caller)};
    return slot->target;
}

void *library_required_target(const char *name, const void *caller)
{
    static const char message[] = "tutti: the program calls a function that no library has: ";
    void *target = library_target(name, caller);
    if (target)
        return target;
    syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    syscall(SYS_write, STDERR_FILENO, name, strlen(name));
    syscall(SYS_write, STDERR_FILENO, "\n", 1);
    _exit(127);
}
