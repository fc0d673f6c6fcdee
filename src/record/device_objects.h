/* A process's devices, queues, events and memory, by the handles that it knows them by. */
#pragma once

#include "model/device_clock.h"
#include "model/work.h"
#include "record/parsed.h"

struct known_device {
    struct device *device;
    struct device_clock clock;
};

struct known_context {
    int64_t number;
    char *name; /* the program's, or NULL */
    VEC(struct context *) on_devices;
};

struct known_stream {
    struct stream *stream;
    struct known_device *device;
};

struct known_graph {
    int64_t number, node_count;
    struct buffer kernels; /* their names */
};

struct region {
    uint64_t address, size;
    enum wire_memory memory;
};

struct devices {
    struct map devices, contexts, streams, graphs;
    struct map names; /* given to memory, or to a device that has no queue yet */
    struct map events; /* the work that each event stands for */
    struct map launched; /* by correlation, until the times come */
    struct launched *first_held, *last_held; /* their times came before a signal that they needed */
    VEC(struct region) regions; /* by address */
    int64_t last_context, last_stream, last_graph;
};

struct devices *devices_of(struct process *process);
void devices_free(struct devices *devices);

void devices_add_context(struct devices *devices, uint64_t handle);
struct known_stream *devices_add_stream(struct process *process, enum wire_source source,
                                        const struct wire_stream *stream, const char *device_name);
struct known_graph *devices_add_graph(struct devices *devices, uint64_t handle);
void devices_add_graph_node(struct devices *devices, uint64_t graph, const char *kernel);
void devices_set_name(struct devices *devices, const struct wire_object *object, const char *name);

void devices_update_region(struct devices *devices, const struct wire_region *region);
/* NULL if the address is in none. */
const struct region *devices_find_region(const struct devices *devices, uint64_t address);
