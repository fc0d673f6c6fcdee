/* A call that is linked comes to an exported hook. An address that the program asks for, from dlsym
 * or in NVENC's table, is replaced by a wrapper that is bound to it. */
#include "probe/libraries/video.h"

#include "probe/libraries/text.h"
#include "probe/libraries/video_functions.h"

#define PARAMETERS \
    word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, \
        word a10, word a11
#define WORDS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11

typedef int routine(PARAMETERS);

enum { COPIES = 3 }; /* of one library in a process, as when two packages each bring their own */

struct video_function {
    const char *name;
    routine *wrappers[COPIES];
    struct binding {
        void *_Atomic target;
        void *_Atomic library; /* the target's base, stored after it */
    } bindings[COPIES];
};

static struct video_function about_NvEncodeAPICreateInstance;

static void wrap_encoder_table(void **table);

static NOINLINE int trace(PARAMETERS, const struct video_function *function, routine *target)
{
    if (!session_traces(WIRE_SOURCE_VIDEO))
        return target(WORDS);
    event_begin_string(CHANNEL_VIDEO, function->name);
    uint64_t began = stack_before_call(WIRE_STACK_OF_LIBRARY_CALL);
    int status = target(WORDS);
    stack_after_call(WIRE_STACK_OF_LIBRARY_CALL, CHANNEL_VIDEO, began);
    struct probe_arg result = {WIRE_KEY_result, WIRE_INT, (uint64_t)(int64_t)status, NULL};
    event_end(CHANNEL_VIDEO, &result, status != 0, NULL);
    if (function == &about_NvEncodeAPICreateInstance && status == 0 && a0)
        wrap_encoder_table((void **)a0);
    return status;
}

#define WRAPPER(name, copy) \
    static int wrap_##name##_##copy(PARAMETERS) \
    { \
        return trace(WORDS, &about_##name, (routine *)about_##name.bindings[copy].target); \
    }

#define WRAPPED(name) \
    static struct video_function about_##name; \
    WRAPPER(name, 0) \
    WRAPPER(name, 1) \
    WRAPPER(name, 2) \
    static struct video_function about_##name = { \
        #name, {wrap_##name##_0, wrap_##name##_1, wrap_##name##_2}};

#define HOOK(name) \
    WRAPPED(name) \
    EXPORTED routine name; \
    int name(PARAMETERS) \
    { \
        void *target = library_required_target(#name, __builtin_return_address(0)); \
        return trace(WORDS, &about_##name, (routine *)target); \
    }

#define EXPORTED_FUNCTIONS(X) \
    NVDEC_FUNCTIONS(X) \
    NVJPEG_FUNCTIONS(X) X(NvEncodeAPICreateInstance) X(NvEncodeAPIGetMaxSupportedVersion)
#define NOTHING()
#define NO_ENTRY() NULL,
#define ENTRY(name) &about_##name,

EXPORTED_FUNCTIONS(HOOK)
NVENC_TABLE(WRAPPED, NOTHING)

/* Every version of the table has room for all, after a word that holds its version. */
static void wrap_encoder_table(void **table)
{
    static struct video_function *const entries[] = {NULL, NVENC_TABLE(ENTRY, NO_ENTRY)};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i] && table[i])
            table[i] = video_wrap(entries[i], table[i]);
}

struct video_function *video_function_named(const char *name)
{
    static struct video_function *const exported[] = {EXPORTED_FUNCTIONS(ENTRY)};
    for (size_t i = 0; i < COUNT_OF(exported); i++)
        if (is_same_text(name, exported[i]->name))
            return exported[i];
    return NULL;
}

/* A binding is free until it is used, and again once its library has been unloaded. */
static bool claim(struct binding *binding, void *target)
{
    void *library = binding->library, *none = NULL;
    bool is_claimed = library
                          ? library_base(binding->target) != library &&
                                atomic_compare_exchange_strong(&binding->library, &library, NULL)
                          : atomic_compare_exchange_strong(&binding->target, &none, target);
    if (is_claimed) {
        binding->target = target;
        binding->library = library_base(target);
    }
    return is_claimed;
}

void *video_wrap(struct video_function *function, void *target)
{
    KEEP_ERRNO;
    if (!session_traces(WIRE_SOURCE_VIDEO) || library_is_probe(target))
        return target;
    for (size_t i = 0; i < COPIES; i++)
        if (function->bindings[i].target == target &&
            function->bindings[i].library == library_base(target))
            return (void *)function->wrappers[i];
    for (size_t i = 0; i < COPIES; i++)
        if (claim(&function->bindings[i], target) || function->bindings[i].target == target)
            return (void *)function->wrappers[i];
    event_report_problem(CHANNEL_VIDEO, WIRE_TOO_MANY_COPIES, function->name);
    return target;
}
