#include "probe/vulkan/chain.h"

const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *structure = chain;
    while (structure && structure->sType != type)
        structure = structure->pNext;
    return structure;
}

static size_t structure_size(VkStructureType type)
{
#define SIZE_OF(name, structure_type) {structure_type, sizeof(name)},
    static const struct {
        VkStructureType type;
        uint32_t size;
    } known[] = {VULKAN_STRUCTURES(SIZE_OF)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].type == type)
            return known[i].size;
    return type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ? sizeof(VkLayerDeviceCreateInfo)
                                                               : 0;
}

void *chain_change(const void **chain, VkStructureType type, struct chain_copies *copies)
{
    if (!chain_find(*chain, type))
        return NULL;
    for (const void **link = chain;;) {
        const VkBaseInStructure *original = *link;
        size_t size = structure_size(original->sType);
        VkBaseInStructure *copy = size && list_reserve(copies, 1) ? heap_take(1, size) : NULL;
        if (!copy)
            return NULL;
        *link = copies->items[copies->count++] = memcpy(copy, original, size);
        if (original->sType == type)
            return copy;
        link = (const void **)&copy->pNext;
    }
}

void chain_free_copies(struct chain_copies *copies)
{
    list_each(copy, copies) heap_give_back(*copy);
    heap_give_back(copies->items);
    *copies = (struct chain_copies){0};
}
