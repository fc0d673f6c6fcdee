#include "sim/engine/memory.h"

#include <sys/mman.h>

#include "sim/ptx/module.h"

/* Caches see addresses from an aligned start, so timings repeat wherever the memory lands. */
enum { GAP = 512, PAGE = 64 * KIB };

bool device_memory_open(struct device_memory *memory, uint64_t size)
{
    *memory = (struct device_memory){.heap_size = 8 * MIB};
    for (; size >= 64 * MIB; size /= 2) {
        memory->start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory->start != MAP_FAILED) {
            memory->size = size;
            return true;
        }
    }
    return false;
}

static size_t index_after(const struct device_memory *memory, uint64_t address)
{
    size_t low = 0;
    for (size_t high = memory->regions.count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)memory->regions.items[middle].start > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct region *region_before(const struct device_memory *memory, uint64_t address)
{
    size_t after = index_after(memory, address);
    return after ? &memory->regions.items[after - 1] : NULL;
}

struct region *region_holding(const struct device_memory *memory, uint64_t address, uint64_t size)
{
    struct region *region = region_before(memory, address);
    return region && size <= region->size &&
                   address - (uintptr_t)region->start <= region->size - size
               ? region
               : NULL;
}

static void insert(struct device_memory *memory, struct region region)
{
    size_t at = index_after(memory, (uintptr_t)region.start);
    vec_push(&memory->regions);
    struct region *items = memory->regions.items;
    memmove(items + at + 1, items + at, (memory->regions.count - 1 - at) * sizeof *items);
    items[at] = region;
}

/* Onward from the last, so that what was freed stays invalid for long. */
char *device_memory_take(struct device_memory *memory, uint64_t size, enum memory_kind kind)
{
    for (int laps = 0; laps < 2 && size < memory->size;) {
        uint64_t offset = aligned_to(memory->cursor + GAP, GAP);
        if (offset + size + GAP > memory->size) {
            memory->cursor = 0;
            laps++;
            continue;
        }
        char *start = memory->start + offset;
        const struct region *last = region_before(memory, (uintptr_t)start + size + GAP - 1);
        if (last && last->start + last->size + GAP > start && !last->is_foreign) {
            memory->cursor = (uint64_t)(last->start + last->size - memory->start);
            continue;
        }
        insert(memory, (struct region){start, size, kind});
        memory->cursor = offset + size;
        memory->used += size;
        return start;
    }
    return NULL;
}

bool device_memory_register(struct device_memory *memory, char *start, uint64_t size)
{
    const struct region *last = region_before(memory, (uintptr_t)start + size - 1);
    if (last && last->start + last->size > start)
        return false;
    insert(memory, (struct region){start, size, MEMORY_PINNED, true});
    return true;
}

void device_memory_release(struct device_memory *memory, struct region *region)
{
    if (!region->is_foreign) {
        char *end = region->start + region->size,
             *first_page = (char *)aligned_to((uintptr_t)region->start, PAGE);
        char *last_page = (char *)((uintptr_t)end / PAGE * PAGE);
        if (first_page < last_page &&
            madvise(first_page, (size_t)(last_page - first_page), MADV_DONTNEED) == 0) {
            memset(region->start, 0, (size_t)(first_page - region->start));
            memset(last_page, 0, (size_t)(end - last_page));
        } else {
            memset(region->start, 0, region->size);
        }
        memory->used -= region->size;
    }
    struct region *end = memory->regions.items + --memory->regions.count;
    memmove(region, region + 1, (size_t)(end - region) * sizeof *region);
}
