/* From addresses to bytes, with every access checked. */
#include <inttypes.h>

#include "sim/engine/warp.h"

LANE_CLONES void access_begin(struct warp *warp, struct access *access, uint32_t base,
                              int64_t offset)
{
    const uint64_t *wide = slot_of(warp, base);
    const uint32_t *narrow = slot_of(warp, base);
    uint64_t *restrict addresses = access->addresses;
    if (base & OPERAND_WIDE)
        each_lane (lane)
            addresses[lane] = wide[lane] + (uint64_t)offset;
    else
        each_lane (lane)
            addresses[lane] = narrow[lane] + (uint32_t)offset;
    uint64_t mask = access->mask, first = addresses[first_lane(access->mask)];
    if (mask != ALL_LANES)
        for (uint64_t lane = 0; lane < LANES; lane++)
            addresses[lane] = mask >> lane & 1 ? addresses[lane] : first;
}

/* A stretch of a space's addresses, and where the first of them lies for each lane. */
struct area {
    uint64_t first, size, lane_step;
    char *bytes;
};

static ALWAYS_INLINE struct area area_around(struct warp *warp, enum space space, uint64_t address)
{
    struct block *block = warp->block;
    const struct grid *grid = block->grid;
    if (space == SPACE_SHARED)
        return (struct area){0, block->shared_bytes, 0, block->shared};
    if (space == SPACE_LOCAL)
        return (struct area){0, warp->activation->frame + warp->activation->function->frame_bytes,
                             warp->local_bytes, warp->locals};
    if (space == SPACE_PARAM)
        return (struct area){0, grid->program->parameter_bytes, 0, (char *)grid->parameters};
    const struct region *last = block->worker->region;
    if (!last || address - (uintptr_t)last->start >= last->size) {
        struct region *found = region_before(grid->memory, address);
        if (!found)
            return (struct area){0};
        if (!found->is_touched)
            found->is_touched = true;
        last = block->worker->region = found;
    }
    return (struct area){(uintptr_t)last->start, last->size, 0, last->start};
}

static _Noreturn void report_stray(struct warp *warp, const struct op *op, unsigned lane,
                                   const char *what, enum space space, uint64_t address,
                                   struct area area)
{
    const struct device_memory *memory = warp->block->grid->memory;
    struct error where;
    const struct region *next = region_before(memory, address + 256);
    if (window_of(space))
        error_set(&where, "%s has %" PRIu64 " bytes of it",
                  space == SPACE_LOCAL ? "the thread" : "the block", area.size);
    else if (next && (uintptr_t)next->start > address)
        error_set(&where, "it is %" PRIu64 " bytes before an allocation of %" PRIu64,
                  (uintptr_t)next->start - address, next->size);
    else if (area.size && address - area.first < area.size + 64 * KIB)
        error_set(&where, "it is at byte %" PRIu64 " of an allocation of %" PRIu64,
                  address - area.first, area.size);
    else
        error_set(&where, "%s",
                  address < 64 * KIB ? "the pointer is null"
                  : address - (uintptr_t)memory->start < memory->size
                      ? "no allocation is near, or it was freed"
                      : "that is no device memory");
    warp_fault(warp, op, lane, FAULT_ADDRESS, "an out-of-bounds %s %s address 0x%" PRIx64 ": %s",
               what, space_names[space], address, where.message);
}

static char *locate_in(struct warp *warp, const struct op *op, unsigned lane,
                       const struct access *access, enum space space, uint64_t address)
{
    struct area area = area_around(warp, space, address);
    uint64_t size = access->size, offset = address - area.first;
    bool is_read_only =
        (space == SPACE_PARAM || space == SPACE_CONST) && access->kind != ACCESS_READ;
    if (LIKELY(!(address & (size - 1)) && offset < area.size && size <= area.size - offset &&
               !is_read_only))
        return area.bytes + area.lane_step * lane + offset;
    struct error what;
    error_set(&what, "%s of %u byte%s at", access->kind == ACCESS_READ ? "read" : "write",
              access->size, size == 1 ? "" : "s");
    if (address & (size - 1))
        warp_fault(warp, op, lane, FAULT_MISALIGNED, "a misaligned %s %s address 0x%" PRIx64,
                   what.message, space_names[space], address);
    if (is_read_only)
        warp_fault(warp, op, lane, FAULT_ADDRESS,
                   "a write to %s memory, which kernels can only read", space_names[space]);
    report_stray(warp, op, lane, what.message, space, address, area);
}

char *lane_locate(struct warp *warp, const struct op *op, unsigned lane, uint64_t address,
                  uint32_t size)
{
    enum space space = space_of_generic(address);
    struct access access;
    access.size = size;
    access.kind = ACCESS_READ;
    return locate_in(warp, op, lane, &access, space, address - window_of(space));
}

static NOINLINE void locate_apart(struct warp *warp, const struct op *op, struct access *access)
{
    struct access parts[SPACE_COUNT];
    for (enum space space = 0; space < SPACE_COUNT; space++) {
        parts[space].mask = 0;
        parts[space].size = access->size;
        parts[space].kind = access->kind;
        parts[space].space = space;
    }
    each_active_lane (lane, access->mask) {
        uint64_t address = access->addresses[lane];
        enum space space = access->space ? access->space : space_of_generic(address);
        address -= access->space ? 0 : window_of(space);
        access->bytes[lane] = locate_in(warp, op, lane, access, space, address);
        parts[space].mask |= 1U << lane;
        parts[space].addresses[lane] = address;
    }
    each_active_lane (lane, ~access->mask)
        access->bytes[lane] = access->bytes[first_lane(access->mask)];
    for (enum space space = 0; space < SPACE_COUNT; space++)
        if (parts[space].mask && (warp->trace || warp->block->is_in_first_wave))
            access_note(warp, op, &parts[space]);
}

LANE_CLONES void access_locate(struct warp *warp, const struct op *op, struct access *access)
{
    uint64_t *restrict addresses = access->addresses;
    bool is_generic = access->space == SPACE_GENERIC;
    enum space space = is_generic ? space_of_generic(addresses[0]) : access->space;
    uint64_t window = is_generic ? window_of(space) : 0;
    struct area area = area_around(warp, space, addresses[0] - window);
    uint64_t first = area.first + window, last = area.size - access->size, strays = 0, all = 0;
    each_lane (lane) {
        strays |= (addresses[lane] - first) | (last - (addresses[lane] - first));
        all |= addresses[lane];
    }
    if (UNLIKELY((int64_t)(strays | last) < 0 || (all & (access->size - 1)) ||
                 (space >= SPACE_CONST && access->kind != ACCESS_READ))) {
        locate_apart(warp, op, access);
        return;
    }
    uintptr_t *restrict bytes = (uintptr_t *)access->bytes, start = (uintptr_t)area.bytes - first;
    uint32_t step = (uint32_t)area.lane_step;
    each_lane (lane)
        bytes[lane] = start + addresses[lane] + step * lane;
    if (UNLIKELY(warp->trace || warp->block->is_in_first_wave)) {
        access->space = space;
        each_lane (lane)
            addresses[lane] -= window;
        access_note(warp, op, access);
    }
}
