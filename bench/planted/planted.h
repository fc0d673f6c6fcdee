/* Programs with one bottleneck, called "planted", and a "decoy" that takes more time in all but
 * holds nothing up: PROGRAM CASE STEPS FACTOR. The factor scales the bottleneck's work. */
#pragma once

#include <pthread.h>
#include <time.h>
#include <tutti.h>
#include <unistd.h>

#include "../../tests/programs/cases.h"

static int steps;
static double factor;

static inline void read_arguments(char **arguments)
{
    MUST(arguments[0] && arguments[1]);
    steps = (int)strtol(arguments[0], NULL, 10);
    factor = strtod(arguments[1], NULL);
}

static inline double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline void compute(double ms)
{
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        for (volatile int i = 0; i < 2000; i++)
            ;
}

static inline void planted(double ms)
{
    tutti_range_push("planted");
    compute(ms * factor);
    tutti_range_pop();
}

/* It sleeps, so that two cores are enough. */
static inline void decoy(double ms)
{
    tutti_range_push("decoy");
    usleep((useconds_t)(ms * 1000));
    tutti_range_pop();
}

static inline pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static inline void join(pthread_t thread)
{
    MUST(pthread_join(thread, NULL) == 0);
}

static inline void *decoy_once(void *ms)
{
    decoy(*(const double *)ms);
    return NULL;
}

static inline void *decoy_each_step(void *ms)
{
    for (int step = 0; step < steps; step++)
        decoy_once(ms);
    return NULL;
}
