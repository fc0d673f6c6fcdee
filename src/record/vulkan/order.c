#include "record/vulkan/order.h"

enum { REMEMBERED_POINTS = 4096 };

/* Its signals, by value. */
struct timeline {
    VEC(struct timeline_point) points;
};

struct timeline_point {
    uint64_t value;
    struct ending *ending; /* may be NULL */
};

struct ending *ending_create(void)
{
    struct ending *ending = NEW(struct ending);
    ending->references = 1;
    ending->awaited_at = INT64_MAX;
    return ending;
}

struct ending *ending_retain(struct ending *ending)
{
    if (ending)
        ending->references++;
    return ending;
}

void ending_release(void *pointer)
{
    struct ending *ending = pointer;
    if (ending && !--ending->references) {
        vec_free(&ending->waiters);
        free(ending);
    }
}

void ending_link(struct model *model, struct ending *ending, struct waiter waiter)
{
    if (!ending->is_known)
        *vec_push(&ending->waiters) = waiter;
    else if (!waiter.is_doubtful || ending->last.end <= waiter.ts)
        model_link(model, waiter.kind, ending->last.id, MIN(ending->last.end, waiter.ts), waiter.id,
                   waiter.ts);
}

void ending_resolve(struct model *model, struct ending *ending, struct event_ref last)
{
    ending->is_known = true;
    ending->last = last;
    vec_each (waiter, &ending->waiters)
        ending_link(model, ending, *waiter);
    vec_free(&ending->waiters);
}

void ending_synchronize(struct model *model, struct ending *ending, struct event_ref call,
                        bool is_doubtful)
{
    if (!ending || ending->awaited_at <= call.ts)
        return;
    ending_link(model, ending, (struct waiter){LINK_SYNC, call.id, call.end, is_doubtful});
    if (!is_doubtful)
        ending->awaited_at = MIN(ending->awaited_at, call.end);
}

static void free_timeline(void *pointer)
{
    struct timeline *timeline = pointer;
    if (timeline) {
        vec_each (point, &timeline->points)
            ending_release(point->ending);
        vec_free(&timeline->points);
    }
    free(timeline);
}

static void forget_old_points(struct timeline *timeline)
{
    size_t old = timeline->points.count / 2;
    for (size_t i = 0; i < old; i++)
        ending_release(timeline->points.items[i].ending);
    timeline->points.count -= old;
    memmove(timeline->points.items, timeline->points.items + old,
            timeline->points.count * sizeof *timeline->points.items);
}

static void add_point(struct vulkan_device *device, uint64_t handle, struct timeline_point point)
{
    struct timeline *timeline = map_get(&device->timelines, handle);
    if (!timeline)
        map_put(&device->timelines, handle, timeline = NEW(struct timeline));
    if (timeline->points.count == 2 * (size_t)REMEMBERED_POINTS)
        forget_old_points(timeline);
    struct timeline_point *at = vec_push(&timeline->points);
    for (; at > timeline->points.items && at[-1].value > point.value; at--)
        *at = at[-1];
    *at = point;
}

struct ending *order_reaching(const struct vulkan_device *device, uint64_t handle, uint64_t value)
{
    const struct timeline *timeline = map_get(&device->timelines, handle);
    if (!timeline)
        return NULL;
    const struct timeline_point *points = timeline->points.items;
    size_t at = timeline->points.count;
    while (at && points[at - 1].value >= value)
        at--;
    /* Before the first that is known, there may have been others. */
    return at < timeline->points.count && (at || points[at].value == value) ? points[at].ending
                                                                            : NULL;
}

void order_signal(struct vulkan_device *device, const struct wire_vulkan *record,
                  struct ending *ending)
{
    uint64_t handle = record->point.handle;
    struct map *map = record->point.kind == WIRE_POINT_FENCE ? &device->fences : &device->binaries;
    if (record->point.kind == WIRE_POINT_TIMELINE)
        add_point(device, handle,
                  (struct timeline_point){record->point.value, ending_retain(ending)});
    else
        ending_release(ending ? map_put(map, handle, ending_retain(ending))
                              : map_remove(map, handle));
}

struct planned_wait order_plan_wait(struct vulkan_device *device, const struct wire_vulkan *record)
{
    uint64_t handle = record->point.handle, value = record->point.value;
    if (record->point.kind != WIRE_POINT_TIMELINE)
        return (struct planned_wait){map_remove(&device->binaries, handle)};
    return (struct planned_wait){ending_retain(order_reaching(device, handle, value)), handle,
                                 value};
}

void order_host_signal(struct vulkan_device *device, const struct wire_vulkan *record,
                       struct event_ref call)
{
    struct ending *ending = call.id ? ending_create() : NULL;
    if (ending) {
        ending->is_by_host = true;
        ending_resolve(device->model, ending, call);
    }
    order_signal(device, record, ending);
    ending_release(ending);
}

void order_host_wait(struct vulkan_device *device, const struct wire_vulkan *record,
                     struct event_ref call)
{
    struct ending *ending = record->point.kind == WIRE_POINT_FENCE
                                ? ending_retain(map_get(&device->fences, record->point.handle))
                                : order_plan_wait(device, record).ending;
    ending_synchronize(device->model, ending, call, record->point.may_not_block);
    ending_release(ending);
}

void order_forget(struct vulkan_device *device, VkObjectType type, uint64_t handle)
{
    if (type == VK_OBJECT_TYPE_FENCE) {
        ending_release(map_remove(&device->fences, handle));
    } else if (type == VK_OBJECT_TYPE_SEMAPHORE) {
        ending_release(map_remove(&device->binaries, handle));
        free_timeline(map_remove(&device->timelines, handle));
    }
}

void order_forget_all(struct vulkan_device *device)
{
    map_free(&device->fences, ending_release);
    map_free(&device->binaries, ending_release);
    map_free(&device->timelines, free_timeline);
}
