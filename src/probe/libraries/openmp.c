/* OpenMP, through the callbacks of OMPT. The numbers are those of the OpenMP specification. */
#include "probe/libraries/target.h"

enum {
    PARALLEL_BEGIN = 3,
    PARALLEL_END,
    TASK_CREATE,
    TASK_SCHEDULE,
    IMPLICIT_TASK,
    SYNC_REGION_WAIT = 16,
    WORK = 20,
    MUTEX_ACQUIRE = 26,
    MUTEX_ACQUIRED
};
enum { SCOPE_BEGIN = 1, SCOPE_END };
enum { TASK_IS_INITIAL = 1, TASK_IS_EXPLICIT = 4 };
enum { WORK_SINGLE_EXECUTOR = 3, WORK_SINGLE_OTHER };
enum { DEEPEST = 64, REMEMBERED_REGIONS = 1024 };

enum construct { REGION, MEMBER, SHARE, SINGLE, WAIT, TASK };

struct region {
    _Atomic uint64_t number, ended;
    const void *_Atomic code;
};

static struct region regions[REMEMBERED_REGIONS];
static _Atomic uint64_t last_region;

/* Runtimes leave out some ends, as that of a `single` which GCC compiled. */
static GUEST_THREAD_LOCAL struct {
    unsigned depth;
    uint8_t constructs[DEEPEST];
    uint64_t keys[DEEPEST]; /* a member's region, or a task's data */
    uint64_t wanting_since;
} nesting;

static void begin_at(uint64_t ticks, const char *name, const void *code)
{
    struct probe_arg place = {WIRE_KEY_address, WIRE_UINT, (word)code, NULL};
    event_begin_at(ticks, CHANNEL_OPENMP, text_of(name), &place, code != NULL);
}

static void begin(enum construct construct, uint64_t key, const char *name, const void *code)
{
    if (nesting.depth < DEEPEST) {
        nesting.constructs[nesting.depth] = (uint8_t)construct;
        nesting.keys[nesting.depth] = key;
        begin_at(0, name, code);
    }
    nesting.depth++;
}

/* Its place among the open ones, or -1. A key of 0 matches any. */
static int find(enum construct construct, uint64_t key)
{
    int at = (int)MIN(nesting.depth, DEEPEST) - 1;
    while (at >= 0 && (nesting.constructs[at] != construct || (key && nesting.keys[at] != key)))
        at--;
    return at;
}

/* A worker hears of its region's end only when the next one wakes it. */
static uint64_t end_of_region(void)
{
    int member = find(MEMBER, 0);
    const struct region *region =
        member < 0 ? NULL : &regions[nesting.keys[member] % REMEMBERED_REGIONS];
    return region && region->number == nesting.keys[member] ? region->ended : 0;
}

static void end(enum construct construct, uint64_t key)
{
    if (nesting.depth > DEEPEST) {
        nesting.depth--;
        return;
    }
    int at = find(construct, key);
    for (uint64_t ticks = end_of_region(); at >= 0 && nesting.depth > (unsigned)at; nesting.depth--)
        event_end_at(ticks, CHANNEL_OPENMP, NULL, 0, NULL);
}

static void end_single(void)
{
    if (nesting.depth && nesting.depth <= DEEPEST &&
        nesting.constructs[nesting.depth - 1] == SINGLE)
        end(SINGLE, 0);
}

static void on_parallel_begin(void *task, void *frame, uint64_t *parallel, unsigned wanted,
                              int flags, const void *code)
{
    (void)task, (void)frame, (void)wanted, (void)flags;
    struct region *region = &regions[(*parallel = ++last_region) % REMEMBERED_REGIONS];
    region->ended = 0;
    region->code = code;
    region->number = *parallel;
    begin(REGION, 0, "parallel", code);
}

static void on_parallel_end(const uint64_t *parallel)
{
    struct region *region = &regions[*parallel % REMEMBERED_REGIONS];
    if (region->number == *parallel)
        region->ended = probe_ticks();
    end(REGION, 0);
}

static const void *code_of_region(const uint64_t *parallel)
{
    return parallel ? regions[*parallel % REMEMBERED_REGIONS].code : NULL;
}

static void on_implicit_task(int scope, const uint64_t *parallel, void *task, unsigned size,
                             unsigned index, int flags)
{
    (void)task, (void)size, (void)index;
    if (flags & TASK_IS_INITIAL)
        return;
    if (scope == SCOPE_BEGIN)
        begin(MEMBER, parallel ? *parallel : 0, "implicit task", code_of_region(parallel));
    else
        end(MEMBER, 0);
}

static void on_work(int kind, int scope, void *parallel, void *task, uint64_t count,
                    const void *code)
{
    (void)parallel, (void)task, (void)count;
    static const char *const names[] = {"work",      "loop",       "sections", "single", NULL,
                                        "workshare", "distribute", "taskloop", "scope"};
    enum construct construct = kind == WORK_SINGLE_EXECUTOR ? SINGLE : SHARE;
    if (kind == WORK_SINGLE_OTHER)
        return;
    if (scope == SCOPE_BEGIN)
        begin(construct, 0, (size_t)kind < COUNT_OF(names) ? names[kind] : "loop", code);
    else
        end(construct, 0);
}

static void on_wait(int kind, int scope, const uint64_t *parallel, void *task, const void *code)
{
    (void)task;
    enum { TASKWAIT = 5, TASKGROUP, REDUCTION };
    const char *name = kind == TASKWAIT    ? "taskwait"
                       : kind == TASKGROUP ? "taskgroup wait"
                       : kind == REDUCTION ? "reduction wait"
                                           : "barrier wait";
    if (scope != SCOPE_BEGIN) {
        end(WAIT, 0);
        return;
    }
    if (kind != TASKWAIT && kind != TASKGROUP)
        end_single();
    begin(WAIT, 0, name, code ? code : code_of_region(parallel));
}

static void on_task_create(void *parent, void *frame, uint64_t *task, int flags, int depends,
                           const void *code)
{
    (void)parent, (void)frame, (void)depends;
    if (flags & TASK_IS_EXPLICIT)
        *task = (word)code << 1 | 1;
}

static void on_task_schedule(const uint64_t *prior, int status, const uint64_t *next)
{
    enum { YIELD = 2, SWITCH = 7 };
    bool goes_deeper =
        (status == YIELD || status == SWITCH) && next && (*next & 1) && find(TASK, (word)next) < 0;
    if (goes_deeper)
        begin(TASK, (word)next, "task", (const void *)(*next >> 1));
    else if (prior && next)
        end(TASK, (word)prior);
}

static void on_mutex_acquire(void)
{
    nesting.wanting_since = probe_ticks();
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *code)
{
    (void)lock;
    enum { CRITICAL = 5, ATOMIC, ORDERED };
    if (probe_ticks() - nesting.wanting_since < 2 * settings.numbers[WIRE_QUICKEST_WAKEUP])
        return;
    begin_at(nesting.wanting_since,
             kind == CRITICAL  ? "critical wait"
             : kind == ATOMIC  ? "atomic wait"
             : kind == ORDERED ? "ordered wait"
                               : "lock wait",
             code);
    event_end_plain(CHANNEL_OPENMP);
}

static int initialize(void *(*look_up)(const char *name))
{
    static void *const callbacks[] = {[PARALLEL_BEGIN] = on_parallel_begin,
                                      [PARALLEL_END] = on_parallel_end,
                                      [TASK_CREATE] = on_task_create,
                                      [TASK_SCHEDULE] = on_task_schedule,
                                      [IMPLICIT_TASK] = on_implicit_task,
                                      [SYNC_REGION_WAIT] = on_wait,
                                      [WORK] = on_work,
                                      [MUTEX_ACQUIRE] = on_mutex_acquire,
                                      [MUTEX_ACQUIRED] = on_mutex_acquired};
    int (*set_callback)(int, void *) = look_up("ompt_set_callback");
    for (size_t i = 0; set_callback && i < COUNT_OF(callbacks); i++)
        if (callbacks[i])
            set_callback((int)i, callbacks[i]);
    return set_callback != NULL;
}

static void finalize(void)
{
}

EXPORTED void *ompt_start_tool(unsigned version, const char *runtime);

void *ompt_start_tool(unsigned version, const char *runtime)
{
    static void *tool[3] = {initialize, finalize};
    if (session_traces(WIRE_SOURCE_OPENMP))
        return tool;
    void *(*next)(unsigned, const char *) = library_dlsym()(RTLD_NEXT, "ompt_start_tool");
    return next ? next(version, runtime) : NULL;
}

__attribute__((constructor)) static void notice_runtime_without_tools(void)
{
    KEEP_ERRNO;
    if (!session_traces(WIRE_SOURCE_OPENMP))
        return;
    if (library_dlsym()(RTLD_DEFAULT, "GOMP_parallel") &&
        !library_dlsym()(RTLD_DEFAULT, "__kmpc_fork_call"))
        event_report_problem(CHANNEL_OPENMP, WIRE_OPENMP_UNTRACED, NULL);
    dlerror();
}
