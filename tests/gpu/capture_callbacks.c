/* Writes one frame for each CUPTI callback. */
#include "capture_callbacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "capture_log.h"

/* `first_size` is that of what the first parameter points to: a result or a configuration. */
struct parameters {
    uint16_t size, first_size;
};

#define RUNTIME(name, first) [CUPTI_RUNTIME_TRACE_CBID_##name] = {sizeof(name##_params), first}
#define DRIVER(name, first) [CUPTI_DRIVER_TRACE_CBID_##name] = {sizeof(name##_params), first}
#define RUNTIME_PAIR(name, version, first) \
    RUNTIME(name##_##version, first), RUNTIME(name##_ptsz_##version, first)
#define DRIVER_PAIR(name, first) DRIVER(name, first), DRIVER(name##_ptsz, first)

enum { HANDLE = sizeof(void *) };

static const struct parameters runtime_parameters[CUPTI_RUNTIME_TRACE_CBID_SIZE] = {
    RUNTIME_PAIR(cudaLaunchKernel, v7000, 0),
    /* The headers give this one no structure, but its arguments are cudaLaunchKernel's. */
    [CUPTI_RUNTIME_TRACE_CBID___cudaLaunchKernel_v13000] = {sizeof(cudaLaunchKernel_v7000_params)},
    RUNTIME_PAIR(cudaLaunchKernelExC, v11060, sizeof(cudaLaunchConfig_t)),
    RUNTIME_PAIR(cudaLaunchCooperativeKernel, v9000, 0),
    RUNTIME_PAIR(cudaGraphLaunch, v10000, 0),
    RUNTIME_PAIR(cudaStreamBeginCapture, v10000, 0),
    RUNTIME_PAIR(cudaStreamEndCapture, v10000, 0),
    RUNTIME(cudaGraphInstantiate_v12000, HANDLE),
    RUNTIME(cudaGraphExecUpdate_v10020, 0),
    RUNTIME(cudaMalloc_v3020, HANDLE),
    RUNTIME(cudaMallocHost_v3020, HANDLE),
    RUNTIME(cudaHostAlloc_v3020, HANDLE),
    RUNTIME(cudaMallocManaged_v6000, HANDLE),
    RUNTIME_PAIR(cudaMallocAsync, v11020, HANDLE),
    RUNTIME_PAIR(cudaMallocFromPoolAsync, v11020, HANDLE),
    RUNTIME(cudaFree_v3020, 0),
    RUNTIME(cudaFreeHost_v3020, 0),
    RUNTIME_PAIR(cudaFreeAsync, v11020, 0),
    RUNTIME(cudaHostRegister_v4000, 0),
    RUNTIME(cudaHostUnregister_v4000, 0),
    RUNTIME(cudaMemPoolCreate_v11020, HANDLE),
    RUNTIME(cudaMemPoolTrimTo_v11020, 0),
    RUNTIME(cudaMemcpy_v3020, 0),
    RUNTIME(cudaMemcpyAsync_v3020, 0),
    RUNTIME(cudaMemset_v3020, 0),
    RUNTIME(cudaMemsetAsync_v3020, 0),
    RUNTIME(cudaStreamCreateWithFlags_v5000, HANDLE),
    RUNTIME(cudaStreamCreateWithPriority_v5050, HANDLE),
    RUNTIME(cudaStreamSynchronize_v3020, 0),
    RUNTIME(cudaStreamWaitEvent_v3020, 0),
    RUNTIME(cudaEventCreateWithFlags_v3020, HANDLE),
    RUNTIME(cudaEventRecord_v3020, 0),
    RUNTIME(cudaEventSynchronize_v3020, 0),
};

static const struct parameters driver_parameters[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
    DRIVER_PAIR(cuLaunchKernel, 0),
    DRIVER_PAIR(cuLaunchKernelEx, sizeof(CUlaunchConfig)),
    DRIVER_PAIR(cuLaunchCooperativeKernel, 0),
    DRIVER_PAIR(cuGraphLaunch, 0),
    DRIVER(cuGraphInstantiateWithFlags, HANDLE),
    DRIVER(cuGraphExecUpdate_v2, 0),
    DRIVER(cuMemAlloc_v2, HANDLE),
    DRIVER(cuMemHostAlloc, HANDLE),
    DRIVER(cuMemAllocManaged, HANDLE),
    DRIVER_PAIR(cuMemAllocAsync, HANDLE),
    DRIVER_PAIR(cuMemAllocFromPoolAsync, HANDLE),
    DRIVER(cuMemFree_v2, 0),
    DRIVER(cuMemFreeHost, 0),
    DRIVER_PAIR(cuMemFreeAsync, 0),
    DRIVER(cuMemHostRegister_v2, 0),
    DRIVER(cuMemHostUnregister, 0),
    DRIVER(cuMemAddressReserve, HANDLE),
    DRIVER(cuMemCreate, HANDLE),
    DRIVER(cuMemMap, 0),
    DRIVER(cuMemUnmap, 0),
    DRIVER(cuMemRelease, 0),
    DRIVER(cuStreamCreate, HANDLE),
    DRIVER(cuStreamCreateWithPriority, HANDLE),
    DRIVER_PAIR(cuStreamSynchronize, 0),
    DRIVER_PAIR(cuStreamWaitEvent, 0),
    DRIVER_PAIR(cuEventRecord, 0),
    DRIVER(cuEventSynchronize, 0),
};

static struct parameters parameters_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && id < CUPTI_RUNTIME_TRACE_CBID_SIZE)
        return runtime_parameters[id];
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CUPTI_DRIVER_TRACE_CBID_SIZE)
        return driver_parameters[id];
    return (struct parameters){0};
}

static void log_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const CUpti_CallbackData *call)
{
    struct parameters kept = parameters_of(domain, id);
    bool leaving = call->callbackSite == CUPTI_API_EXIT;
    char result[32] = "";
    if (!call->functionParams)
        kept = (struct parameters){0};
    if (kept.first_size)
        log_pointee(*(void *const *)call->functionParams, kept.first_size);
    if (leaving && call->functionReturnValue)
        snprintf(result, sizeof result, "\tresult=%d", *(int *)call->functionReturnValue);
    /* The symbol is defined only for launches of kernels. */
    bool named = strstr(call->functionName, "Launch") && strstr(call->functionName, "Kernel");
    log_frame(domain == CUPTI_CB_DOMAIN_RUNTIME_API ? "runtime" : "driver", call->functionParams,
              kept.size,
              "id=%u\tsite=%s\tname=%s\tcorrelation=%u\tcontext=%" PRIuPTR
              "\tcontext_uid=%u\tsymbol=%s%s",
              id, leaving ? "exit" : "enter", call->functionName, call->correlationId,
              (uintptr_t)call->context, call->contextUid,
              named && call->symbolName ? call->symbolName : "", result);
}

/* Each gives the id, or minus the error. Null handles are not looked up. */
#define ID_FUNCTION(name, handle_type, id_type, query) \
    static int64_t name(handle_type handle) \
    { \
        id_type id = 0; \
        CUptiResult result = handle ? query(handle, &id) : CUPTI_SUCCESS; \
        return result ? -(int64_t)result : (int64_t)id; \
    }
ID_FUNCTION(context_id, CUcontext, uint32_t, cuptiGetContextId)
ID_FUNCTION(device_id, CUcontext, uint32_t, cuptiGetDeviceId)
ID_FUNCTION(graph_id, CUgraph, uint32_t, cuptiGetGraphId)
ID_FUNCTION(executable_id, CUgraphExec, uint32_t, cuptiGetGraphExecId)
ID_FUNCTION(node_id, CUgraphNode, uint64_t, cuptiGetGraphNodeId)

static int64_t stream_id(CUcontext context, CUstream stream)
{
    uint32_t id = 0;
    CUptiResult result = cuptiGetStreamIdEx(context, stream, 0, &id);
    return result ? -(int64_t)result : id;
}

/* Keeps the handles that are sure to be alive during this callback. */
static CUpti_GraphData live_handles(CUpti_CallbackId id, const CUpti_GraphData *all)
{
    CUpti_GraphData live = {.nodeType = all->nodeType};
    switch (id) {
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
        live.node = all->node;
        live.originalNode = all->originalNode;
        break;
    case CUPTI_CBID_RESOURCE_GRAPH_CLONED:
        live.graph = all->graph;
        live.originalGraph = all->originalGraph;
        break;
    case CUPTI_CBID_RESOURCE_GRAPH_CREATED:
    case CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING:
        live.graph = all->graph;
        break;
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
    case CUPTI_CBID_RESOURCE_GRAPH_NODE_UPDATED:
    case CUPTI_CBID_RESOURCE_GRAPH_NODE_SET_PARAMS:
        live.node = all->node;
        break;
    case CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED:
        live.node = all->node;
        live.dependency = all->dependency;
        break;
    case CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED:
        live.graph = all->graph;
        live.graphExec = all->graphExec;
        break;
    }
    return live;
}

static void log_graph(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
    if (!resource->resourceDescriptor) {
        log_frame("resource", NULL, 0, "id=%u", id);
        return;
    }
    CUpti_GraphData known = live_handles(id, resource->resourceDescriptor);
    log_frame("resource", resource->resourceDescriptor, sizeof known,
              "id=%u\tcontext=%" PRIuPTR "\tgraph_id=%" PRId64 "\toriginal_graph_id=%" PRId64
              "\tnode_id=%" PRId64 "\toriginal_node_id=%" PRId64 "\tdependency_id=%" PRId64
              "\texecutable_id=%" PRId64 "\tnode_type=%d",
              id, (uintptr_t)resource->context, graph_id(known.graph),
              graph_id(known.originalGraph), node_id(known.node), node_id(known.originalNode),
              node_id(known.dependency), executable_id(known.graphExec), known.nodeType);
}

static void log_stream(const char *type, CUpti_CallbackId id, CUcontext context, CUstream stream)
{
    log_frame(type, NULL, 0,
              "id=%u\tcontext=%" PRIuPTR "\tcontext_id=%" PRId64 "\tdevice_id=%" PRId64
              "\tstream=%" PRIuPTR "\tstream_id=%" PRId64,
              id, (uintptr_t)context, context_id(context), device_id(context), (uintptr_t)stream,
              stream ? stream_id(context, stream) : 0);
}

static void log_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
    switch (id) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
        log_stream("resource", id, resource->context, NULL);
        break;
    case CUPTI_CBID_RESOURCE_STREAM_CREATED:
    case CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING:
        log_stream("resource", id, resource->context, resource->resourceHandle.stream);
        break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING: {
        const CUpti_ModuleResourceData *module = resource->resourceDescriptor;
        log_frame("resource", NULL, 0, "id=%u\tcontext=%" PRIuPTR "\tmodule_id=%u\tcubin_size=%zu",
                  id, (uintptr_t)resource->context, module->moduleId, module->cubinSize);
        break;
    }
    case CUPTI_CBID_RESOURCE_GRAPH_CREATED ... CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
    case CUPTI_CBID_RESOURCE_GRAPH_NODE_UPDATED:
    case CUPTI_CBID_RESOURCE_GRAPH_NODE_SET_PARAMS:
        log_graph(id, resource);
        break;
    default:
        log_frame("resource", NULL, 0, "id=%u", id);
    }
}

/* The marker records hold the text of the calls that are not spelled out here. */
static void log_nvtx(CUpti_CallbackId id, const CUpti_NvtxData *call)
{
    void *const *words = call->functionParams;
    const char *text = "";
    uintptr_t handle = 0;
    int64_t named_id = 0;
    switch (id) {
    case CUPTI_CBID_NVTX_nvtxRangePushA:
        text = words[0];
        break;
    case CUPTI_CBID_NVTX_nvtxNameCudaDeviceA:
        text = words[1];
        named_id = *(const int *)call->functionParams;
        break;
    case CUPTI_CBID_NVTX_nvtxNameCuContextA:
        text = words[1];
        handle = (uintptr_t)words[0];
        named_id = context_id(words[0]);
        break;
    case CUPTI_CBID_NVTX_nvtxNameCuStreamA:
    case CUPTI_CBID_NVTX_nvtxNameCudaStreamA:
        text = words[1];
        handle = (uintptr_t)words[0];
        named_id = stream_id(NULL, words[0]);
        break;
    }
    log_frame("nvtx", text, strlen(text), "id=%u\tname=%s\thandle=%" PRIuPTR "\tnamed_id=%" PRId64,
              id, call->functionName, handle, named_id);
}

void log_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        log_call(domain, id, data);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        log_resource(id, data);
    } else if (domain == CUPTI_CB_DOMAIN_SYNCHRONIZE) {
        const CUpti_SynchronizeData *waited = data;
        bool of_stream = id == CUPTI_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED;
        log_stream("synchronize", id, waited->context, of_stream ? waited->stream : NULL);
    } else if (domain == CUPTI_CB_DOMAIN_NVTX) {
        log_nvtx(id, data);
    } else if (domain == CUPTI_CB_DOMAIN_STATE) {
        const CUpti_StateData *state = data;
        const char *message = state->notification.message ? state->notification.message : "";
        log_frame("state", message, strlen(message), "id=%u\tresult=%d", id,
                  state->notification.result);
    }
}
