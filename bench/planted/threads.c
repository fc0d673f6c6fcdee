/* See planted.h. In most cases another path takes over before the bottleneck is halved. */
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "planted.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_items = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t room, filled;
static int items;
static atomic_bool is_done;

static void *plant_once(void *ms)
{
    planted(*(const double *)ms);
    return NULL;
}

CASE(join)
{
    read_arguments(arguments);
    for (int step = 0; step < steps; step++) {
        pthread_t threads[] = {start(plant_once, &(double){12}), start(decoy_once, &(double){8}),
                               start(decoy_once, &(double){8})};
        for (int i = 0; i < 3; i++)
            join(threads[i]);
        compute(2);
    }
}

static void *meet(void *is_decoy)
{
    for (int step = 0; step < steps; step++) {
        is_decoy ? decoy(8) : planted(12);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

CASE(barrier)
{
    read_arguments(arguments);
    MUST(pthread_barrier_init(&barrier, NULL, 3) == 0);
    pthread_t threads[] = {start(meet, NULL), start(meet, &barrier)};
    meet(&barrier);
    join(threads[0]);
    join(threads[1]);
}

static void *contend(void *unused)
{
    for (int step = 0; step < steps; step++) {
        pthread_mutex_lock(&mutex);
        planted(4);
        pthread_mutex_unlock(&mutex);
        decoy(5);
    }
    return unused;
}

CASE(lock)
{
    read_arguments(arguments);
    pthread_t threads[] = {start(contend, NULL), start(contend, NULL), start(contend, NULL)};
    for (int i = 0; i < 3; i++)
        join(threads[i]);
}

static void *consume(void *unused)
{
    for (int step = 0; step < steps; step++) {
        pthread_mutex_lock(&mutex);
        while (!items)
            pthread_cond_wait(&has_items, &mutex);
        items--;
        pthread_mutex_unlock(&mutex);
        decoy(8);
    }
    return unused;
}

CASE(slow_producer)
{
    read_arguments(arguments);
    pthread_t threads[] = {start(consume, NULL), start(consume, NULL)};
    for (int item = 0; item < 2 * steps; item++) {
        planted(6);
        pthread_mutex_lock(&mutex);
        items++;
        pthread_cond_signal(&has_items);
        pthread_mutex_unlock(&mutex);
    }
    join(threads[0]);
    join(threads[1]);
}

static void *produce(void *unused)
{
    for (int step = 0; step < steps; step++) {
        decoy(8);
        sem_wait(&room);
        sem_post(&filled);
    }
    return unused;
}

CASE(slow_consumer)
{
    read_arguments(arguments);
    MUST(sem_init(&room, 0, 1) == 0 && sem_init(&filled, 0, 0) == 0);
    pthread_t threads[] = {start(produce, NULL), start(produce, NULL)};
    for (int item = 0; item < 2 * steps; item++) {
        sem_wait(&filled);
        sem_post(&room);
        planted(6);
    }
    join(threads[0]);
    join(threads[1]);
}

static void *watch_flag(void *unused)
{
    while (!is_done)
        decoy(3);
    return unused;
}

/* With no range, only samples know it. */
__attribute__((noinline)) static void planted_function(void)
{
    for (double end = cpu_ms() + 12 * steps * factor; cpu_ms() < end;)
        for (volatile int i = 0; i < 20000; i++)
            ;
}

/* The decoys end last, but only because they were told to. */
CASE(flag)
{
    read_arguments(arguments);
    pthread_t threads[] = {start(watch_flag, NULL), start(watch_flag, NULL)};
    planted_function();
    is_done = true;
    join(threads[0]);
    join(threads[1]);
}

MAIN(LISTED(join), LISTED(barrier), LISTED(lock), LISTED(slow_producer), LISTED(slow_consumer),
     LISTED(flag))
