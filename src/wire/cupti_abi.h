/* What Tutti needs of CUPTI's interface, declared here so that building needs no toolkit. Names are
 * NVIDIA's, and tests/programs/cupti_abi.c compares all with the headers of CUDA 12 and 13.
 *
 * From version to version records only grow, so each is declared up to its last field of use. In
 * the lists, F is a field, L one that the earliest versions lack, and GAP bytes of no interest. */
#pragma once

#include <stdint.h>

enum { CUPTI_ABI_OLDEST = 18, CUPTI_ABI_NEWEST = 139999 }; /* 12.0 and 13 */
/* 12.8 began to time every event on the device, and only 13 can be told not to. */
enum { CUPTI_ABI_FIRST_TIMING_EVENTS = 26, CUPTI_ABI_FIRST_OF_13 = 130000 };

/* clang-format off */
#define CUPTI_ABI_CONSTANTS(X) \
    X(ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, 39) \
    X(API_ENTER, 0) \
    X(CB_DOMAIN_DRIVER_API, 1) X(CB_DOMAIN_RUNTIME_API, 2) X(CB_DOMAIN_RESOURCE, 3) \
    X(CBID_RESOURCE_CONTEXT_CREATED, 1) X(CBID_RESOURCE_STREAM_CREATED, 3) \
    X(CBID_RESOURCE_GRAPHNODE_CREATED, 13) X(CBID_RESOURCE_GRAPHEXEC_CREATED, 18) \
    X(CBID_RESOURCE_GRAPHNODE_CLONED, 20) \
    X(ACTIVITY_FLAG_FLUSH_FORCED, 1) X(ACTIVITY_FLAG_MEMCPY_ASYNC, 1) \
    X(ACTIVITY_THREAD_ID_TYPE_SYSTEM, 1) \
    X(ACTIVITY_KIND_MEMCPY, 1) X(ACTIVITY_KIND_MEMSET, 2) X(ACTIVITY_KIND_KERNEL, 3) \
    X(ACTIVITY_KIND_DEVICE, 8) X(ACTIVITY_KIND_CONTEXT, 9) X(ACTIVITY_KIND_CONCURRENT_KERNEL, 10) \
    X(ACTIVITY_KIND_OVERHEAD, 17) X(ACTIVITY_KIND_CDP_KERNEL, 18) X(ACTIVITY_KIND_MEMCPY2, 22) \
    X(ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, 25) X(ACTIVITY_KIND_CUDA_EVENT, 36) \
    X(ACTIVITY_KIND_STREAM, 37) X(ACTIVITY_KIND_SYNCHRONIZATION, 38) X(ACTIVITY_KIND_MEMORY2, 49) \
    X(ACTIVITY_KIND_MEMORY_POOL, 50) X(ACTIVITY_KIND_GRAPH_TRACE, 51) \
    X(ACTIVITY_MEMORY_KIND_PAGEABLE, 1) X(ACTIVITY_MEMORY_KIND_PINNED, 2) \
    X(ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, 1) X(ACTIVITY_MEMORY_POOL_TYPE_LOCAL, 1) \
    X(ACTIVITY_MEMORY_POOL_OPERATION_TYPE_DESTROYED, 2) \
    X(ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING, 2) X(ACTIVITY_STREAM_CREATE_FLAG_NULL, 3) \
    X(ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, 1) \
    X(ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, 2) \
    X(ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE, 3) \
    X(ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, 4) \
    X(ACTIVITY_OBJECT_THREAD, 2) X(ACTIVITY_OVERHEAD_DRIVER_COMPILER, 1) \
    X(ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, 2) \
    X(ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 1) \
    X(ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 2) \
    X(ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT, 3) \
    X(ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT, 4) \
    X(ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD, 8)

#define CUPTI_ABI_LATER_CONSTANTS(X) X(CB_DOMAIN_STATE, 6) X(CBID_STATE_FATAL_ERROR, 1)

#define CUPTI_ABI_callback(F, L, GAP) \
    F(uint32_t, callbackSite) F(const char *, functionName) F(const void *, functionParams) \
    F(void *, functionReturnValue) GAP(after_result, 8) F(void *, context) \
    GAP(after_context, 16) F(uint32_t, correlationId)
#define CUPTI_ABI_resource(F, L, GAP) \
    F(void *, context) F(void *, resourceHandle) F(void *, resourceDescriptor)
#define CUPTI_ABI_graph_data(F, L, GAP) \
    F(void *, graph) GAP(after_graph, 8) F(void *, node) F(void *, originalNode) GAP(after_node, 16) \
    F(void *, graphExec)
#define CUPTI_ABI_unified_config(F, L, GAP) \
    F(uint32_t, scope) F(uint32_t, kind) F(uint32_t, deviceId) F(uint32_t, enable)

#define CUPTI_ABI_PLACE(F) F(uint32_t, deviceId) F(uint32_t, contextId) F(uint32_t, streamId)
#define CUPTI_ABI_SHAPE(F, GAP) \
    CUPTI_ABI_PLACE(F) F(int32_t, gridX) F(int32_t, gridY) F(int32_t, gridZ) \
    F(int32_t, blockX) F(int32_t, blockY) F(int32_t, blockZ) F(int32_t, staticSharedMemory) \
    F(int32_t, dynamicSharedMemory) F(uint32_t, localMemoryPerThread) GAP(after_local, 4) \
    F(uint32_t, correlationId) F(int64_t, gridId)
#define CUPTI_ABI_COPY(F) \
    F(uint32_t, kind) F(uint8_t, copyKind) F(uint8_t, srcKind) F(uint8_t, dstKind) \
    F(uint8_t, flags) F(uint64_t, bytes) F(uint64_t, start) F(uint64_t, end) CUPTI_ABI_PLACE(F)

#define CUPTI_ABI_kernel(F, L, GAP) \
    F(uint32_t, kind) GAP(after_kind, 2) F(uint16_t, registersPerThread) GAP(after_registers, 8) \
    F(uint64_t, start) F(uint64_t, end) GAP(after_end, 8) CUPTI_ABI_SHAPE(F, GAP) \
    F(const char *, name) GAP(after_name, 25) F(uint8_t, isSharedMemoryCarveoutRequested) \
    F(uint32_t, sharedMemoryExecuted) F(uint64_t, graphNodeId) GAP(after_node, 24) \
    F(uint32_t, clusterX) F(uint32_t, clusterY) F(uint32_t, clusterZ)
#define CUPTI_ABI_child_kernel(F, L, GAP) \
    F(uint32_t, kind) GAP(after_kind, 2) F(uint16_t, registersPerThread) F(uint64_t, start) \
    F(uint64_t, end) CUPTI_ABI_SHAPE(F, GAP) F(int64_t, parentGridId) GAP(after_parent, 40) \
    F(const char *, name)
#define CUPTI_ABI_copy(F, L, GAP) \
    CUPTI_ABI_COPY(F) F(uint32_t, correlationId) GAP(after_correlation, 16) F(uint64_t, graphNodeId)
#define CUPTI_ABI_peer_copy(F, L, GAP) \
    CUPTI_ABI_COPY(F) F(uint32_t, srcDeviceId) GAP(after_source, 4) F(uint32_t, dstDeviceId) \
    GAP(after_target, 4) F(uint32_t, correlationId) GAP(after_correlation, 8) \
    F(uint64_t, graphNodeId)
#define CUPTI_ABI_memset(F, L, GAP) \
    F(uint32_t, kind) F(uint64_t, bytes) F(uint64_t, start) F(uint64_t, end) CUPTI_ABI_PLACE(F) \
    F(uint32_t, correlationId) F(uint16_t, flags) F(uint16_t, memoryKind) GAP(after_memory, 12) \
    F(uint64_t, graphNodeId)
#define CUPTI_ABI_graph(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, correlationId) F(uint64_t, start) F(uint64_t, end) \
    F(uint32_t, deviceId) F(uint32_t, graphId) F(uint32_t, contextId) F(uint32_t, streamId)
#define CUPTI_ABI_device(F, L, GAP) \
    F(uint32_t, kind) GAP(after_kind, 40) F(uint32_t, numMultiprocessors) GAP(after_count, 4) \
    F(uint32_t, maxWarpsPerMultiprocessor) F(uint32_t, maxBlocksPerMultiprocessor) \
    F(uint32_t, maxSharedMemoryPerMultiprocessor) F(uint32_t, maxRegistersPerMultiprocessor) \
    GAP(after_registers, 36) F(uint32_t, computeCapabilityMajor) \
    F(uint32_t, computeCapabilityMinor) F(uint32_t, id) GAP(after_id, 4) \
    F(struct cupti_uuid, uuid) F(const char *, name) F(uint8_t, isCudaVisible)
#define CUPTI_ABI_context(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, contextId) GAP(after_id, 6) F(uint16_t, nullStreamId)
#define CUPTI_ABI_stream(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, contextId) F(uint32_t, streamId) GAP(after_id, 4) \
    F(uint32_t, flag)
#define CUPTI_ABI_event(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, correlationId) F(uint32_t, contextId) F(uint32_t, streamId) \
    F(uint32_t, eventId)
#define CUPTI_ABI_wait(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, type) GAP(after_type, 16) F(uint32_t, correlationId) \
    F(uint32_t, contextId) F(uint32_t, streamId) F(uint32_t, cudaEventId) \
    L(uint64_t, cudaEventSyncId)
#define CUPTI_ABI_memory(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, memoryOperationType) F(uint32_t, memoryKind) \
    F(uint32_t, correlationId) F(uint64_t, address) F(uint64_t, bytes) F(uint64_t, timestamp) \
    GAP(after_time, 24) F(const char *, name) GAP(after_name, 8) \
    F(struct cupti_pool_state, memoryPoolConfig)
#define CUPTI_ABI_pool(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, memoryPoolOperationType) F(uint32_t, memoryPoolType) \
    GAP(after_type, 20) F(uint64_t, address) F(uint64_t, size) GAP(after_size, 8) \
    F(uint64_t, timestamp)
#define CUPTI_ABI_overhead(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, overheadKind) F(uint32_t, objectKind) \
    F(struct cupti_object_id, objectId) F(uint64_t, start) F(uint64_t, end)
#define CUPTI_ABI_unified(F, L, GAP) \
    F(uint32_t, kind) F(uint32_t, counterKind) F(uint64_t, value) F(uint64_t, start) \
    F(uint64_t, end) F(uint64_t, address) F(uint32_t, srcId) F(uint32_t, dstId)

/* With NVIDIA's name for each, in CUDA 12.1. */
#define CUPTI_ABI_RECORDS(X) \
    X(kernel, CUpti_ActivityKernel9) X(child_kernel, CUpti_ActivityCdpKernel) \
    X(copy, CUpti_ActivityMemcpy5) X(peer_copy, CUpti_ActivityMemcpyPtoP4) \
    X(memset, CUpti_ActivityMemset4) X(graph, CUpti_ActivityGraphTrace) \
    X(device, CUpti_ActivityDevice4) X(context, CUpti_ActivityContext) \
    X(stream, CUpti_ActivityStream) X(event, CUpti_ActivityCudaEvent) \
    X(wait, CUpti_ActivitySynchronization) X(memory, CUpti_ActivityMemory3) \
    X(pool, CUpti_ActivityMemoryPool2) X(overhead, CUpti_ActivityOverhead) \
    X(unified, CUpti_ActivityUnifiedMemoryCounter2)
#define CUPTI_ABI_OTHER_STRUCTURES(X) \
    X(callback, CUpti_CallbackData) X(resource, CUpti_ResourceData) \
    X(graph_data, CUpti_GraphData) X(unified_config, CUpti_ActivityUnifiedMemoryCounterConfig)
/* clang-format on */

#define CUPTI_ABI_CONSTANT(name, value) CUPTI_ABI_##name = (value),
enum { CUPTI_ABI_CONSTANTS(CUPTI_ABI_CONSTANT) CUPTI_ABI_LATER_CONSTANTS(CUPTI_ABI_CONSTANT) };

struct cupti_uuid {
    uint8_t bytes[16];
};

struct cupti_pool_state {
    uint32_t memoryPoolType;
    uint64_t address, releaseThreshold, size, utilizedSize;
};

struct cupti_object_id {
    uint32_t processId, threadId, unused;
};

struct cupti_notification {
    uint32_t result;
    const char *message;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): these are declarations. */
#define CUPTI_ABI_FIELD(type, name) type name;
#define CUPTI_ABI_GAP(name, size) char name[size];
#define CUPTI_ABI_STRUCTURE(name, theirs) \
    struct cupti_##name { \
        CUPTI_ABI_##name(CUPTI_ABI_FIELD, CUPTI_ABI_FIELD, CUPTI_ABI_GAP) \
    };
#define CUPTI_ABI_MEMBER(name, theirs) struct cupti_##name name;
/* NOLINTEND(bugprone-macro-parentheses) */

CUPTI_ABI_RECORDS(CUPTI_ABI_STRUCTURE)
CUPTI_ABI_OTHER_STRUCTURES(CUPTI_ABI_STRUCTURE)

union cupti_record {
    uint32_t kind;
    CUPTI_ABI_RECORDS(CUPTI_ABI_MEMBER)
};
