/* Device rows, the same for every vendor:
 *
 *   device > context > stream > Kernels > name
 *                             > Graphics > name
 *                             > Memory > direction
 *                             > Graphs > graph > exec
 *                    > All streams
 *
 * Work is stored on the leaves and rolls up. A row appears with its first work, and a context or
 * stream that has no sibling is folded away. The model owns all three kinds of object. */
#pragma once

#include "model/memory_kind.h"
#include "model/model.h"

/* Where work of one type went last, which spares the next its look-ups. It starts as zeros. */
struct work_memo {
    const struct stream *stream;
    uint32_t track, label;
};

/* What a piece of work is, as far as its row and its name depend on it. */
struct work_type {
    enum event_kind kind;
    const char *name; /* copies and memsets have a standard one if this is NULL */
    enum memory_kind from, to; /* copies */
    int64_t graph, graph_exec; /* graphs */
    struct work_memo *memo; /* kernels; may be NULL */
};

/* A device, context or stream. */
struct device_node {
    struct device_node *parent;
    const char *kind;
    char *name;
    int64_t number;
    uint32_t track; /* 0 until it has work */
    uint32_t first_child_track, children_shown;
};

struct stream {
    struct device_node node;
    struct device *device;
    bool in_order;
    struct interner row_keys;
    VEC(uint32_t) rows; /* by key */
    VEC(struct work *) recent; /* what a wait for the whole stream may depend on */
    struct work *barrier; /* the latest, if out of order */
};

struct context {
    struct device_node node;
    struct device *device;
};

struct device {
    struct device_node node;
    struct model *model;
    uint32_t process;
    char *source;
    char *own_name; /* its driver's, whatever the program calls it */
    uint8_t uuid[16];
    bool has_uuid;
    VEC(struct context *) contexts;
    VEC(struct stream *) streams;
};

/* `number` is the vendor's own. `name` may be NULL. */
struct device *device_create(struct model *model, uint32_t process, const char *source,
                             int64_t number, const char *name);
struct context *context_create(struct device *device, int64_t number);
struct stream *stream_create(struct context *context, int64_t number, bool in_order);
void device_node_rename(struct device *device, struct device_node *node, const char *name);

/* Each adds the row if there is none yet. */
uint32_t device_track(struct device *device);
uint32_t stream_track(struct stream *stream);

/* Stores finished work. `event` gives its times and any further arguments. */
struct event_ref stream_add_work(struct stream *stream, const struct work_type *type,
                                 struct event event);

void device_free(struct device *device);
