/* Graphs, made in each of the ways that decide which ids their nodes have. */
#include "suite.cuh"

static void launch_graph(cudaGraphExec_t executable, cudaStream_t stream, int times)
{
    while (times--)
        OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

/* A memset, then 1, then 2 beside 3, then a copy. */
CASE(captured)
{
    cudaStream_t stream = new_stream(), side = new_stream();
    cudaEvent_t forked = new_event(), joined = new_event();
    char *pinned, *device = device_memory(8000);
    cudaGraph_t graph;
    OK(cudaMallocHost(&pinned, 8000));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    nvtxRangePushA("outer");
    OK(cudaMemsetAsync(device, 0, 8000, stream));
    LAUNCH(spin<<<1, 1, 0, stream>>>(100));
    OK(cudaEventRecord(forked, stream));
    OK(cudaStreamWaitEvent(side, forked));
    nvtxRangePushA("left");
    LAUNCH(spin<<<2, 1, 0, stream>>>(200));
    nvtxRangePop();
    nvtxRangePushA("right");
    LAUNCH(spin<<<3, 1, 0, side>>>(300));
    nvtxRangePop();
    OK(cudaEventRecord(joined, side));
    OK(cudaStreamWaitEvent(stream, joined));
    nvtxRangePop();
    OK(cudaMemcpyAsync(pinned, device, 4000, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamEndCapture(stream, &graph));

    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    nvtxRangePushA("replay");
    launch_graph(executable, stream, 3);
    nvtxRangePop();
    OK(cudaGraphExecDestroy(executable));
}

static cudaKernelNodeParams spin_node(unsigned grid)
{
    static int microseconds = 50;
    static void *parameters[] = {&microseconds};
    return {(void *)spin, grid, 1, 0, parameters};
}

/* The launches run the grids (1 2) (1 2), (1 3), (1 4), (1 3) and (5 1 2). */
CASE(built)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph, clone, parent;
    cudaGraphNode_t first, second, cloned, before, nested;
    cudaKernelNodeParams node = spin_node(1);
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&first, graph, NULL, 0, &node));
    OK(cudaGraphAddKernelNode(&second, graph, &first, 1, &(node = spin_node(2))));
    cudaGraphExec_t executable = instantiate(graph);
    launch_graph(executable, stream, 2);

    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&cloned, second, clone));
    OK(cudaGraphKernelNodeSetParams(cloned, &(node = spin_node(3))));
    launch_graph(instantiate(clone), stream, 1);

    OK(cudaGraphExecKernelNodeSetParams(executable, second, &(node = spin_node(4))));
    launch_graph(executable, stream, 1);

    cudaGraphExecUpdateResultInfo update;
    OK(cudaGraphExecUpdate(executable, clone, &update));
    launch_graph(executable, stream, 1);

    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddKernelNode(&before, parent, NULL, 0, &(node = spin_node(5))));
    OK(cudaGraphAddChildGraphNode(&nested, parent, &before, 1, graph));
    launch_graph(instantiate(parent), stream, 1);
}

/* Memory that the graph allocates and frees at each launch. */
CASE(allocating)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    void *scratch;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 3 * MIB, stream));
    LAUNCH(spin<<<1, 1, 0, stream>>>(50));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    launch_graph(instantiate(graph), stream, 2);
}

MAIN(LISTED(captured), LISTED(built), LISTED(allocating))
