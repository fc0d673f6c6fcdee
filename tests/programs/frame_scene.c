/* frame_scene REPORT [PRESENT_MODE]: writes a graphics program's report from lines on standard
 * input. Times are microseconds.
 *
 *   frame TID START LENGTH NAME
 *   api|os|thread_state TID START LENGTH NAME
 *   draw|kernel|memcpy QUEUE START LENGTH NAME     launched by the last api line
 *   barrier 0 0 0 -                                the next work waits for the last */
#include <fcntl.h>
#include <stdio.h>

#include "model/device.h"

enum { PID = 10, THREADS = 4, QUEUES = 2 };

struct scene {
    struct model *model;
    uint32_t frames, thread_rows[THREADS][KIND_COUNT], threads[THREADS];
    struct stream *queues[QUEUES];
    struct event_ref call, work;
    bool has_barrier;
};

static void add_work(struct scene *scene, struct stream *queue, const char *name,
                     struct event event)
{
    struct work_type type = {event.kind, name, MEMORY_DEVICE, MEMORY_DEVICE};
    struct event_ref work = stream_add_work(queue, &type, event);
    model_link(scene->model, LINK_LAUNCH, scene->call.id, scene->call.ts, work.id, work.ts);
    if (scene->has_barrier)
        model_link(scene->model, LINK_EVENT_WAIT, scene->work.id, scene->work.end, work.id,
                   work.ts);
    scene->work = work;
    scene->has_barrier = false;
}

static void add_on_host(struct scene *scene, long tid, const char *name, struct event event)
{
    struct model *model = scene->model;
    struct arg presenter = model_int_arg(model, "tid", tid);
    uint32_t *row = &scene->thread_rows[tid - PID][event.kind];
    if (!*row && event.kind != KIND_FRAME)
        *row = model_add_named_track(model, scene->threads[tid - PID], event_kind_name(event.kind),
                                     event_kind_name(event.kind), 0);
    event.track = event.kind == KIND_FRAME ? scene->frames : *row;
    event.label = model_label(model, (struct label){name, "vulkan"});
    event.args = &presenter;
    event.arg_count = event.kind == KIND_FRAME;
    struct event_ref span = model_span(model, &event);
    scene->call = event.kind == KIND_API ? span : scene->call;
}

static void add_line(struct scene *scene, char *line)
{
    const char *kind = strsep(&line, " ");
    long place = strtol(line, &line, 10);
    struct event event = {0};
    event.ts = 1000 * strtoll(line, &line, 10);
    event.dur = 1000 * strtoll(line, &line, 10);
    const char *name = strsep(&line, "\n") + 1;
    while (event.kind < KIND_COUNT && strcmp(event_kind_name(event.kind), kind) != 0)
        event.kind++;
    if (event.kind == KIND_COUNT)
        scene->has_barrier = true;
    else if (place < QUEUES)
        add_work(scene, scene->queues[place], name, event);
    else
        add_on_host(scene, place, name, event);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    struct scene scene = {model_create(open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0666))};
    uint32_t process = model_add_process(scene.model, PID, "game");
    scene.frames = model_add_named_track(scene.model, process, "frames", "Frames", 0);
    struct context *context =
        context_create(device_create(scene.model, process, "vulkan", 0, "Card"), 0);
    for (int i = 0; i < THREADS; i++)
        scene.threads[i] = model_add_thread(scene.model, process, PID + i, "game");
    for (int i = 0; i < QUEUES; i++)
        scene.queues[i] = stream_create(context, i, true);
    if (argc > 2)
        model_set_meta(scene.model, "present_mode", "%s", argv[2]);
    char line[256];
    while (fgets(line, sizeof line, stdin))
        add_line(&scene, line);
    return model_finish(scene.model, argv[1]);
}
