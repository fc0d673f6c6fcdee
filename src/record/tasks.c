#include "record/tasks.h"

#include <inttypes.h>

#include "record/recording.h"

struct image *image_begin(struct recording *recording, int64_t pid, const char *name, int64_t ts)
{
    struct images *images = &recording->images;
    struct image *image = map_get(&images->live, (uint64_t)pid);
    if (image)
        image_end(image, ts, 0);
    image = NEW(struct image);
    *image = (struct image){recording, pid, xstrdup(name), .began_at = ts, .rank = WIRE_NO_RANK};
    image->space = (struct address_space){&recording->stacks.modules, (pid_t)pid,
                                          stacks_wall_time(recording, ts)};
    *vec_push(&images->all) = image;
    map_put(&images->live, (uint64_t)pid, image);
    map_put(&images->latest, (uint64_t)pid, image);
    return image;
}

void image_end(struct image *image, int64_t ts, unsigned flags)
{
    if (image->has_ended)
        return;
    vec_each (task, &image->tasks)
        schedule_end(*task, ts, flags);
    python_unwatch(image);
    image->has_ended = true;
    image->ended_at = ts;
    map_remove(&image->recording->images.live, (uint64_t)image->pid);
    if (!image->has_probe)
        address_space_free(&image->space);
}

void image_rename(struct image *image, const char *name)
{
    replace_string(&image->name, name);
    model_rename(image->recording->model, image->track, name);
}

uint32_t image_track(struct image *image)
{
    if (!image->track)
        image->track = model_add_process(image->recording->model, image->pid, image->name);
    return image->track;
}

struct image *image_claim(struct recording *recording, int64_t pid, const char *name, int64_t ts)
{
    struct image *image = map_get(&recording->images.live, (uint64_t)pid);
    if (!image || image->had_probe)
        image = image_begin(recording, pid, name, ts);
    image->has_probe = image->had_probe = true;
    image->is_bare_fork = image->is_left_out = false;
    image_rename(image, name);
    image_track(image);
    /* It may be gone by the time that its first stack is read. */
    if (!image->is_watched && stacks_come_from_probes(recording))
        address_space_read(&image->space, false);
    return image;
}

void image_release(struct image *image, int64_t ts, bool still_running)
{
    image->has_probe = false;
    if (image->has_ended)
        address_space_free(&image->space);
    else if (!image->is_watched)
        image_end(image, ts, still_running ? ROW_CLIPPED : 0);
}

void image_leave_out(struct recording *recording, int64_t pid, int64_t ts)
{
    struct image *image = map_get(&recording->images.live, (uint64_t)pid);
    if (!image || image->has_probe)
        return;
    image->is_left_out = true;
    vec_each (task, &image->tasks)
        schedule_end(*task, ts, ROW_CLIPPED);
}

void images_finish(struct recording *recording, int64_t end)
{
    struct images *images = &recording->images;
    vec_each (each, &images->all) {
        struct image *image = *each;
        image_end(image, end, ROW_CLIPPED);
        vec_each (task, &image->tasks) {
            free((*task)->name);
            vec_free(&(*task)->schedule.calls);
            free(*task);
        }
        vec_free(&image->tasks);
        map_free(&image->tasks_by_tid, NULL);
        free(image->name);
        free(image);
    }
    vec_free(&images->all);
    map_free(&images->live, NULL);
    map_free(&images->latest, NULL);
}

static struct task *image_add_task(struct image *image, int64_t tid)
{
    struct task *task = NEW(struct task);
    *task = (struct task){image, tid, xformat("Thread %" PRId64, tid)};
    task->schedule.in_call_since = INT64_MAX;
    *vec_push(&image->tasks) = task;
    map_put(&image->tasks_by_tid, (uint64_t)tid, task);
    return task;
}

struct task *image_task(struct image *image, int64_t tid)
{
    struct task *task = map_get(&image->tasks_by_tid, (uint64_t)tid);
    return task ? task : image_add_task(image, tid);
}

void task_set_name(struct task *task, const char *name, bool by_user)
{
    if (!*name || (task->named_by_user && !by_user))
        return;
    task->has_name = true;
    task->named_by_user = by_user;
    replace_string(&task->name, name);
    task->schedule.label = 0;
    model_rename(task->image->recording->model, task->track, name);
}

uint32_t task_track(struct task *task)
{
    if (!task->track)
        task->track = model_add_thread(task->image->recording->model, image_track(task->image),
                                       task->tid, task->name);
    return task->track;
}

uint32_t task_row(struct task *task, uint32_t *row, const char *kind, const char *name)
{
    if (!*row)
        *row =
            model_add_named_track(task->image->recording->model, task_track(task), kind, name, 0);
    return *row;
}
