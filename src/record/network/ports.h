/* Network ports and their counters: RDMA devices from sysfs, and the interfaces of our network
 * namespace from /proc/net/dev. */
#pragma once

#include <regex.h>

#include "base/buffer.h"

enum port_counter {
    RECEIVED_BYTES,
    SENT_BYTES,
    RECEIVED_PACKETS,
    SENT_PACKETS,
    RECEIVED_CNPS,
    SENT_CNPS,
    SEND_WAIT,
    PORT_COUNTER_COUNT
};

struct port {
    char *name;
    bool is_rdma, was_read;
    int files[PORT_COUNTER_COUNT]; /* of an RDMA port; -1 where it has none */
    uint64_t readings[PORT_COUNTER_COUNT];
};

struct name_patterns {
    regex_t *items;
    size_t count, capacity;
};

struct ports {
    VEC(struct port) all;
    int interfaces; /* the file */
    struct buffer text;
    int64_t resets;
};

/* Finds those whose names match any pattern; with none, all. */
void ports_open(struct ports *ports, const struct name_patterns *wanted);
/* Gives how far each counter has grown since the last call, PORT_COUNTER_COUNT for each port. */
void ports_read(struct ports *ports, uint64_t *growth);
void ports_close(struct ports *ports);
