#include "record/cuda/work.h"

#include "model/cupti_kinds.h"
#include "record/cuda/calls.h"
#include "record/cuda/objects.h"

enum { MOST_ARGS = 24, MOST_NAME_BYTES = 64 << 20 };

/* What all kinds of work have, and room for the arguments of any. */
struct piece {
    uint64_t start, end, node;
    uint32_t device, context, stream, correlation;
    bool is_child, is_blocking;
    int64_t grid, parent_grid;
    struct work_type type;
    size_t arg_count;
    struct arg args[MOST_ARGS];
};

/* Not by an initialiser, which would clear the arguments too. */
#define BEGIN_PIECE(piece, record, node_) \
    begin_piece(piece, (record)->start, (record)->end, node_, \
                (uint32_t[]){(record)->deviceId, (record)->contextId, (record)->streamId, \
                             (record)->correlationId})

static void begin_piece(struct piece *piece, uint64_t start, uint64_t end, uint64_t node,
                        const uint32_t *ids)
{
    memset(piece, 0, offsetof(struct piece, args));
    piece->start = start;
    piece->end = end;
    piece->node = node;
    piece->device = ids[0];
    piece->context = ids[1];
    piece->stream = ids[2];
    piece->correlation = ids[3];
}

static void add_arg(struct cuda *cuda, struct piece *piece, enum wire_key key, enum arg_type type,
                    int64_t value)
{
    piece->args[piece->arg_count++] =
        (struct arg){labels_key(&cuda->process->recording->labels, key), type, value};
}

#define ADD_INT(key, value) add_arg(cuda, piece, WIRE_KEY_##key, ARG_INT, (int64_t)(value))

static void add_remark(struct cuda *cuda, struct piece *piece, enum wire_key key, const char *text)
{
    if (text)
        add_arg(cuda, piece, key, ARG_TEXT, model_string(cuda->model, text));
}

void cuda_work_free(struct cuda *cuda)
{
    vec_each (name, &cuda->kernel_names)
        free(name->readable);
    vec_free(&cuda->kernel_names);
    interner_free(&cuda->mangled_names);
    demangler_free(&cuda->demangler);
    cuda->mangled_names = (struct interner){0};
    cuda->demangler = (struct demangler){0};
}

static void name_kernel(struct cuda *cuda, struct piece *piece, const char *mangled)
{
    bool is_new;
    if (cuda->mangled_names.bytes_held > MOST_NAME_BYTES)
        cuda_work_free(cuda);
    uint32_t index = interner_add(&cuda->mangled_names, mangled, strlen(mangled), &is_new);
    if (is_new) {
        const char *readable = demangle(&cuda->demangler, mangled);
        *vec_push(&cuda->kernel_names) = (struct kernel_name){
            xstrdup(readable), readable == mangled ? 0 : model_string(cuda->model, mangled)};
    }
    struct kernel_name *name = &cuda->kernel_names.items[index];
    piece->type = (struct work_type){KIND_KERNEL, name->readable, .memo = &name->memo};
    if (name->mangled)
        add_arg(cuda, piece, WIRE_KEY_mangled_name, ARG_TEXT, name->mangled);
}

static void add_occupancy(struct cuda *cuda, struct piece *piece, const struct cupti_kernel *kernel)
{
    struct multiprocessor unit = cuda_device(cuda, kernel->deviceId)->multiprocessor;
    if (kernel->isSharedMemoryCarveoutRequested && kernel->sharedMemoryExecuted)
        unit.shared_bytes = kernel->sharedMemoryExecuted;
    struct block_needs needs = {
        (uint64_t)kernel->blockX * (uint64_t)kernel->blockY * (uint64_t)kernel->blockZ,
        kernel->registersPerThread,
        (uint64_t)(uint32_t)kernel->staticSharedMemory + (uint32_t)kernel->dynamicSharedMemory};
    struct occupancy occupancy = occupancy_of(&unit, needs);
    if (!occupancy.blocks)
        return;
    ADD_INT(resident_blocks, occupancy.blocks);
    add_arg(cuda, piece, WIRE_KEY_theoretical_occupancy, ARG_REAL, double_bits(occupancy.percent));
}

static void read_kernel(struct cuda *cuda, struct piece *piece, const struct cupti_kernel *kernel,
                        const char *name)
{
    BEGIN_PIECE(piece, kernel, kernel->graphNodeId);
    ADD_INT(grid_x, kernel->gridX);
    ADD_INT(grid_y, kernel->gridY);
    ADD_INT(grid_z, kernel->gridZ);
    ADD_INT(block_x, kernel->blockX);
    ADD_INT(block_y, kernel->blockY);
    ADD_INT(block_z, kernel->blockZ);
    ADD_INT(registers, kernel->registersPerThread);
    ADD_INT(static_shared_memory, kernel->staticSharedMemory);
    ADD_INT(dynamic_shared_memory, kernel->dynamicSharedMemory);
    if (kernel->localMemoryPerThread)
        ADD_INT(local_memory, kernel->localMemoryPerThread);
    if (kernel->clusterX) {
        ADD_INT(cluster_x, kernel->clusterX);
        ADD_INT(cluster_y, kernel->clusterY);
        ADD_INT(cluster_z, kernel->clusterZ);
    }
    add_occupancy(cuda, piece, kernel);
    name_kernel(cuda, piece, name);
}

static void read_child_kernel(struct cuda *cuda, struct piece *piece,
                              const struct cupti_child_kernel *child, const char *name)
{
    struct cupti_kernel kernel = {
        .registersPerThread = child->registersPerThread, .start = child->start, .end = child->end};
    /* From the device to the grid's id, the two are alike. */
    memcpy((char *)&kernel + offsetof(struct cupti_kernel, deviceId),
           (const char *)child + offsetof(struct cupti_child_kernel, deviceId),
           offsetof(struct cupti_kernel, name) - offsetof(struct cupti_kernel, deviceId));
    read_kernel(cuda, piece, &kernel, name);
    piece->is_child = true;
    piece->grid = child->gridId;
    piece->parent_grid = child->parentGridId;
}

/* Peer copies begin alike. */
static void describe_copy(struct cuda *cuda, struct piece *piece, const struct cupti_copy *copy)
{
    struct cupti_copy_kind kind = cupti_copy_kind(copy->copyKind, copy->srcKind, copy->dstKind);
    piece->type = kind.type;
    piece->is_blocking =
        !(copy->flags & CUPTI_ABI_ACTIVITY_FLAG_MEMCPY_ASYNC) || kind.type.to == MEMORY_PAGEABLE;
    ADD_INT(bytes, copy->bytes);
    add_remark(cuda, piece, WIRE_KEY_src_kind, kind.from_remark);
    add_remark(cuda, piece, WIRE_KEY_dst_kind, kind.to_remark);
}

static void read_graph(struct cuda *cuda, struct piece *piece, const struct cupti_graph *graph)
{
    uintptr_t original = (uintptr_t)map_get(&cuda->graphs, graph->graphId);
    BEGIN_PIECE(piece, graph, 0);
    piece->type =
        (struct work_type){KIND_GRAPH, .graph = original ? (int64_t)original - 1 : graph->graphId,
                           .graph_exec = graph->graphId};
}

static bool read_piece(struct cuda *cuda, struct piece *piece, const union cupti_record *record,
                       const char *name)
{
    switch (record->kind) {
    case CUPTI_ABI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ABI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        read_kernel(cuda, piece, &record->kernel, name);
        return true;
    case CUPTI_ABI_ACTIVITY_KIND_CDP_KERNEL:
        read_child_kernel(cuda, piece, &record->child_kernel, name);
        return true;
    case CUPTI_ABI_ACTIVITY_KIND_MEMCPY:
        BEGIN_PIECE(piece, &record->copy, record->copy.graphNodeId);
        describe_copy(cuda, piece, &record->copy);
        return true;
    case CUPTI_ABI_ACTIVITY_KIND_MEMCPY2:
        BEGIN_PIECE(piece, &record->peer_copy, record->peer_copy.graphNodeId);
        describe_copy(cuda, piece, &record->copy);
        ADD_INT(src_device, record->peer_copy.srcDeviceId);
        ADD_INT(dst_device, record->peer_copy.dstDeviceId);
        return true;
    case CUPTI_ABI_ACTIVITY_KIND_MEMSET:
        BEGIN_PIECE(piece, &record->memset, record->memset.graphNodeId);
        piece->type.kind = KIND_MEMSET;
        ADD_INT(bytes, record->memset.bytes);
        add_remark(cuda, piece, WIRE_KEY_src_memory, cupti_memory_name(record->memset.memoryKind));
        return true;
    case CUPTI_ABI_ACTIVITY_KIND_GRAPH_TRACE:
        read_graph(cuda, piece, &record->graph);
        return true;
    default:
        return false;
    }
}

static void note_further_stream(struct cuda_call *call, struct cuda_stream *stream)
{
    struct cuda_call_extras *extras = cuda_call_extras(call);
    vec_each (known, &extras->streams)
        if (*known == stream)
            return;
    *vec_push(&extras->streams) = stream;
}

static void add_to_call(struct cuda *cuda, struct cuda_call *call, const struct piece *piece,
                        struct cuda_stream *stream, struct event_ref work)
{
    if (piece->is_child) {
        *vec_push(&cuda_call_extras(call)->children) =
            (struct child_kernel){piece->grid, piece->parent_grid, work};
        return;
    }
    model_link(cuda->model, LINK_LAUNCH, call->span.id, call->span.ts, work.id, work.ts);
    if (call->role == WIRE_CUDA_ALLOCATES)
        return;
    if (call->stream && call->stream != stream)
        note_further_stream(call, stream);
    else
        call->stream = stream;
    if (!call->first.id || work.ts < call->first.ts)
        call->first = work;
    if (!call->last.id || work.end > call->last.end)
        call->last = work;
    call->is_graph |= piece->node != 0;
    if (piece->is_blocking && !piece->node)
        call->order = ORDER_HOST_WAITS_OWN_WORK;
}

void cuda_add_work(struct cuda *cuda, const union cupti_record *record, const char *name,
                   int64_t now)
{
    struct piece room, *piece = &room;
    if (!read_piece(cuda, piece, record, name))
        return;
    struct cuda_call *call = cuda_hear_of_call(cuda, piece->correlation, now);
    if (!piece->start || piece->end < piece->start) {
        model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, "device_work_untimed", .count = 1,
                                       .bearing = BEARS_ON_ITS_MOMENT, .timed = true,
                                       .ts = call ? call->span.ts : now),
                       "CUPTI gave no times for work: it had not ended with its process, or the "
                       "device had no memory to spare");
        return;
    }
    const struct cuda_node *node = piece->node ? map_get(&cuda->nodes, piece->node) : NULL;
    ADD_INT(correlation, piece->correlation);
    if (piece->node)
        ADD_INT(graph_node_id, piece->node);
    if (node)
        add_arg(cuda, piece, WIRE_KEY_captured_in, ARG_TEXT, node->ranges);

    struct cuda_stream *stream = cuda_stream(cuda, piece->context, piece->stream);
    struct event event = {.ts = cuda_time(cuda, piece->start),
                          .dur = (int64_t)MIN(piece->end - piece->start, INT64_MAX),
                          .args = piece->args,
                          .arg_count = piece->arg_count};
    struct event_ref work =
        stream_add_work(cuda_stream_rows(cuda, stream, piece->device), &piece->type, event);
    if (node)
        model_link(cuda->model, LINK_PARENT, node->range.id, node->range.ts, work.id, work.ts);
    if (call)
        add_to_call(cuda, call, piece, stream, work);
    else if (!cuda->model->store->is_spool)
        model_diagnose(
            CUDA_DIAGNOSTIC(cuda, NOTE, "launch_unknown", .count = 1, .timed = true, .ts = work.ts),
            "device work is linked to no call: that came before the recording, or is not "
            "known to launch any");
}
