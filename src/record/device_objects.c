#include "record/device_objects.h"

#include <inttypes.h>
#include <stdio.h>

enum { GRAPH_KERNEL_NAME_BYTES = 1000, REGIONS_SEARCHED = 8 };

struct devices *devices_of(struct process *process)
{
    if (!process->devices)
        process->devices = NEW(struct devices);
    return process->devices;
}

static void free_context(void *pointer)
{
    struct known_context *context = pointer;
    if (context) {
        vec_free(&context->on_devices);
        free(context->name);
    }
    free(context);
}

static void free_graph(void *pointer)
{
    struct known_graph *graph = pointer;
    if (graph)
        vec_free(&graph->kernels);
    free(graph);
}

static void free_stream(void *pointer)
{
    struct known_stream *known = pointer;
    if (known)
        stream_release_work(known->stream);
    free(known);
}

void devices_free(struct devices *devices)
{
    map_free(&devices->devices, free);
    map_free(&devices->contexts, free_context);
    map_free(&devices->streams, free_stream);
    map_free(&devices->graphs, free_graph);
    map_free(&devices->names, free);
    map_free(&devices->events, NULL);
    map_free(&devices->launched, NULL);
    vec_free(&devices->regions);
    free(devices);
}

/* A driver reuses handles, so each new object displaces whatever had its handle before. */
void devices_add_context(struct devices *devices, uint64_t handle)
{
    struct known_context *context = NEW(struct known_context);
    context->number = ++devices->last_context;
    free_context(map_put(&devices->contexts, handle, context));
}

static struct known_device *find_device(struct process *process, enum wire_source source,
                                        uint64_t handle, const char *name)
{
    struct devices *devices = process->devices;
    struct known_device *known = map_get(&devices->devices, handle);
    if (known)
        return known;
    const char *given_name = map_get(&devices->names, handle);
    int64_t number = (int64_t)devices->devices.count;
    known = NEW(struct known_device);
    known->device = device_create(process->recording->model, process->track,
                                  wire_source_name(source), number, given_name ? given_name : name);
    snprintf(known->clock.domain, sizeof known->clock.domain, "pid %" PRId64 " device %" PRId64,
             process->pid, number);
    known->clock.guesses[0] =
        timebase_offset_of(&process->recording->timebase, CLOCK_MONOTONIC_RAW);
    known->clock.guesses[1] = timebase_offset_of(&process->recording->timebase, CLOCK_MONOTONIC);
    map_put(&devices->devices, handle, known);
    return known;
}

static struct context *find_context(struct devices *devices, uint64_t handle, struct device *device)
{
    if (!map_get(&devices->contexts, handle))
        devices_add_context(devices, handle);
    struct known_context *known = map_get(&devices->contexts, handle);
    vec_each (context, &known->on_devices)
        if ((*context)->device == device)
            return *context;
    struct context *context = context_create(device, known->number);
    if (known->name)
        device_node_rename(device, &context->node, known->name);
    *vec_push(&known->on_devices) = context;
    return context;
}

struct known_stream *devices_add_stream(struct process *process, enum wire_source source,
                                        const struct wire_stream *stream, const char *device_name)
{
    struct devices *devices = devices_of(process);
    struct known_stream *known = NEW(struct known_stream);
    known->device = find_device(process, source, stream->device, device_name);
    known->stream = stream_create(find_context(devices, stream->context, known->device->device),
                                  ++devices->last_stream, stream->in_order);
    free_stream(map_put(&devices->streams, stream->stream, known));
    return known;
}

struct known_graph *devices_add_graph(struct devices *devices, uint64_t handle)
{
    struct known_graph *graph = NEW(struct known_graph);
    graph->number = ++devices->last_graph;
    free_graph(map_put(&devices->graphs, handle, graph));
    return graph;
}

void devices_add_graph_node(struct devices *devices, uint64_t graph, const char *kernel)
{
    struct known_graph *known = map_get(&devices->graphs, graph);
    if (!known)
        return;
    known->node_count++;
    if (!*kernel || known->kernels.count > GRAPH_KERNEL_NAME_BYTES)
        return;
    buffer_format(&known->kernels, "%s%s", known->kernels.count ? ", " : "", kernel);
    if (known->kernels.count > GRAPH_KERNEL_NAME_BYTES)
        buffer_add_text(&known->kernels, ", …");
}

void devices_set_name(struct devices *devices, const struct wire_object *object, const char *name)
{
    struct known_device *device = map_get(&devices->devices, object->handle);
    struct known_context *context = map_get(&devices->contexts, object->handle);
    struct known_stream *stream = map_get(&devices->streams, object->handle);
    if (object->kind == WIRE_OBJECT_DEVICE && device) {
        device_node_rename(device->device, &device->device->node, name);
    } else if (object->kind == WIRE_OBJECT_CONTEXT && context) {
        replace_string(&context->name, name);
        vec_each (part, &context->on_devices)
            device_node_rename((*part)->device, &(*part)->node, name);
    } else if (object->kind == WIRE_OBJECT_STREAM && stream) {
        device_node_rename(stream->stream->device, &stream->stream->node, name);
    } else if (object->kind == WIRE_OBJECT_DEVICE || object->kind == WIRE_OBJECT_MEMORY) {
        free(map_put(&devices->names, object->handle, xstrdup(name)));
    }
}

/* How many regions begin at or before the address. */
static size_t regions_up_to(const struct devices *devices, uint64_t address)
{
    size_t low = 0, high = devices->regions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (devices->regions.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void devices_update_region(struct devices *devices, const struct wire_region *region)
{
    vec_reserve(&devices->regions, 1);
    size_t before = regions_up_to(devices, region->address);
    struct region *after = devices->regions.items + before;
    size_t after_bytes = (devices->regions.count - before) * sizeof *after;
    if (region->size) {
        memmove(after + 1, after, after_bytes);
        *after = (struct region){region->address, region->size, (enum wire_memory)region->memory};
        devices->regions.count++;
    } else if (before && after[-1].address == region->address) {
        memmove(after - 1, after, after_bytes);
        devices->regions.count--;
    }
}

const struct region *devices_find_region(const struct devices *devices, uint64_t address)
{
    /* Parts of one buffer may be mapped within each other, so the nearest need not hold it. */
    size_t before = regions_up_to(devices, address);
    for (size_t back = 1; back <= MIN(before, REGIONS_SEARCHED); back++) {
        const struct region *region = &devices->regions.items[before - back];
        if (address - region->address < region->size)
            return region;
    }
    return NULL;
}
