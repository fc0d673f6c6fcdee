/* Reads the network's counters on a thread of its own, and stores their rates. */
#pragma once

#include "model/model.h"
#include "record/network/ports.h"

struct network_request {
    int64_t frequency; /* 0 for none */
    struct name_patterns devices;
};

/* Takes the first reading. NULL if none was asked for; the others then do nothing. */
struct network_meter *network_open(const struct network_request *request);
void network_begin(struct network_meter *meter, struct model *model, int64_t origin_raw_ns);
void network_advance(struct network_meter *meter);
void network_stop(struct network_meter *meter);
void network_free(struct network_meter *meter);
