/* CUPTI serves one tool, and does not say when a second has tried. So the calls of tools that are
 * linked to it pass through here, unchanged. The probe's own go straight to the library. */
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

static void note_subscription(uint32_t result)
{
    if (result == CUPTI_ABI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_RIVAL_REFUSED, 0, 0);
}

static void note_buffer_callbacks(uint32_t result)
{
    if (!result)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_RIVAL_TOOK_RECORDS, 0, 0);
}

#define WATCH(name, note) \
    OS_HOOK(name, OS_PARAMETERS) \
    { \
        os_function *target = find_target(#name, __builtin_return_address(0), hook_##name); \
        uint32_t result = target ? (uint32_t)target(OS_ARGUMENTS) : NOT_INITIALIZED; \
        KEEP_ERRNO; \
        if (cupti.subscriber) \
            note(result); \
        return result; \
    }

WATCH(cuptiSubscribe, note_subscription)
WATCH(cuptiSubscribe_v2, note_subscription)
WATCH(cuptiActivityRegisterCallbacks, note_buffer_callbacks)
