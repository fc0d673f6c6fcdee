/* The structures that a program chains to another through pNext. */
#pragma once

#include "probe/vulkan/layer.h"

struct chain_copies {
    void **items;
    uint32_t count, capacity;
};

/* The first structure of that type, or NULL. */
const void *chain_find(const void *chain, VkStructureType type);
/* Puts a copy in its place, which may be changed. NULL if there is none, or if it comes after one
 * that the registry does not know. */
void *chain_change(const void **chain, VkStructureType type, struct chain_copies *copies);
void chain_free_copies(struct chain_copies *copies);
