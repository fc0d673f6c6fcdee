/* CUPTI serves one tool, and does not say when a second has tried. So the calls of tools that are
 * linked to it pass through here, unchanged. The probe's own go straight to the library. */
#include "probe/cuda/activity.h"
#include "probe/cuda/cupti.h"
#include "probe/os/calls.h"

enum { NOT_INITIALIZED = 15 };

/* Python's extensions bring their libraries along without making them global. */
static os_function *find_beside(const void *caller, const char *name)
{
    Dl_info info;
    void *library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? dlsym(library, name) : NULL;
}

static os_function *find_target(const char *name, const void *caller, os_function *hook)
{
    KEEP_ERRNO;
    os_function *target = dlsym(RTLD_NEXT, name);
    if (!target)
        target = find_beside(caller, name);
    if (!target || target == hook) { /* a call in a tail hides its caller */
        const char *path = cupti_loaded_path();
        void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        target = library ? dlsym(library, name) : NULL;
    }
    dlerror();
    return target;
}

static uint32_t subscribe(os_function *target, OS_PARAMETERS)
{
    uint32_t result = (uint32_t)target(OS_ARGUMENTS);
    KEEP_ERRNO;
    if (cupti.subscriber && result == CUPTI_ABI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_RIVAL_REFUSED, 0, 0);
    return result;
}

static uint32_t register_for_buffers(os_function *target, OS_PARAMETERS)
{
    cupti.has_rival = true;
    if (cupti.subscriber) {
        KEEP_ERRNO;
        cuda_activity_give_way();
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_RIVAL_TOOK_RECORDS, 0, 0);
    }
    return (uint32_t)target(OS_ARGUMENTS);
}

#define WATCH(name, pass_on) \
    OS_HOOK(name, OS_PARAMETERS) \
    { \
        os_function *target = find_target(#name, __builtin_return_address(0), hook_##name); \
        return target ? pass_on(target, OS_ARGUMENTS) : NOT_INITIALIZED; \
    }

WATCH(cuptiSubscribe, subscribe)
WATCH(cuptiSubscribe_v2, subscribe)
WATCH(cuptiActivityRegisterCallbacks, register_for_buffers)
