#include "symbols/demangle.h"

#include <dlfcn.h>

/* From libiberty, whose header declares an xrealloc of its own. */
char *rust_demangle(const char *mangled, int options);

#define CACHE_BYTES (16 * MIB)

static bool load(struct demangler *demangler)
{
    if (!demangler->function && !demangler->is_unavailable) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        demangler->function = library ? dlsym(library, "__cxa_demangle") : NULL;
        demangler->is_unavailable = !demangler->function;
    }
    return demangler->function;
}

const char *demangle(struct demangler *demangler, const char *name)
{
    /* Other text would be taken for the name of a type: "f" for float. */
    if (!is_mangled(name) || !load(demangler))
        return name;
    if (demangler->result_bytes + demangler->seen.bytes_held > CACHE_BYTES)
        demangler_free(demangler);
    bool is_new;
    uint32_t index = interner_add(&demangler->seen, name, strlen(name), &is_new);
    if (is_new) {
        char *result = demangler->function(name, NULL, NULL, NULL);
        *vec_push(&demangler->results) = result;
        demangler->result_bytes += result ? strlen(result) : 0;
    }
    return demangler->results.items[index] ? demangler->results.items[index] : name;
}

const char *demangle_rust(struct demangler *demangler, const char *name)
{
    free(demangler->rust_result);
    return demangler->rust_result = rust_demangle(name, 0);
}

void demangler_free(struct demangler *demangler)
{
    free(demangler->rust_result);
    vec_each (result, &demangler->results)
        free(*result);
    vec_free(&demangler->results);
    interner_free(&demangler->seen);
    *demangler = (struct demangler){demangler->function};
}
