#include "probe/cuda/injection.h"

#include <stdlib.h>

#include "probe/cuda/activity.h"
#include "probe/cuda/calls.h"
#include "probe/cuda/pc_sampling.h"

static _Atomic bool is_started;
static bool has_records;
static pid_t owner; /* a fork may have inherited CUPTI's locks while they were held */

static uint64_t id_of_node(void *node)
{
    uint64_t id = 0;
    return node && cupti.GetGraphNodeId(node, &id) == 0 ? id : 0;
}

static void on_resource(uint32_t event, const struct cupti_resource *resource)
{
    static const struct cupti_graph_data no_graph;
    const struct cupti_graph_data *graph =
        resource->resourceDescriptor ? resource->resourceDescriptor : &no_graph;
    uint32_t id = 0, graph_id = 0;
    switch (event) {
    case CUPTI_ABI_CBID_RESOURCE_CONTEXT_CREATED:
        cuda_activity_note_context();
        if (cupti.GetContextId(resource->context, &id) == 0)
            cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_CONTEXT, (uintptr_t)resource->context, id);
        break;
    case CUPTI_ABI_CBID_RESOURCE_STREAM_CREATED:
        if (cupti.GetStreamIdEx(resource->context, resource->resourceHandle, 0, &id) == 0)
            cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_STREAM, (uintptr_t)resource->resourceHandle, id);
        break;
    case CUPTI_ABI_CBID_RESOURCE_GRAPHNODE_CREATED:
        cuda_call_makes_node(id_of_node(graph->node));
        break;
    case CUPTI_ABI_CBID_RESOURCE_GRAPHNODE_CLONED:
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_CLONED_NODE, id_of_node(graph->node),
                  id_of_node(graph->originalNode));
        break;
    case CUPTI_ABI_CBID_RESOURCE_GRAPHEXEC_CREATED:
        if (cupti.GetGraphExecId && graph->graphExec && graph->graph &&
            cupti.GetGraphExecId(graph->graphExec, &id) == 0 &&
            cupti.GetGraphId(graph->graph, &graph_id) == 0)
            cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_EXECUTABLE, id, graph_id);
        break;
    default:
        break;
    }
    pc_sampling_note_resource(event, resource);
}

static void on_callback(void *unused, uint32_t domain, uint32_t id, const void *data)
{
    (void)unused;
    KEEP_ERRNO;
    if (domain == CUPTI_ABI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_ABI_CB_DOMAIN_DRIVER_API)
        cuda_call_heard(domain, id, data);
    else if (domain == CUPTI_ABI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == CUPTI_ABI_CB_DOMAIN_STATE && id == CUPTI_ABI_CBID_STATE_FATAL_ERROR)
        event_report_problem(CHANNEL_CUDA, WIRE_CUPTI_STOPPED,
                             ((const struct cupti_notification *)data)->message);
}

static void listen_for_calls(bool is_on)
{
    static const uint32_t resources[] = {
        CUPTI_ABI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_ABI_CBID_RESOURCE_STREAM_CREATED,
        CUPTI_ABI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_ABI_CBID_RESOURCE_GRAPHNODE_CLONED,
        CUPTI_ABI_CBID_RESOURCE_GRAPHEXEC_CREATED};
    static const uint32_t for_sampling[] = {CUPTI_ABI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                                            CUPTI_ABI_CBID_RESOURCE_MODULE_LOADED,
                                            CUPTI_ABI_CBID_RESOURCE_MODULE_UNLOAD_STARTING};
    cupti.EnableDomain(is_on, cupti.subscriber,
                       CUPTI_ABI_CB_DOMAIN_STATE); /* not in all versions */
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        cupti.EnableCallback(is_on, cupti.subscriber, CUPTI_ABI_CB_DOMAIN_RESOURCE, resources[i]);
    for (size_t i = 0; cuda_wants(WIRE_CUDA_PC_SAMPLES) && i < COUNT_OF(for_sampling); i++)
        cupti.EnableCallback(is_on, cupti.subscriber, CUPTI_ABI_CB_DOMAIN_RESOURCE,
                             for_sampling[i]);
    cupti_succeeded(cupti.EnableDomain(is_on, cupti.subscriber, CUPTI_ABI_CB_DOMAIN_RUNTIME_API),
                    "the runtime's calls are not traced");
    cupti_succeeded(cupti.EnableDomain(is_on, cupti.subscriber, CUPTI_ABI_CB_DOMAIN_DRIVER_API),
                    "the driver's calls are not traced");
}

static void finish(void)
{
    KEEP_ERRNO;
    pc_sampling_stop();
    cuda_activity_stop(false);
}

static void start(bool is_late)
{
    KEEP_ERRNO;
    if (!session_traces(WIRE_SOURCE_CUDA) || atomic_exchange(&is_started, true))
        return;
    if (!cupti.subscriber) {
        if (!cupti_subscribe(on_callback))
            return;
        owner = (pid_t)syscall(SYS_getpid);
        has_records = cuda_activity_prepare();
        atexit(finish); /* after CUPTI's own, so that it runs before them */
    }
    gate_note_device();
    cuda_calls_start();
    if (has_records)
        cuda_activity_start(is_late);
    pc_sampling_start(is_late);
    listen_for_calls(true);
}

EXPORTED int InitializeInjection(void);

int InitializeInjection(void)
{
    start(false);
    return 1;
}

/* A driver that is loaded may have initialised, and would not call in. */
void cuda_join(void)
{
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        start(true);
}

void cuda_leave(void)
{
    if (!atomic_exchange(&is_started, false) || owner != syscall(SYS_getpid))
        return;
    listen_for_calls(false);
    pc_sampling_stop();
    cuda_activity_stop(true);
}
