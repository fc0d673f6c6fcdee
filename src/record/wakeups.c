#include "record/wakeups.h"

#include "base/hash.h"
#include "record/os_calls.h"

enum { MOST_OBJECTS = 1 << 18 };

void wakeups_add(struct wakeups *wakeups, struct wakeup_event event)
{
    *vec_push(&wakeups->pending) = event;
}

static uint64_t key_of(const struct wakeup_event *event)
{
    uint64_t scope = event->type == WAKEUP_ADDRESS ? (uintptr_t)event->task->image : event->type;
    return hash_mix(hash_mix(0, scope), event->object);
}

static void remember(struct wakeups *wakeups, const struct wakeup_event *event)
{
    struct release *release = map_get(&wakeups->releases, key_of(event));
    if (!release && wakeups->releases.count == MOST_OBJECTS)
        map_free(&wakeups->releases, free);
    if (!release)
        map_put(&wakeups->releases, key_of(event), release = NEW(struct release));
    *release = (struct release){event->task, event->name, event->ts, event->cause};
    if (event->is_named)
        wakeups->last_named = *release;
}

static void link_to(struct model *model, struct release *cause, const struct wakeup_event *event)
{
    if (cause->task == event->task || (cause->ts < event->wait.ts && !event->is_join))
        return;
    if (!cause->id) {
        struct event instant = {os_row_of(cause->task),
                                model_label(model, (struct label){cause->name, "osrt"}),
                                .kind = KIND_OS, .ts = cause->ts};
        cause->id = model_instant(model, &instant).id;
    }
    model_link(model, LINK_WAKEUP, cause->id, cause->ts, event->wait.id, event->wait.end);
}

static void link_wait(struct recording *recording, const struct wakeup_event *event)
{
    if (event->type != WAKEUP_PROCESS) {
        struct release *cause = map_get(&recording->wakeups.releases, key_of(event));
        /* Each process may have a named semaphore at another address. */
        if (event->is_named && (!cause || cause->ts < event->wait.ts))
            cause = &recording->wakeups.last_named;
        if (cause && cause->task)
            link_to(recording->model, cause, event);
        return;
    }
    /* Without perf a process is seen to have ended only a little later. */
    struct image *child = map_get(&recording->images.latest, event->object);
    if (child && child->has_ended)
        link_to(recording->model,
                &(struct release){image_task(child, child->pid), "exit",
                                  MIN(child->ended_at, event->ts)},
                event);
}

static int compare_events(const void *left, const void *right)
{
    const struct wakeup_event *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->wait.id, b->wait.id);
}

void wakeups_link(struct recording *recording, int64_t horizon)
{
    struct wakeups *wakeups = &recording->wakeups;
    /* Each sort takes in those that wait too, so it must be worth it. */
    if (horizon < wakeups->next_linking)
        return;
    wakeups->next_linking = wrapping_add(horizon, WAKEUP_LATENESS);
    vec_sort(&wakeups->pending, compare_events);
    size_t kept = 0;
    vec_each (event, &wakeups->pending) {
        if (event->ts > horizon)
            wakeups->pending.items[kept++] = *event;
        else if (event->wait.id)
            link_wait(recording, event);
        else
            remember(wakeups, event);
    }
    wakeups->pending.count = kept;
}

void wakeups_free(struct wakeups *wakeups)
{
    vec_free(&wakeups->pending);
    map_free(&wakeups->releases, free);
}
