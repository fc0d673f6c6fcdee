/* The processes that share one analysis. NULL stands for one that is alone.
 * All members must make the same calls in the same order. */
#pragma once

#include "base/buffer.h"

struct team {
    int index, size;
    /* Sends each member its part, and adds what all have sent to `received`, in their order. */
    void (*exchange)(struct team *team, const struct view *parts, struct buffer *received);
};

static inline int team_index(const struct team *team)
{
    return team ? team->index : 0;
}

static inline int team_size(const struct team *team)
{
    return team ? team->size : 1;
}

/* Members take runs of items, so that their order is that of the items. */
static inline int team_holder(const struct team *team, size_t item, size_t count)
{
    return (int)(item * (size_t)team_size(team) / count);
}

/* Replaces the bytes with those of all members, in their order. */
void team_gather(struct team *team, struct buffer *bytes);
/* Frees the parcels, one for each member, and gives what all have sent to this one. */
struct buffer team_deliver(struct team *team, struct buffer *parcels);
/* Adds up each number over all members. */
void team_sum(struct team *team, int64_t *numbers, size_t count);
