#include "model/device.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/work.h"

struct device *device_create(struct model *model, uint32_t process, const char *source,
                             int64_t number, const char *name)
{
    struct device *device = NEW(struct device);
    device->node = (struct device_node){.kind = "device", .number = number};
    device->node.name = name && *name ? xstrdup(name) : xformat("Device %" PRId64, number);
    device->own_name = xstrdup(device->node.name);
    device->model = model;
    device->process = process;
    device->source = xstrdup(source);
    *vec_push(&model->devices) = device;
    return device;
}

struct context *context_create(struct device *device, int64_t number)
{
    struct context *context = NEW(struct context);
    context->node = (struct device_node){.parent = &device->node, .kind = "context"};
    context->node.number = number;
    context->node.name = xformat("Context %" PRId64, number);
    context->device = device;
    *vec_push(&device->contexts) = context;
    return context;
}

struct stream *stream_create(struct context *context, int64_t number, bool in_order)
{
    struct stream *stream = NEW(struct stream);
    stream->node = (struct device_node){.parent = &context->node, .kind = "stream"};
    stream->node.number = number;
    stream->node.name = xformat("Stream %" PRId64, number);
    stream->device = context->device;
    stream->in_order = in_order;
    *vec_push(&context->device->streams) = stream;
    return stream;
}

void device_node_rename(struct device *device, struct device_node *node, const char *name)
{
    replace_string(&node->name, name);
    model_rename(device->model, node->track, name);
}

void device_free(struct device *device)
{
    vec_each (each, &device->streams) {
        struct stream *stream = *each;
        stream_release_work(stream);
        interner_free(&stream->row_keys);
        vec_free(&stream->rows);
        free(stream->node.name);
        free(stream);
    }
    vec_each (context, &device->contexts) {
        free((*context)->node.name);
        free(*context);
    }
    vec_free(&device->streams);
    vec_free(&device->contexts);
    free(device->node.name);
    free(device->own_name);
    free(device->source);
    free(device);
}

/* Shows a context or a stream: folded while alone, and unfolding the first when it is second. */
static void show_child(struct model *model, struct device_node *node, bool is_stream)
{
    struct device_node *parent = node->parent;
    struct track track = model_child_of(model, parent->track, node->kind, node->name);
    *(is_stream ? &track.stream : &track.context) = node->number;
    track.flags = TRACK_ROLLS_UP | (parent->children_shown ? 0 : TRACK_FOLDED);
    if (is_stream && !((struct stream *)node)->in_order)
        track.flags |= TRACK_UNORDERED;
    node->track = model_put_track(model, track);

    if (++parent->children_shown == 1) {
        parent->first_child_track = node->track;
    } else if (parent->children_shown == 2) {
        struct track first = *catalog_track(&model->store->catalog, parent->first_child_track);
        first.flags &= ~(uint32_t)TRACK_FOLDED;
        model_put_track(model, first);
        if (is_stream)
            model_add_named_track(model, parent->track, "all_streams", "All streams",
                                  TRACK_MIRRORS_PARENT);
    }
}

uint32_t device_track(struct device *device)
{
    if (!device->node.track) {
        struct track track =
            model_child_of(device->model, device->process, device->node.kind, device->node.name);
        track.device = device->node.number;
        device->node.track = model_put_track(device->model, track);
    }
    return device->node.track;
}

uint32_t stream_track(struct stream *stream)
{
    struct device *device = stream->device;
    device_track(device);
    if (!stream->node.parent->track)
        show_child(device->model, stream->node.parent, false);
    if (!stream->node.track)
        show_child(device->model, &stream->node, true);
    return stream->node.track;
}

/* Finds or adds a row under the stream. */
static uint32_t row_under(struct stream *stream, uint32_t parent, const char *kind,
                          const char *name, uint32_t color)
{
    struct model *model = stream->device->model;
    struct buffer *key = &model->store->scratch;
    key->count = 0;
    buffer_add(key, &parent, sizeof parent);
    buffer_add_text(key, name);
    bool is_new;
    uint32_t index = interner_add(&stream->row_keys, key->items, key->count, &is_new);
    if (is_new) {
        struct track track = model_child_of(model, parent, kind, name);
        track.flags = TRACK_ROLLS_UP;
        track.color = color;
        uint32_t added = model_put_track(model, track);
        *vec_push(&stream->rows) = added;
    }
    return stream->rows.items[index];
}

static const struct {
    const char *name, *side;
} memory_kinds[] = {
    [MEMORY_UNKNOWN] = {NULL, "Unknown"},     [MEMORY_HOST] = {"host", "Host"},
    [MEMORY_PAGEABLE] = {"pageable", "Host"}, [MEMORY_PINNED] = {"pinned", "Host"},
    [MEMORY_DEVICE] = {"device", "Device"},   [MEMORY_MANAGED] = {"managed", "Device"},
    [MEMORY_ARRAY] = {"array", "Array"},      [MEMORY_PEER] = {"peer", "Peer"},
};

static bool is_on_host(enum memory_kind kind)
{
    return kind == MEMORY_HOST || kind == MEMORY_PAGEABLE || kind == MEMORY_PINNED;
}

/* Green towards the device, violet back, blue within; paler where the memory is pageable. */
static uint32_t copy_color(const struct work_type *type)
{
    if (is_on_host(type->from) == is_on_host(type->to))
        return 0xff4a90b8;
    if (is_on_host(type->from))
        return type->from == MEMORY_PAGEABLE ? 0xff8cc9a0 : 0xff2e9e5b;
    return type->to == MEMORY_PAGEABLE ? 0xffc4a2dd : 0xff8e54bd;
}

struct placement {
    uint32_t track;
    const char *name;
    char standard_name[48];
    struct arg args[3];
    size_t arg_count;
};

static void place_copy(struct stream *stream, uint32_t memory_row, const struct work_type *type,
                       struct placement *out)
{
    struct model *model = stream->device->model;
    char direction[24], row_name[96];
    snprintf(direction, sizeof direction, "%s-to-%s", memory_kinds[type->from].side,
             memory_kinds[type->to].side);
    snprintf(out->standard_name, sizeof out->standard_name, "memcpy %s", direction);
    out->name = type->name ? type->name : out->standard_name;

    bool pageable = type->from == MEMORY_PAGEABLE || type->to == MEMORY_PAGEABLE;
    bool pinned = type->from == MEMORY_PINNED || type->to == MEMORY_PINNED;
    /* A map moves data only if the driver sees a need, so it has rows of its own. */
    bool is_mapping = strcmp(out->name, "map") == 0 || strcmp(out->name, "unmap") == 0;
    snprintf(row_name, sizeof row_name, "%s%s", is_mapping ? "Maps" : direction,
             pageable ? " (pageable)"
             : pinned ? " (pinned)"
                      : "");
    out->track = row_under(stream, memory_row, "memcpy", row_name, copy_color(type));

    out->args[out->arg_count++] = model_text_arg(model, "direction", direction);
    if (type->from != MEMORY_UNKNOWN)
        out->args[out->arg_count++] =
            model_text_arg(model, "src_memory", memory_kinds[type->from].name);
    if (type->to != MEMORY_UNKNOWN)
        out->args[out->arg_count++] =
            model_text_arg(model, "dst_memory", memory_kinds[type->to].name);
}

static void place_graph(struct stream *stream, uint32_t graphs_row, const struct work_type *type,
                        struct placement *out)
{
    struct model *model = stream->device->model;
    char exec_name[48];
    snprintf(out->standard_name, sizeof out->standard_name, "Graph %" PRId64, type->graph);
    snprintf(exec_name, sizeof exec_name, "Graph exec %" PRId64, type->graph_exec);
    out->name = type->name ? type->name : out->standard_name;
    uint32_t graph_row = row_under(stream, graphs_row, "graph", out->standard_name, 0);
    out->track = row_under(stream, graph_row, "graph_exec", exec_name, 0);
    out->args[out->arg_count++] = model_int_arg(model, "graph_id", type->graph);
    out->args[out->arg_count++] = model_int_arg(model, "graph_exec_id", type->graph_exec);
}

static void place(struct stream *stream, const struct work_type *type, struct placement *out)
{
    uint32_t top = stream_track(stream);
    out->name = type->name ? type->name : event_kind_name(type->kind);
    out->arg_count = 0;
    switch (type->kind) {
    case KIND_KERNEL:
        top = row_under(stream, top, "kernels", "Kernels", 0);
        out->track = row_under(stream, top, "kernel", out->name, 0);
        break;
    case KIND_DRAW:
        top = row_under(stream, top, "draws", "Graphics", 0);
        out->track = row_under(stream, top, "draw", out->name, 0);
        break;
    case KIND_MEMCPY:
        place_copy(stream, row_under(stream, top, "memory", "Memory", 0), type, out);
        break;
    case KIND_MEMSET:
        top = row_under(stream, top, "memory", "Memory", 0);
        out->track = row_under(stream, top, "memset", "Memset", 0xffc9a23a);
        break;
    case KIND_GRAPH:
        place_graph(stream, row_under(stream, top, "graphs", "Graphs", 0), type, out);
        break;
    case KIND_VIDEO:
        out->track = row_under(stream, top, "video", "Video", 0);
        break;
    default:
        top = row_under(stream, top, "other", "Other", 0);
        out->track = row_under(stream, top, "other", out->name, 0);
    }
}

struct event_ref stream_add_work(struct stream *stream, const struct work_type *type,
                                 struct event event)
{
    struct model *model = stream->device->model;
    event.kind = type->kind;
    if (type->memo && type->memo->stream == stream) {
        event.track = type->memo->track;
        event.label = type->memo->label;
        return model_span(model, &event);
    }
    struct placement placement;
    place(stream, type, &placement);

    struct arg args[1100];
    size_t given = MIN(event.arg_count, COUNT_OF(args) - placement.arg_count);
    for (size_t i = 0; i < given + placement.arg_count; i++)
        args[i] = i < given ? event.args[i] : placement.args[i - given];
    event.args = args;
    event.arg_count = given + placement.arg_count;
    event.track = placement.track;
    event.label = model_label(
        model, (struct label){.name = placement.name, .source = stream->device->source});
    if (type->memo)
        *type->memo = (struct work_memo){stream, event.track, event.label};
    return model_span(model, &event);
}
