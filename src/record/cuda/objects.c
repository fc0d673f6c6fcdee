#include "record/cuda/objects.h"

enum { MOST_DEVICES = 1024, MOST_NODES = 1 << 21 };

/* Under this id goes the name of the legacy stream, whose handle is 0 or 1 in every context. */
#define LEGACY_STREAM UINT64_MAX

struct cuda_device *cuda_device(struct cuda *cuda, uint32_t id)
{
    struct cuda_device *known = map_get(&cuda->devices, id);
    if (!known) {
        map_put(&cuda->devices, id, known = NEW(struct cuda_device));
        known->device = device_create(cuda->model, cuda->process->track, "cuda", id, NULL);
    }
    return known;
}

struct cuda_context *cuda_context(struct cuda *cuda, uint32_t id)
{
    struct cuda_context *known = map_get(&cuda->contexts, id);
    if (!known)
        map_put(&cuda->contexts, id, known = xmemdup(&(struct cuda_context){id}, sizeof *known));
    return known;
}

struct cuda_stream *cuda_stream(struct cuda *cuda, uint32_t context, uint32_t id)
{
    uint64_t key = (uint64_t)context << 32 | id;
    struct cuda_stream *known = map_get(&cuda->streams, key);
    if (!known) {
        known = xmemdup(&(struct cuda_stream){id, cuda_context(cuda, context)}, sizeof *known);
        map_put(&cuda->streams, key, known);
    }
    return known;
}

static void apply_stream_name(struct cuda *cuda, const struct cuda_stream *stream)
{
    const char *name = map_get(&cuda->stream_names,
                               stream->context->legacy == stream ? LEGACY_STREAM : stream->id);
    if (name && stream->stream)
        device_node_rename(stream->stream->device, &stream->stream->node, name);
}

static void apply_context_name(const struct cuda_context *context)
{
    if (context->name && context->context)
        device_node_rename(context->context->device, &context->context->node, context->name);
}

struct stream *cuda_stream_rows(struct cuda *cuda, struct cuda_stream *stream, uint32_t device)
{
    struct cuda_context *context = stream->context;
    if (LIKELY(stream->stream))
        return stream->stream;
    if (!context->context) {
        context->context = context_create(cuda_device(cuda, device)->device, context->id);
        apply_context_name(context);
    }
    stream->stream = stream_create(context->context, stream->id, true);
    apply_stream_name(cuda, stream);
    return stream->stream;
}

struct stream *cuda_unified_rows(struct cuda *cuda, uint32_t device)
{
    struct cuda_device *known = cuda_device(cuda, device);
    if (!known->unified) {
        struct context *context = context_create(known->device, 0);
        device_node_rename(known->device, &context->node, "Unified memory");
        known->unified = stream_create(context, 0, false);
    }
    return known->unified;
}

void cuda_describe_device(struct cuda *cuda, const struct cupti_device *record, const char *name)
{
    if (!record->isCudaVisible)
        return;
    struct cuda_device *known = cuda_device(cuda, record->id);
    known->multiprocessor = (struct multiprocessor){
        record->computeCapabilityMajor,        record->computeCapabilityMinor,
        record->maxWarpsPerMultiprocessor,     record->maxBlocksPerMultiprocessor,
        record->maxRegistersPerMultiprocessor, record->maxSharedMemoryPerMultiprocessor};
    memcpy(known->device->uuid, record->uuid.bytes, sizeof record->uuid);
    known->device->has_uuid = memcmp(&record->uuid, &(struct cupti_uuid){0}, sizeof record->uuid);
    if (*name)
        replace_string(&known->device->own_name, name);
    if (*name && !known->is_named_by_user)
        device_node_rename(known->device, &known->device->node, name);
}

/* To free. */
static char *with_pid(const struct cuda *cuda, const char *name)
{
    struct buffer text = {0};
    for (const char *mark; (mark = strstr(name, "%p")); name = mark + strlen("%p")) {
        buffer_add(&text, name, (size_t)(mark - name));
        buffer_add_decimal(&text, cuda->process->pid);
    }
    buffer_add_text(&text, name);
    return buffer_text(&text);
}

void cuda_name_object(struct cuda *cuda, const struct wire_object *object, const char *name)
{
    uintptr_t stream = (uintptr_t)map_get(&cuda->stream_ids, object->handle);
    uintptr_t context = (uintptr_t)map_get(&cuda->context_ids, object->handle);
    char *text = with_pid(cuda, name);
    if (object->kind == WIRE_OBJECT_DEVICE && object->handle < MOST_DEVICES) {
        struct cuda_device *known = cuda_device(cuda, (uint32_t)object->handle);
        known->is_named_by_user = true;
        device_node_rename(known->device, &known->device->node, text);
    } else if (object->kind == WIRE_OBJECT_CONTEXT && context) {
        struct cuda_context *known = cuda_context(cuda, (uint32_t)context - 1);
        replace_string(&known->name, text);
        apply_context_name(known);
    } else if (object->kind == WIRE_OBJECT_STREAM && (stream || object->handle <= 1)) {
        free(map_put(&cuda->stream_names, stream ? stream - 1 : LEGACY_STREAM, xstrdup(text)));
        map_each (slot, &cuda->streams)
            apply_stream_name(cuda, slot->value);
    }
    free(text);
}

static void put_node(struct cuda *cuda, uint64_t id, const struct cuda_node *node)
{
    if (cuda->nodes.count < MOST_NODES)
        free(map_put(&cuda->nodes, id, xmemdup(node, sizeof *node)));
    else
        model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, "too_many_nodes", .count = 1),
                       "nodes of graphs beyond the first two million are not tied to their ranges");
}

static int compare_starts(const void *left, const void *right)
{
    const struct nested_span *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->id, b->id);
}

void cuda_capture_node(struct cuda *cuda, uint64_t id, const struct thread *thread)
{
    VEC(struct nested_span) ranges = {0};
    struct buffer names = {0};
    vec_each (channel, &thread->channels[0])
        if (channel->kind == KIND_RANGE && channel->nest)
            vec_each (range, &channel->nest->open)
                *vec_push(&ranges) = *range;
    vec_sort(&ranges, compare_starts);
    vec_each (range, &ranges) {
        const char *name = store_recall_label_name(cuda->model->store, range->label);
        buffer_format(&names, "%s%s", names.count ? " > " : "", name ? name : "…");
    }
    if (ranges.count)
        put_node(cuda, id,
                 &(struct cuda_node){{vec_last(&ranges).id, vec_last(&ranges).ts},
                                     model_string(cuda->model, buffer_text(&names))});
    vec_free(&ranges);
    vec_free(&names);
}

void cuda_clone_node(struct cuda *cuda, uint64_t id, uint64_t original)
{
    const struct cuda_node *node = map_get(&cuda->nodes, original);
    if (node)
        put_node(cuda, id, node);
}

static void free_context(void *value)
{
    struct cuda_context *context = value;
    vec_free(&context->busy);
    free(context->name);
    free(context);
}

static void free_stream(void *value)
{
    vec_free(&((struct cuda_stream *)value)->awaited);
    free(value);
}

void cuda_objects_free(struct cuda *cuda)
{
    map_free(&cuda->devices, free);
    map_free(&cuda->contexts, free_context);
    map_free(&cuda->streams, free_stream);
    map_free(&cuda->nodes, free);
    map_free(&cuda->stream_names, free);
    map_free(&cuda->stream_ids, NULL);
    map_free(&cuda->context_ids, NULL);
    map_free(&cuda->graphs, NULL);
}
