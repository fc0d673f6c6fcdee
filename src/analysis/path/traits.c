#include "analysis/path/traits.h"

#include <regex.h>

#include "model/python.h"

#define KERNEL KIND_BIT(KIND_KERNEL)
#define CALL KIND_BIT(KIND_API)
#define OS KIND_BIT(KIND_OS)
#define CODE (KIND_BIT(KIND_RANGE) | KIND_BIT(KIND_PYTHON))
#define START "(^|[^a-z])"
#define END "([^a-z]|$)"

struct rule {
    uint64_t kinds;
    unsigned traits;
    const char *pattern;
    regex_t *compiled;
};

static struct rule rules[] = {
    {KERNEL, IS_COMMUNICATION,
     "nccl|rccl|hccl|hcom_|pccl|nvshmem|cross_device_reduce|all_?reduce|all_?gather|"
     "reduce_?scatter|all_?to_?all|deep_ep::|quickreduce"},
    {KERNEL, IS_COPY, "^__amd_rocclr_copyBuffer|^MEMORY_COPY_"},
    {KERNEL, IS_TUNED,
     "gemm|gemv|cutlass|cudnn|cublas|nvjet|xmma|flash|fmha|Cijk_|winograd|grad_|^bmm_|triton"},

    {CALL, IS_SYNC, "Synchronize|^clFinish|^clWaitForEvents|WaitIdle|WaitForFences|WaitSemaphores"},
    {CALL, IS_WIDE_SYNC, "(Device|Ctx|Thread)(Synchronize|WaitIdle)|SynchronizeDevice"},
    {CALL, IS_COPY_CALL, "Memcpy|^clEnqueue(Read|Write|Copy|Map|Unmap|SVMMap)"},
    {CALL, IS_ASYNCHRONOUS, "Async|Enqueue"},
    {CALL, IS_ALLOCATION,
     "Malloc|Alloc|Free|HostRegister|HostUnregister|^clCreate(Buffer|Image)|^clReleaseMemObject"},
    {CALL, IS_COMPILATION,
     "^vkCreate(.*Pipelines|ShaderModule|Shaders)|^cl(Build|Compile|Link)Program|ModuleLoad"},
    {CALL, IS_PRESENTATION,
     "QueuePresent|AcquireNextImage|WaitForPresent|(Create|Destroy)Swapchain"},

    {OS, IS_LOCK | IS_WAIT_FOR_THREAD, "mutex|rwlock|spin_lock|^flock"},
    {OS, IS_SEMAPHORE | IS_WAIT_FOR_THREAD, "^sem_"},
    {OS, IS_BARRIER | IS_WAIT_FOR_THREAD, "barrier"},
    {OS, IS_WAIT_FOR_THREAD, "cond_.*wait|join|^wait|^futex"},
    {OS, IS_SLEEP, "sleep"},
    {OS, IS_SLEEP | IS_RECEIVING, "^pause|^sig"},
    {OS, IS_IO | IS_RECEIVING, "^p?read|^f(read|get)|^recv|poll|select|^accept"},
    {OS, IS_IO | IS_SENDING, "^p?write|^f(write|put|flush|close)|^send"},
    {OS, IS_IO, "open|sync|^connect|^getaddrinfo"},
    {KIND_BIT(KIND_OTHER), IS_GIL, "^(" GIL_WAITING "|" GIL_HANDING_OVER ")$"},

    {KIND_BIT(KIND_RANGE), IS_STEP,
     "^(profiler|train(ing)?|time)?[_ ]?(step|iter(ation)?|frame|batch)" END
     "|^execute_([0-9]+_)?(context|model)"},
    {KIND_BIT(KIND_RANGE), IS_STEP | IS_PHASE, "^(step.)?(prefill|decode)" END},
    {CODE, IS_LOADER | IS_INPUT,
     "^(enumerate.)?DataLoader|dataloader.py.*__next__|IteratorGetNext"},
    {KIND_BIT(KIND_RANGE), IS_INPUT,
     START "(load|fetch|read|input|(next|get).?batch|data.?load(ing|er)?)" END},
    {CODE, IS_NO_STEP, "::|^epoch|Backward[0-9]"},
    {CODE, IS_BACKWARD, "backward"},
    {KIND_BIT(KIND_RANGE), IS_OPTIMIZER, "^Optimizer[.]step"},
    {CODE, IS_COMMUNICATION,
     "^(nccl|gloo|c10d):|^MPI_|^(all_reduce|all_gather|all_to_all|reduce_scatter)"},
};

static VEC(struct rule) users_rules;

static int compile(struct rule *rule)
{
    rule->compiled = NEW(regex_t);
    return regcomp(rule->compiled, rule->pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB);
}

static bool matches(struct rule *rule, const char *name, enum event_kind kind)
{
    if (!(rule->kinds & KIND_BIT(kind)))
        return false;
    if (!rule->compiled && compile(rule) != 0)
        abort();
    return regexec(rule->compiled, name, 0, NULL, 0) == 0;
}

bool traits_add_kernel_class(const char *pattern, enum trait class, struct error *error)
{
    struct rule rule = {KERNEL, class, pattern};
    char cause[128];
    int result = compile(&rule);
    if (!result) {
        *vec_push(&users_rules) = rule;
        return true;
    }
    regerror(result, rule.compiled, cause, sizeof cause);
    free(rule.compiled);
    return fail(error, "'%s' is no regular expression: %s", pattern, cause);
}

static unsigned traits_of_kind(enum event_kind kind, bool is_work)
{
    switch (kind) {
    case KIND_COLLECTIVE:
    case KIND_MESSAGE:
        return IS_COMMUNICATION;
    case KIND_MEMCPY:
        return is_work ? IS_COPY : 0;
    case KIND_FRAME:
        return IS_STEP;
    default:
        return is_work && kind != KIND_OTHER ? IS_COMPUTE : 0;
    }
}

unsigned traits_of(const char *name, enum event_kind kind, bool is_work)
{
    unsigned traits = 0;
    for (struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (matches(rule, name, kind))
            traits |= rule->traits;
    vec_each (rule, &users_rules)
        if (matches(rule, name, kind))
            traits = (traits & ~WORK_TRAITS) | rule->traits;
    return traits & WORK_TRAITS ? traits : traits | traits_of_kind(kind, is_work);
}
