#include "record/python/sampler.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "record/mailbox.h"
#include "record/python/interpreter.h"

#define MOST_NEWS (64 * MIB)

struct python_sampler {
    pthread_t thread;
    int socket, alarm;
    size_t depth;
    struct map interpreters; /* by discovery */
    struct sampling_round round;
    bool rests; /* what `is_paused` last was */

    pthread_mutex_t lock; /* of all that follows */
    struct map added;
    VEC(uint32_t) forgotten;
    struct buffer news;
    uint32_t discoveries;
    bool is_over, is_paused;
};

static int64_t now_in(const struct sampling_round *round)
{
    return clock_ns(CLOCK_MONOTONIC_RAW) - round->origin;
}

static enum python_finding look(struct python_sampler *sampler, pid_t pid, const char *hint,
                                enum probe_presence probe)
{
    struct news news = {
        .type = NEWS_DISCOVERY, now_in(&sampler->round), .size = sizeof(struct discovery)};
    struct discovery found = {{pid}, .probe = probe};
    found.finding = python_locate(pid, hint, &found.home);
    if (found.finding == PYTHON_ABSENT)
        return PYTHON_ABSENT;
    pthread_mutex_lock(&sampler->lock);
    news.discovery = sampler->discoveries++;
    buffer_add(&sampler->news, &news, sizeof news);
    buffer_add(&sampler->news, &found, sizeof found);
    if (found.finding == PYTHON_FOUND && sampler->round.period)
        map_put(&sampler->added, news.discovery,
                interpreter_create(&found.home, news.discovery, sampler->depth));
    pthread_mutex_unlock(&sampler->lock);
    return found.finding;
}

/* False once it is all over. */
static bool exchange(struct python_sampler *sampler, bool *has_room)
{
    pthread_mutex_lock(&sampler->lock);
    map_each (slot, &sampler->added)
        map_put(&sampler->interpreters, slot->key, slot->value);
    map_free(&sampler->added, NULL);
    vec_each (discovery, &sampler->forgotten)
        interpreter_free(map_remove(&sampler->interpreters, *discovery));
    buffer_add(&sampler->news, sampler->round.news.items, sampler->round.news.count);
    sampler->round.news.count = sampler->forgotten.count = 0;
    *has_room = sampler->news.count < MOST_NEWS;
    if (sampler->rests && !sampler->is_paused)
        sampler->round.resumed_at = now_in(&sampler->round);
    sampler->rests = sampler->is_paused;
    bool goes_on = !sampler->is_over;
    pthread_mutex_unlock(&sampler->lock);
    return goes_on;
}

static void await_letters(struct python_sampler *sampler, int64_t due)
{
    struct pollfd sources[] = {{sampler->socket, POLLIN}, {sampler->alarm, POLLIN}};
    int64_t left = due - now_in(&sampler->round);
    struct timespec patience = {MAX(left, 0) / NS_PER_S, MAX(left, 0) % NS_PER_S};
    ppoll(sources, COUNT_OF(sources),
          sampler->interpreters.count && !sampler->rests ? &patience : NULL, NULL);
    struct letter letter;
    eventfd_t rings;
    if (sources[0].revents && mailbox_receive(sampler->socket, &letter))
        look(sampler, letter.pid, letter.message.text,
             letter.message.detail ? PROBE_IN_PYTHON : PROBE_OUTSIDE_PYTHON);
    if (sources[1].revents)
        eventfd_read(sampler->alarm, &rings);
}

/* Gives when the next round is due. However much there is to read, it takes half a core at most.
 */
static int64_t sample_all(struct python_sampler *sampler, int64_t now)
{
    struct sampling_round *round = &sampler->round;
    int64_t cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    round->tick = now - now % round->period;
    map_each (slot, &sampler->interpreters)
        interpreter_sample(slot->value, round);
    int64_t rested = now + 2 * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
    return MAX(round->tick + round->period, rested);
}

static void *run(void *argument)
{
    struct python_sampler *sampler = argument;
    bool has_room;
    for (int64_t due = sampler->round.period; exchange(sampler, &has_room);) {
        await_letters(sampler, due);
        int64_t now = now_in(&sampler->round);
        if (now >= due && sampler->interpreters.count && !sampler->rests)
            due = has_room ? sample_all(sampler, now) : now + sampler->round.period;
    }
    return NULL;
}

struct python_sampler *python_sampler_start(const struct python_capture *options, int64_t origin,
                                            int socket)
{
    struct python_sampler *sampler = NEW(struct python_sampler);
    sampler->socket = socket;
    sampler->alarm = eventfd(0, EFD_CLOEXEC);
    sampler->depth = options->depth;
    sampler->round.origin = origin;
    sampler->round.period = options->period;
    pthread_mutex_init(&sampler->lock, NULL);
    if (sampler->alarm >= 0 && pthread_create(&sampler->thread, NULL, run, sampler) == 0)
        return sampler;
    if (sampler->alarm >= 0)
        close(sampler->alarm);
    free(sampler);
    return NULL;
}

enum python_finding python_sampler_look(struct python_sampler *sampler, pid_t pid)
{
    enum python_finding finding = look(sampler, pid, "", PROBE_ABSENT);
    eventfd_write(sampler->alarm, 1);
    return finding;
}

void python_sampler_forget(struct python_sampler *sampler, uint32_t discovery)
{
    pthread_mutex_lock(&sampler->lock);
    *vec_push(&sampler->forgotten) = discovery;
    pthread_mutex_unlock(&sampler->lock);
}

void python_sampler_set_paused(struct python_sampler *sampler, bool is_paused)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->is_paused = is_paused;
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->alarm, 1);
}

void python_sampler_take(struct python_sampler *sampler, struct buffer *news)
{
    pthread_mutex_lock(&sampler->lock);
    buffer_add(news, sampler->news.items, sampler->news.count);
    sampler->news.count = 0;
    pthread_mutex_unlock(&sampler->lock);
}

void python_sampler_stop(struct python_sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->is_over = true;
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->alarm, 1);
    pthread_join(sampler->thread, NULL);
    close(sampler->alarm);
    map_each (slot, &sampler->interpreters)
        interpreter_free(slot->value);
    map_free(&sampler->interpreters, NULL);
    vec_free(&sampler->forgotten);
    vec_free(&sampler->news);
    vec_free(&sampler->round.news);
    vec_free(&sampler->round.remote.used);
    free(sampler);
}
