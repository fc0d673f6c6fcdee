/* The runtime's entry points for graphs. */
#include "sim/cuda/api.h"

struct kernel_node {
    const void *function;
    dim3 blocks, threads;
    unsigned shared;
    void **arguments, **packed;
};

struct fill_node {
    void *to;
    size_t pitch;
    uint32_t value, value_size;
    size_t width, rows;
};

struct copy_node {
    struct copy_end {
        const void *array;
        size_t x, y, z;
        char *address;
        size_t pitch, width, rows;
    } from, to;
    size_t width, rows, depth;
};

struct host_node {
    void (*function)(void *);
    void *data;
};

static struct task task; /* being prepared; calls hold the lock */

static int prepare_kernel(const struct kernel_node *given)
{
    return launch_prepare(&task,
                          &(struct launch_request){given->function, given->blocks, given->threads,
                                                   given->shared, given->arguments, given->packed});
}

static int prepare_copy(const struct copy_node *given)
{
    const struct copy_end *from = &given->from, *to = &given->to;
    if (from->array || to->array || given->depth > 1 || from->z || to->z)
        return tell(CUDA_NOT_SUPPORTED, true, "unsupported",
                    "the simulator does not support copies of arrays, or in three dimensions");
    task = in_rows(copy_task(to->address + to->y * to->pitch + to->x,
                             from->address + from->y * from->pitch + from->x, given->width),
                   given->rows, to->pitch, from->pitch);
    return transfer_check(&task);
}

static int update(struct executable *executable, const struct graph *graph, int *outcome)
{
    int status = executable_update(executable, graph);
    (void)ANSWER(outcome, status != CUDA_SUCCESS);
    return status;
}

#define NODE struct node **node, struct graph *graph, struct node *const *after, size_t count
#define ADD(what) graph_add(node, graph, after, count, what)
API(cudaGraphAddKernelNode, (NODE, const struct kernel_node *given),
    THEN(prepare_kernel(given), ADD(task)));
API(cudaGraphAddMemcpyNode, (NODE, const struct copy_node *given),
    THEN(prepare_copy(given), ADD(task)));
API(cudaGraphAddMemcpyNode1D, (NODE, void *to, const void *from, size_t size),
    ADD(copy_task(to, from, size)));
API(cudaGraphAddMemsetNode, (NODE, const struct fill_node *given),
    ADD(in_rows(fill_task(given->to, given->value, given->value_size, given->width), given->rows,
                given->pitch, 0)));
API(cudaGraphAddHostNode, (NODE, const struct host_node *given),
    ADD(((struct task){WORK_HOST, .function = given->function, given->data})));
API(cudaGraphAddEmptyNode, (NODE), ADD((struct task){WORK_EMPTY}));
API(cudaGraphKernelNodeSetParams, (struct node * node, const struct kernel_node *given),
    THEN(prepare_kernel(given), graph_set_task(NULL, node, task)));
API(cudaGraphExecKernelNodeSetParams,
    (struct executable * executable, struct node *node, const struct kernel_node *given),
    THEN(prepare_kernel(given), graph_set_task(executable, node, task)));
API(cudaGraphCreate, (struct graph * *graph), graph_create(graph));
API(cudaGraphClone, (struct graph * *clone, const struct graph *graph), graph_clone(clone, graph));
API(cudaGraphDestroy, (struct graph * graph), graph_destroy(graph));
API(cudaGraphGetNodes, (const struct graph *graph, struct node **nodes, size_t *count),
    graph_list_nodes(graph, nodes, count));
API(cudaGraphNodeGetType, (const struct node *node, int *type), graph_node_type(node, type));
API(cudaGraphInstantiate, (struct executable * *executable, const struct graph *graph),
    graph_instantiate(executable, graph));
ALSO(cudaGraphInstantiate, cudaGraphInstantiateWithFlags);
API(cudaGraphExecUpdate, (struct executable * executable, const struct graph *graph, int *outcome),
    update(executable, graph, outcome));
API(cudaGraphLaunch, (const struct executable *executable, stream queue),
    executable_launch(executable, queue));
API(cudaGraphExecDestroy, (struct executable * executable), executable_destroy(executable));
API(cudaStreamBeginCapture, (stream queue), capture_begin(queue));
API(cudaStreamEndCapture, (stream queue, struct graph **graph), capture_end(queue, graph));
API(cudaStreamIsCapturing, (stream queue, int *status), capture_status(queue, status, NULL, NULL));
API(cudaStreamGetCaptureInfo, (stream queue, int *status, uint64_t *id, struct graph **graph),
    capture_status(queue, status, id, graph));
ALSO(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v2);
/* For versions.c. */
API_AS(tutti_sim_add_edges, "cudaGraphAddDependencies",
       (struct node *const *from, struct node *const *to, size_t count),
       graph_add_edges(from, to, count));
