#include "record/vulkan/scopes.h"

void scope_open(struct vulkan_queue *queue, enum scope_row row, struct open_scope scope)
{
    scope.name = xstrdup(scope.name);
    scope.ts = NO_TIME;
    *vec_push(&queue->scopes[row]) = scope;
}

static uint32_t track_of(struct vulkan_queue *queue, enum scope_row row)
{
    static const struct {
        const char *kind, *name;
    } rows[SCOPE_ROWS] = {
        [ROW_QUEUE_LABELS] = {"queue_labels", "Queue labels"},
        [ROW_SUBMITS] = {"submits", "Submits"},
        [ROW_BUFFERS] = {"command_buffers", "Command buffers"},
        [ROW_LABELS] = {"labels", "Labels"},
        [ROW_PASSES] = {"render_passes", "Render passes"},
    };
    if (!queue->rows[row])
        queue->rows[row] = model_add_named_track(queue->device->model, stream_track(queue->stream),
                                                 rows[row].kind, rows[row].name, 0);
    return queue->rows[row];
}

void scope_close(struct vulkan_queue *queue, enum scope_row row, int64_t when_empty, unsigned flags)
{
    struct scope_stack *stack = &queue->scopes[row];
    if (!stack->count)
        return; /* it began before the capture */
    struct model *model = queue->device->model;
    struct open_scope scope = stack->items[--stack->count];
    if (scope.ts != NO_TIME || when_empty != NO_TIME) {
        struct arg correlation = model_int_arg(model, "correlation", (int64_t)scope.correlation);
        model_span(model, &(struct event){
                              .track = track_of(queue, row),
                              .label = model_label(model, (struct label){scope.name, VULKAN_SOURCE,
                                                                         .color = scope.color}),
                              .kind = KIND_OTHER,
                              .flags = flags,
                              .ts = scope.ts == NO_TIME ? when_empty : scope.ts,
                              .dur = scope.ts == NO_TIME ? 0 : queue->now - scope.ts,
                              .args = &correlation,
                              .arg_count = scope.correlation != 0,
                          });
    }
    free(scope.name);
}

void scopes_close_all(struct vulkan_queue *queue, enum scope_row row, unsigned flags)
{
    while (queue->scopes[row].count)
        scope_close(queue, row, NO_TIME, flags);
}

void scopes_reach(struct vulkan_queue *queue, int64_t ts)
{
    queue->now = MAX(queue->now, ts);
    for (struct scope_stack *stack = queue->scopes; stack < queue->scopes + SCOPE_ROWS; stack++)
        for (size_t i = stack->count; i && stack->items[i - 1].ts == NO_TIME; i--)
            stack->items[i - 1].ts = ts;
}
