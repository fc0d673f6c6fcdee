#include "record/x11/library.h"

#include <dlfcn.h>

struct xcb_library xcb;

bool xcb_library_load(struct error *error)
{
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
#define XCB_ENTRY(name) {"xcb_" #name, &xcb.name},
        {"XauReadAuth", &xcb.read_auth},
        {"XauDisposeAuth", &xcb.dispose_auth},
        XCB_FUNCTIONS(XCB_ENTRY)
#undef XCB_ENTRY
    };
    void *library = dlopen("libxcb.so.1", RTLD_NOW);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;
        if (!function)
            return fail(error, "%s", dlerror());
        memcpy(functions[i].address, &function, sizeof function);
    }
    return true;
}
