/* Annotations for Tutti, from C or C++. There is nothing to link (before glibc 2.34, add -ldl).
 * Outside `tutti profile` each call costs a load and a branch; with -DTUTTI_DISABLE, nothing.
 * Names are copied, and every call is safe in any thread.
 *
 *     tutti_range_push("load batch");
 *     load_batch();
 *     tutti_range_pop();
 */
#ifndef TUTTI_H
#define TUTTI_H

#include <dlfcn.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions add tables under new names, and keep this one. */
struct tutti_annotations_v1 {
    int (*range_push)(const char *name);
    int (*range_pop)(void);
    uint64_t (*range_start)(const char *name);
    void (*range_end)(uint64_t range);
    void (*mark)(const char *name);
    void (*counter)(const char *name, double value);
    void (*name_thread)(const char *name);
};

struct tutti_capture_v1 {
    void (*start)(void);
    void (*stop)(void);
};

/* The table that the probe's function of that name gives, or null. `known` remembers it. */
static __inline__ const void *tutti_table(const char *getter, const void **known)
{
#ifdef TUTTI_DISABLE
    (void)getter;
    (void)known;
    return 0;
#else
    static const char absent = 0;
    const void *table = __atomic_load_n(known, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!table, 0)) {
        union {
            void *address;
            const void *(*call)(void);
        } get;
        /* A null handle is RTLD_DEFAULT, which <dlfcn.h> may hide. */
        get.address = dlsym((void *)0, getter);
        if (!get.address)
            dlerror(); /* or the program would find our failure there */
        if (!get.address || !(table = get.call()))
            table = &absent;
        __atomic_store_n(known, table, __ATOMIC_RELEASE);
    }
    return table == &absent ? 0 : table;
#endif
}

static __inline__ const struct tutti_annotations_v1 *tutti_annotations(void)
{
    static const void *known;
    return (const struct tutti_annotations_v1 *)tutti_table("tutti_get_annotations_v1", &known);
}

static __inline__ const struct tutti_capture_v1 *tutti_capture(void)
{
    static const void *known;
    return (const struct tutti_capture_v1 *)tutti_table("tutti_get_capture_v1", &known);
}

/* So that a first call from a signal handler does not have to look. */
__attribute__((constructor)) static void tutti_find_annotations(void)
{
    tutti_annotations();
    tutti_capture();
}

/* Opens a range on this thread. Ranges nest, also with those of NVTX's default domain. */
static __inline__ void tutti_range_push(const char *name)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    if (tutti)
        tutti->range_push(name);
}

/* Ends this thread's innermost range. */
static __inline__ void tutti_range_pop(void)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    if (tutti)
        tutti->range_pop();
}

/* Opens a range that may overlap others, and that any thread may end. */
static __inline__ uint64_t tutti_range_start(const char *name)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    return tutti ? tutti->range_start(name) : 0;
}

static __inline__ void tutti_range_end(uint64_t range)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    if (tutti)
        tutti->range_end(range);
}

/* Marks a moment on this thread. */
static __inline__ void tutti_mark(const char *name)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    if (tutti)
        tutti->mark(name);
}

/* Sets the process's counter of that name. */
static __inline__ void tutti_counter(const char *name, double value)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    if (tutti)
        tutti->counter(name, value);
}

static __inline__ void tutti_name_thread(const char *name)
{
    const struct tutti_annotations_v1 *tutti = tutti_annotations();
    if (tutti)
        tutti->name_thread(name);
}

/* With `tutti profile --capture-range tutti`, only the time between these two is recorded. */
static __inline__ void tutti_capture_start(void)
{
    const struct tutti_capture_v1 *tutti = tutti_capture();
    if (tutti)
        tutti->start();
}

static __inline__ void tutti_capture_stop(void)
{
    const struct tutti_capture_v1 *tutti = tutti_capture();
    if (tutti)
        tutti->stop();
}

#ifdef __cplusplus
}
#endif

/* In a CUDA kernel that is built with -DTUTTI_TRACE_ON, these limit the pipeline chart of `tutti
 * sim` to what each warp runs between them. On a real GPU they only raise a performance event. */
#if defined(__CUDACC__) && !defined(TRACE_START)
#ifdef TUTTI_TRACE_ON
#define TRACE_START(...) asm volatile("pmevent 14;" ::: "memory")
#define TRACE_STOP(...) asm volatile("pmevent 15;" ::: "memory")
#else
#define TRACE_START(...) ((void)0)
#define TRACE_STOP(...) ((void)0)
#endif
#endif

#endif
