#include "model/cupti_kinds.h"

static const struct memory {
    const char *name;
    enum memory_kind kind;
    bool is_static;
} memories[] = {
    {NULL},
    {"pageable", MEMORY_PAGEABLE},
    {"pinned", MEMORY_PINNED},
    {"device", MEMORY_DEVICE},
    {"array", MEMORY_ARRAY},
    {"managed", MEMORY_MANAGED},
    {"device static", MEMORY_DEVICE, true},
    {"managed static", MEMORY_MANAGED, true},
};

const char *cupti_memory_name(uint64_t memory)
{
    return memory < COUNT_OF(memories) ? memories[memory].name : NULL;
}

/* The kind of copy decides its direction, and the kind of memory only refines a side. Gives what
 * cannot be said so, such as managed memory on the host's side. */
static const char *refine_side(enum memory_kind *side, uint64_t number)
{
    if (!cupti_memory_name(number))
        return NULL;
    const struct memory *memory = &memories[number];
    bool is_on_host = memory->kind == MEMORY_PAGEABLE || memory->kind == MEMORY_PINNED;
    bool fits = *side == MEMORY_UNKNOWN || *side == memory->kind ||
                (*side == MEMORY_HOST && is_on_host) ||
                (*side == MEMORY_DEVICE && memory->kind == MEMORY_MANAGED);
    *side = fits ? memory->kind : *side;
    return !fits || memory->is_static ? memory->name : NULL;
}

struct cupti_copy_kind cupti_copy_kind(uint64_t copy, uint64_t from_memory, uint64_t to_memory)
{
    static const struct work_type types[] = {
        {KIND_MEMCPY, NULL, MEMORY_UNKNOWN, MEMORY_UNKNOWN},
        {KIND_MEMCPY, NULL, MEMORY_HOST, MEMORY_DEVICE},
        {KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_HOST},
        {KIND_MEMCPY, NULL, MEMORY_HOST, MEMORY_ARRAY},
        {KIND_MEMCPY, NULL, MEMORY_ARRAY, MEMORY_HOST},
        {KIND_MEMCPY, NULL, MEMORY_ARRAY, MEMORY_ARRAY},
        {KIND_MEMCPY, NULL, MEMORY_ARRAY, MEMORY_DEVICE},
        {KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_ARRAY},
        {KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_DEVICE},
        {KIND_MEMCPY, NULL, MEMORY_HOST, MEMORY_HOST},
        {KIND_MEMCPY, NULL, MEMORY_PEER, MEMORY_PEER},
        {KIND_MEMCPY, "memcpy Unified Host-to-Device", MEMORY_HOST, MEMORY_DEVICE},
        {KIND_MEMCPY, "memcpy Unified Device-to-Host", MEMORY_DEVICE, MEMORY_HOST},
        {KIND_MEMCPY, "memcpy Unified Device-to-Device", MEMORY_DEVICE, MEMORY_DEVICE},
    };
    struct cupti_copy_kind kind = {types[copy < COUNT_OF(types) ? copy : 0]};
    kind.from_remark = refine_side(&kind.type.from, from_memory);
    kind.to_remark = refine_side(&kind.type.to, to_memory);
    return kind;
}
