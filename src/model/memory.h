/* Device and pinned memory, the same for every vendor. A pool's row is a counter of the bytes in
 * use, with an instant for each allocation and release. */
#pragma once

#include "model/model.h"

enum memory_pool { POOL_DEVICE, POOL_PINNED, POOL_COUNT };

/* What the argument "change" of such an instant says. */
#define MEMORY_ALLOCATED "allocated"
#define MEMORY_RELEASED "released"
#define MEMORY_REFUSED "refused"

/* The kind of the row below a pool's that holds its refusals. */
#define MEMORY_REFUSALS_ROW "memory_refusals"

/* And of one that only a spool has: a span for each block, so that forgetting spares live ones. */
#define MEMORY_LIFETIMES_ROW "memory_lifetimes"

/* Of one process. All but the first two fields start as zeros. */
struct memory_usage {
    struct model *model;
    uint32_t process;
    uint32_t tracks[POOL_COUNT], refusal_tracks[POOL_COUNT], lifetime_tracks[POOL_COUNT];
    int64_t bytes[POOL_COUNT];
    struct map live; /* by address */
};

/* They must come in order of time. */
struct memory_change {
    const char *name, *source; /* of the call */
    struct event_ref call; /* may be none */
    int64_t ts;
    uint32_t stack;
    uint64_t address; /* or a handle */
};

void memory_allocate(struct memory_usage *usage, const struct memory_change *change,
                     enum memory_pool pool, uint64_t size);
void memory_refuse(struct memory_usage *usage, const struct memory_change *change,
                   enum memory_pool pool, uint64_t size);
/* Ignores what was allocated before the recording began. */
void memory_release(struct memory_usage *usage, const struct memory_change *change);
/* The blocks that are left live until then. */
void memory_usage_free(struct memory_usage *usage, int64_t end);
