/* NVTX and the loaders of OpenCL and Vulkan look for a tool at their first call. If the program has
 * emptied its environment by then, these still give them ours. */
#include <stdlib.h>
#include <sys/auxv.h>

#include "probe/opencl/loader.h"
#include "probe/session.h"

static char *(*next_getenv)(const char *);

__attribute__((constructor)) static void find_next_getenv(void)
{
    KEEP_ERRNO;
    next_getenv = (char *(*)(const char *))dlsym(RTLD_NEXT, "getenv");
}

static char *look_up(const char *name)
{
    loader_notice_lookup(name);
    const char *value = next_getenv ? next_getenv(name) : wire_lookup(environ, name);
    for (size_t i = 0; !value && settings.options && i < settings.environment.count; i++) {
        const struct wire_variable *variable = &settings.environment.variables[i];
        if (variable->is_read_late && strcmp(variable->name, name) == 0)
            value = wire_value_alone(variable);
    }
    return (char *)value;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */

EXPORTED char *getenv(const char *name)
{
    return look_up(name);
}

EXPORTED char *secure_getenv(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : look_up(name);
}

/* Its name before glibc 2.17, which the CUDA toolkit's OpenCL loader uses. */
EXPORTED char *old_secure_getenv(const char *name) __asm__("__secure_getenv");

char *old_secure_getenv(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : look_up(name);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
