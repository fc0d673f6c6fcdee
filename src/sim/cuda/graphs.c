/* Graphs. One runs its nodes one after another, in an order that keeps their dependencies. */
#include "sim/cuda/api.h"

struct node {
    struct task task;
    struct graph *graph;
    VEC(struct node *) after;
    bool is_placed;
};

struct graph {
    VEC(struct node *) nodes;
};

struct executable {
    VEC(struct step {
        const struct node *origin;
        struct task task;
    }) steps;
};

static struct task copy_of(struct task task)
{
    task.parameters = task.parameters
                          ? xmemdup(task.parameters, task.kernel->program->parameter_bytes + 1)
                          : NULL;
    return task;
}

int graph_create(struct graph **handle)
{
    return ANSWER(handle, handle_create(HANDLE_GRAPH, sizeof **handle));
}

int graph_destroy(struct graph *graph)
{
    if (!handle_check(graph, HANDLE_GRAPH))
        return CUDA_INVALID_VALUE;
    vec_each (node, &graph->nodes) {
        free((*node)->task.parameters);
        vec_free(&(*node)->after);
        handle_destroy(*node, HANDLE_NODE);
    }
    queues_end_capture(graph);
    vec_free(&graph->nodes);
    return handle_destroy(graph, HANDLE_GRAPH);
}

int graph_add(struct node **handle, struct graph *graph, struct node *const *after, size_t count,
              struct task task)
{
    bool is_valid = handle && handle_check(graph, HANDLE_GRAPH);
    for (size_t i = 0; is_valid && i < count; i++)
        is_valid = after && handle_check(after[i], HANDLE_NODE) && after[i]->graph == graph;
    if (!is_valid) {
        free(task.parameters);
        return CUDA_INVALID_VALUE;
    }
    struct node *node = handle_create(HANDLE_NODE, sizeof *node);
    *node = (struct node){task, graph};
    for (size_t i = 0; i < count; i++)
        *vec_push(&node->after) = after[i];
    *vec_push(&graph->nodes) = *handle = node;
    return CUDA_SUCCESS;
}

void graph_capture(struct graph *graph, struct task task)
{
    struct node *last = graph->nodes.count ? vec_last(&graph->nodes) : NULL, *added;
    graph_add(&added, graph, &last, last != NULL, task);
}

int graph_set_task(struct executable *executable, struct node *node, struct task task)
{
    struct task *held = !executable && handle_check(node, HANDLE_NODE) ? &node->task : NULL;
    if (executable && handle_check(executable, HANDLE_EXECUTABLE))
        vec_each (step, &executable->steps)
            held = step->origin == node ? &step->task : held;
    free(held ? held->parameters : task.parameters);
    return ANSWER(held, task);
}

int graph_add_edges(struct node *const *from, struct node *const *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!handle_check(from[i], HANDLE_NODE) || !handle_check(to[i], HANDLE_NODE) ||
            from[i]->graph != to[i]->graph)
            return CUDA_INVALID_VALUE;
        *vec_push(&to[i]->after) = from[i];
    }
    return CUDA_SUCCESS;
}

int graph_list_nodes(const struct graph *graph, struct node **nodes, size_t *count)
{
    if (!handle_check(graph, HANDLE_GRAPH) || !count)
        return CUDA_INVALID_VALUE;
    *count = nodes ? MIN(*count, graph->nodes.count) : graph->nodes.count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = graph->nodes.items[i];
    return CUDA_SUCCESS;
}

int graph_node_type(const struct node *node, int *type)
{
    enum { EMPTY_NODE = 5 };
    return handle_check(node, HANDLE_NODE)
               ? ANSWER(type, node->task.form == WORK_EMPTY ? EMPTY_NODE : (int)node->task.form)
               : CUDA_INVALID_VALUE;
}

static void free_steps(struct executable *executable)
{
    vec_each (step, &executable->steps)
        free(step->task.parameters);
    vec_free(&executable->steps);
}

/* It fails if the graph has a cycle. */
static int put_in_order(struct executable *executable, const struct graph *graph)
{
    if (!handle_check(graph, HANDLE_GRAPH))
        return CUDA_INVALID_VALUE;
    vec_each (node, &graph->nodes)
        (*node)->is_placed = false;
    for (size_t before = SIZE_MAX; before != executable->steps.count;) {
        before = executable->steps.count;
        vec_each (node, &graph->nodes) {
            bool is_ready = !(*node)->is_placed;
            vec_each (other, &(*node)->after)
                is_ready &= (*other)->is_placed;
            if (is_ready)
                *vec_push(&executable->steps) = (struct step){*node, copy_of((*node)->task)};
            (*node)->is_placed |= is_ready;
        }
    }
    if (executable->steps.count == graph->nodes.count)
        return CUDA_SUCCESS;
    free_steps(executable);
    return CUDA_INVALID_VALUE;
}

int graph_clone(struct graph **handle, const struct graph *graph)
{
    struct executable order = {0};
    int status = THEN(put_in_order(&order, graph), graph_create(handle));
    for (size_t i = 0; !status && i < order.steps.count; i++)
        graph_capture(*handle, copy_of(order.steps.items[i].task));
    free_steps(&order);
    return status;
}

int graph_instantiate(struct executable **handle, const struct graph *graph)
{
    struct executable made = {0};
    int status = handle ? put_in_order(&made, graph) : CUDA_INVALID_VALUE;
    if (!status)
        *(*handle = handle_create(HANDLE_EXECUTABLE, sizeof made)) = made;
    return status;
}

int executable_update(struct executable *executable, const struct graph *graph)
{
    struct executable made = {0};
    int status = handle_check(executable, HANDLE_EXECUTABLE) ? put_in_order(&made, graph)
                                                             : CUDA_INVALID_VALUE;
    if (status || made.steps.count != executable->steps.count) {
        free_steps(&made);
        return status ? status : CUDA_GRAPH_UPDATE_FAILED;
    }
    free_steps(executable);
    *executable = made;
    return CUDA_SUCCESS;
}

int executable_launch(const struct executable *executable, const void *queue)
{
    int status = handle_check(executable, HANDLE_EXECUTABLE) ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
    for (size_t i = 0; !status && i < executable->steps.count; i++)
        status = queue_submit(queue, copy_of(executable->steps.items[i].task));
    return status;
}

int executable_destroy(struct executable *executable)
{
    if (handle_check(executable, HANDLE_EXECUTABLE))
        free_steps(executable);
    return handle_destroy(executable, HANDLE_EXECUTABLE);
}

int capture_begin(const void *handle)
{
    struct queue *queue = queue_of(handle);
    if (!queue || queue == queue_of(NULL))
        return queue ? CUDA_CAPTURE_UNSUPPORTED : CUDA_INVALID_HANDLE;
    return queue->capture ? CUDA_ILLEGAL_STATE : graph_create(&queue->capture);
}

int capture_end(const void *handle, struct graph **graph)
{
    const struct queue *queue = queue_of(handle);
    struct graph *captured = queue ? queue->capture : NULL;
    if (!captured)
        return CUDA_ILLEGAL_STATE;
    queues_end_capture(captured);
    return ANSWER(graph, captured);
}

int capture_status(const void *handle, int *status, uint64_t *id, struct graph **graph)
{
    const struct queue *queue = queue_of(handle);
    if (queue && id)
        *id = (uintptr_t)queue->capture;
    if (queue && graph)
        *graph = queue->capture;
    return queue ? ANSWER(status, queue->capture != NULL) : CUDA_INVALID_HANDLE;
}
