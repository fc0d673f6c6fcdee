/* Lets each new thread introduce itself before it runs the program's code. */
#include "probe/os/calls.h"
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

/* NULL if the thread is to start as the program asked. */
static struct start *prepare_start(thread_function *function, void *argument,
                                   const pthread_attr_t *attributes)
{
    writer_start_process(); /* a library's constructor may run before ours */
    struct start *start = settings.options & WIRE_FOLLOW_THREADS ? take_start(function) : NULL;
    if (start) {
        start->argument = argument;
        start->stack_size = stack_size_of(attributes);
    }
    return start;
}

static word finish_start(struct start *start, word failure)
{
    if (start && (int)failure)
        start->function = NULL;
    return failure;
}

OS_HOOK(pthread_create, word thread, const pthread_attr_t *attributes, thread_function *function,
        void *argument)
{
    static os_function *next;
    struct start *start = prepare_start(function, argument, attributes);
    return finish_start(start, os_next("pthread_create", &next)(
                                   thread, (word)attributes, (word)(start ? run_thread : function),
                                   (word)(start ? start : argument), 0, 0));
}

/* Its function gives an int, which passes through run_thread in the same register. */
OS_HOOK(thrd_create, word thread, thread_function *function, void *argument)
{
    static os_function *next;
    struct start *start = prepare_start(function, argument, NULL);
    return finish_start(start,
                        os_next("thrd_create", &next)(thread, (word)(start ? run_thread : function),
                                                      (word)(start ? start : argument), 0, 0, 0));
}
