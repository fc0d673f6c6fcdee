/* Lets each new thread introduce itself before it runs the program's code. */
#include "probe/sampler.h"
#include "probe/stack.h"

enum { STARTS_UNDER_WAY = 1024 };

typedef void *thread_function(void *);

/* Not from malloc, since a thread's first free would give it an arena of its own. */
static struct start {
    thread_function *_Atomic function; /* NULL in a free one */
    void *argument;
    size_t stack_size;
} starts[STARTS_UNDER_WAY];

static struct start *take_start(thread_function *function)
{
    for (struct start *start = starts; start < starts + STARTS_UNDER_WAY; start++) {
        thread_function *none = NULL;
        if (!start->function && atomic_compare_exchange_strong(&start->function, &none, function))
            return start;
    }
    return NULL;
}

static NOINLINE void introduce_thread(size_t stack_size)
{
    stack_note_size(stack_size);
    struct writer *writer = writer_enter();
    if (!writer)
        return;
    writer_leave(writer);
    sampler_start_thread();
    sampler_admit_signal();
}

/* It ends in a tail call, and so leaves no frame of ours. */
static void *run_thread(void *given)
{
    struct start *start = given;
    thread_function *function = start->function;
    void *argument = start->argument;
    size_t stack_size = start->stack_size;
    start->function = NULL;
    introduce_thread(stack_size);
    return function(argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            thread_function *function, void *argument)
{
    static __typeof__(pthread_create) *next;
    if (!next)
        next = (__typeof__(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create");
    writer_start_process(); /* a library's constructor may run before ours */
    struct start *start = settings.options & WIRE_FOLLOW_THREADS ? take_start(function) : NULL;
    if (!start)
        return next(thread, attributes, function, argument);
    start->argument = argument;
    start->stack_size = stack_size_of(attributes);
    int failure = next(thread, attributes, run_thread, start);
    if (failure)
        start->function = NULL;
    return failure;
}
