#include "record/python/samples.h"

#include "model/flame_chart.h"
#include "record/python/news.h"
#include "record/recording.h"

/* A native sample is stored sooner than this after it was taken. */
#define KEPT_FOR (500 * NS_PER_MS)

static void forget_stays(struct task_samples *samples, int64_t before)
{
    struct python_stay *stays = samples->recent.items;
    size_t old = 0;
    while (old < samples->recent.count && stays[old].last_ts < before)
        free(stays[old++].stack);
    samples->recent.count -= old;
    if (old)
        memmove(stays, stays + old, samples->recent.count * sizeof *stays);
    if (!samples->recent.count)
        vec_free(&samples->recent);
}

static void take_stack(struct task *task, const struct news *news, struct view packed)
{
    struct recording *recording = task->image->recording;
    struct task_samples *samples = &task->python;
    struct python_stack *stack =
        packed.size
            ? python_stack_unpack(&recording->stacks.python, packed, news->type == NEWS_CUT_STACK)
            : NULL;
    samples->is_newcomer = !samples->stack;
    samples->stack = stack ? stacks_add_python(recording, stack) : 0;
    if (!stack)
        return;
    forget_stays(samples, news->ts - KEPT_FOR);
    *vec_push(&samples->recent) = (struct python_stay){news->ts, news->ts, stack};
    if (!samples->is_listed)
        *vec_push(&task->image->python.tasks) = task;
    samples->is_listed = true;
}

static void add_sample(struct task *task, const struct news *tick)
{
    struct recording *recording = task->image->recording;
    struct task_samples *samples = &task->python;
    struct python_stay *stay = &vec_last(&samples->recent);
    if (!recording->python.label)
        recording->python.label = model_label(recording->model, (struct label){"ns", "python"});
    if (!samples->track)
        samples->track = flame_chart_add_rows(recording->model, task_track(task), "Python");
    stay->last_ts = MAX(stay->last_ts, samples->read_at ? samples->read_at : tick->ts);
    int64_t periods = samples->is_newcomer ? 1 : tick->periods;
    model_sample(recording->model,
                 &(struct event){samples->track, recording->python.label, samples->stack,
                                 .ts = stay->last_ts},
                 (double)(periods * recording->options->python.period));
}

static void take_tick(struct image *image, const struct news *tick)
{
    size_t kept = 0;
    vec_each (task, &image->python.tasks) {
        struct task_samples *samples = &(*task)->python;
        if (samples->stack && samples->read_at >= 0)
            add_sample(*task, tick);
        if (!samples->stack)
            forget_stays(samples, tick->ts - KEPT_FOR);
        samples->read_at = 0;
        samples->is_newcomer = false;
        samples->is_listed = samples->recent.count;
        if (samples->is_listed)
            image->python.tasks.items[kept++] = *task;
    }
    image->python.tasks.count = kept;
    image->recording->python.ticks++;
    image->recording->python.periods += tick->periods;
}

void python_samples_take(struct image *image, const struct news *news, struct view packed)
{
    if (news->type == NEWS_TICK) {
        take_tick(image, news);
        return;
    }
    if (news->type == NEWS_NO_STACK)
        model_diagnose(image->recording->model,
                       DIAGNOSTIC(NOTE, "python", "python_reads_dropped", .count = 1,
                                  .track = image_track(image)),
                       "Python stacks failed their checks, mostly by changing as they were read, "
                       "and gave no sample");
    struct task *task = news->tid ? image_task(image, news->tid) : NULL;
    if (task)
        task->python.read_at = news->type == NEWS_NO_STACK ? -1 : news->ts;
    if (task && news->type <= NEWS_CUT_STACK)
        take_stack(task, news, packed);
}

void python_samples_free(struct image *image)
{
    vec_each (task, &image->python.tasks)
        forget_stays(&(*task)->python, INT64_MAX);
    vec_free(&image->python.tasks);
}

const struct python_stack *python_stack_near(const struct task *task, int64_t ts)
{
    const struct python_stack *nearest = NULL;
    int64_t least = 2 * task->image->recording->options->python.period;
    for (size_t i = task->python.recent.count; i--;) {
        const struct python_stay *stay = &task->python.recent.items[i];
        int64_t distance = MAX(stay->first_ts - ts, ts - stay->last_ts);
        if (distance <= least) {
            least = distance;
            nearest = stay->stack;
        }
        if (stay->first_ts <= ts)
            break;
    }
    return nearest;
}

const struct python_stack *python_stack_of_waiting(const struct task *task, int64_t since)
{
    const struct task_samples *samples = &task->python;
    return samples->stack && vec_last(&samples->recent).last_ts > since
               ? vec_last(&samples->recent).stack
               : NULL;
}
