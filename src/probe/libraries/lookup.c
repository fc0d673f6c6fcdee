/* Answers dlsym for the video libraries' functions: with a wrapper of the function that the program
 * would have found without our hooks of the same names, and with nothing if there is none.
 * It also gives an OpenACC runtime our entry. Every other lookup goes on untouched. */
#include <link.h>

#include "probe/libraries/openacc.h"
#include "probe/libraries/text.h"
#include "probe/libraries/video.h"

static void *wrapped(const char *name, void *found)
{
    return found ? video_wrap(video_function_named(name), found) : NULL;
}

static struct link_map *library_at(const void *address)
{
    Dl_info info;
    struct link_map *library = NULL;
    return dladdr1(address, &info, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

static bool comes_before_probe(const struct link_map *library)
{
    const struct link_map *earlier = library_at(&settings)->l_prev;
    while (earlier && earlier != library)
        earlier = earlier->l_prev;
    return earlier;
}

static void *find_after_probe(void *library, const char *name)
{
    (void)library;
    return wrapped(name, library_dlsym()(RTLD_NEXT, name));
}

/* The program's own handle stands for all that was loaded globally, which includes the probe. */
static void *find_in_handle(void *library, const char *name)
{
    void *found = library_dlsym()(library, name);
    return found && library_is_probe(found) ? find_after_probe(NULL, name) : wrapped(name, found);
}

/* A library that was loaded locally also sees what it depends on. */
static void *find_by_default(void *library, const char *name)
{
    void *found = find_after_probe(library, name);
    const struct link_map *caller = found ? NULL : library_at(__builtin_return_address(0));
    if (!caller || !*caller->l_name || !(library = dlopen(caller->l_name, RTLD_LAZY | RTLD_NOLOAD)))
        return found;
    found = find_in_handle(library, name);
    dlclose(library);
    /* Closing has cleared the error that a failure is to leave. */
    return found ? found : find_after_probe(NULL, name);
}

static void *find_openacc_entry(void *library, const char *name)
{
    (void)library, (void)name;
    return (void *)openacc_register;
}

/* For dlsym_entry.c. Gives the function that is to be called as if it were dlsym. */
symbol_finder *lookup_route(void *library, const char *name, const void *caller);

symbol_finder *lookup_route(void *library, const char *name, const void *caller)
{
    /* A library's handle is its link map. */
    if (name && is_same_text(name, OPENACC_ENTRY_NAME) && library == library_at(&settings))
        return find_openacc_entry;
    if (!name || !video_function_named(name))
        return library_dlsym();
    if (library != RTLD_DEFAULT && library != RTLD_NEXT)
        return find_in_handle;
    KEEP_ERRNO;
    void *first = library_dlsym()(RTLD_DEFAULT, name);
    if (library == RTLD_DEFAULT)
        return library_is_probe(first) ? find_by_default : library_dlsym();
    const struct link_map *asker = library_at(caller);
    bool would_find_hook =
        comes_before_probe(asker) && (library_is_probe(first) || library_at(first) == asker);
    return would_find_hook ? find_after_probe : library_dlsym();
}
