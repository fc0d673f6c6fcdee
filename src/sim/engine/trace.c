/* What an access asks of the banks and the caches. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "sim/engine/warp.h"

/* Sectors that lie 32 GiB apart count as one. */
#define FOOTPRINT_BYTES (128 * MIB)

enum { BANKS = 32, WORD_BYTES = 4, MOST_COUNTED = 2047 };

void footprint_open(struct footprint *footprint)
{
    void *bits = mmap(NULL, FOOTPRINT_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *footprint = (struct footprint){bits == MAP_FAILED ? NULL : bits};
}

void footprint_close(struct footprint *footprint)
{
    if (footprint->bits)
        munmap((void *)footprint->bits, FOOTPRINT_BYTES);
}

static void footprint_add(struct footprint *footprint, const union trace_word *lines, size_t count)
{
    for (size_t i = 0; footprint->bits && i < count; i++) {
        _Atomic uint64_t *word = &footprint->bits[lines[i].line.number / (64 / LINE_SECTORS)];
        uint64_t bits = (uint64_t)lines[i].line.sectors
                        << lines[i].line.number % (64 / LINE_SECTORS) * LINE_SECTORS;
        if (bits & ~atomic_load_explicit(word, memory_order_relaxed))
            footprint->count += (uint64_t)__builtin_popcountll(bits & ~atomic_fetch_or(word, bits));
    }
}

static size_t find_lines(const struct warp *warp, const struct access *access,
                         union trace_word *lines)
{
    uint64_t start = (uintptr_t)warp->block->grid->memory->start;
    uint32_t numbers[LANES], sectors[LANES], count = 0, highest = 0;
    each_active_lane (lane, access->mask) {
        uint64_t sector = (access->addresses[lane] - start) / SECTOR_BYTES;
        uint32_t number = sector / LINE_SECTORS & 0xfffffff, at = number > highest ? 0 : count;
        while (at && numbers[at - 1] != number)
            at--;
        if (!at) {
            numbers[count] = number;
            sectors[count] = 0;
            at = ++count;
        }
        sectors[at - 1] |= 1U << sector % LINE_SECTORS;
        highest = MAX(highest, number);
    }
    for (size_t i = 0; i < count; i++)
        lines[i].bits = numbers[i] << LINE_SECTORS | sectors[i];
    return count;
}

/* The most different words that those lanes want of one bank. An atomic's lanes share none. */
static uint32_t turns_of(const uint64_t *addresses, uint32_t mask, uint32_t size, bool shares)
{
    uint32_t wanted[BANKS][LANES], most = 0;
    uint8_t counts[BANKS] = {0};
    unsigned shift = (unsigned)__builtin_ctz(MAX(size, WORD_BYTES));
    each_active_lane (lane, mask) {
        uint32_t piece = (uint32_t)(addresses[lane] >> shift),
                 bank = piece & ((BANKS * WORD_BYTES >> shift) - 1), at = counts[bank];
        while (shares && at && wanted[bank][at - 1] != piece)
            at--;
        if (!shares || !at)
            wanted[bank][counts[bank]++] = piece;
        most = MAX(most, counts[bank]);
    }
    return most;
}

static bool lanes_pair_up(const struct access *access, unsigned distance)
{
    each_active_lane (lane, access->mask)
        if ((access->mask >> (lane ^ distance) & 1) &&
            access->addresses[lane] != access->addresses[lane ^ distance])
            return false;
    return true;
}

/* Wide accesses go a half or a quarter of the warp at a time; or twice that, if lanes pair up. */
static void count_turns(const struct access *access, uint32_t size, uint32_t *needed,
                        uint32_t *ideal)
{
    unsigned lanes = LANES * WORD_BYTES / MIN(MAX(size, WORD_BYTES), 16);
    lanes *= lanes < LANES && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2)) ? 2 : 1;
    for (unsigned first = 0; first < LANES; first += lanes) {
        uint32_t group = access->mask & ALL_LANES >> (LANES - lanes) << first;
        *needed += turns_of(access->addresses, group, MIN(size, 16), access->kind != ACCESS_ATOMIC);
        *ideal += group != 0;
    }
}

/* The compiler fuses only what it knows to be aligned, and the addresses tell whether it is. */
static bool fits_fusion(const struct op *op, const struct access *access)
{
    uint64_t all = 0, width = access->size * op->fused;
    each_active_lane (lane, access->mask)
        all |= access->addresses[lane] - ((uint64_t)op->offset & (width - 1));
    return !(all & (width - 1));
}

static uint32_t count_different(const struct access *access)
{
    uint32_t count = 0;
    for (uint32_t left = access->mask; left; count++) {
        uint64_t address = access->addresses[first_lane(left)];
        each_active_lane (lane, left)
            left &= ~((uint32_t)(access->addresses[lane] == address) << lane);
    }
    return count;
}

static void add_entry(struct warp *warp, enum entry_kind kind, const struct op *op,
                      union trace_word detail)
{
    vec_push(warp->trace)->bits =
        (uint32_t)kind << ENTRY_SHIFT | (uint32_t)(op - warp->block->grid->program->ops.items);
    *vec_push(warp->trace) = detail;
}

static void add_access(struct warp *warp, const struct op *op, enum access_kind kind, size_t lines,
                       uint32_t needed, uint32_t ideal)
{
    add_entry(warp, ENTRY_ACCESS, op,
              (union trace_word){.access = {kind & 7, lines & 127, needed & MOST_COUNTED,
                                            MIN(ideal, needed) & MOST_COUNTED}});
}

static void note_global(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct block *block = warp->block;
    struct sample *sample = block->grid->sample;
    union trace_word lines[LANES];
    size_t count = find_lines(warp, access, lines);
    if (block->is_in_first_wave) {
        footprint_add(&sample->wave, lines, count);
        footprint_add(&sample->own, lines,
                      block->index % grid_active_cores(block->grid) ? 0 : count);
        footprint_add(&sample->atomics, lines, access->kind == ACCESS_ATOMIC ? count : 0);
    }
    if (!warp->trace)
        return;
    uint32_t sectors = 0, lanes = (uint32_t)__builtin_popcount(access->mask);
    for (size_t i = 0; i < count; i++)
        sectors += (uint32_t)__builtin_popcount(lines[i].line.sectors);
    /* The compiler adds up a warp's integers for one address before it sends them. */
    if (access->kind == ACCESS_ATOMIC)
        sectors = !type_is_float(op->type) && op->mode == WITH_ADD && count_different(access) == 1
                      ? 1
                      : lanes;
    add_access(warp, op, access->kind, count, sectors,
               (lanes * access->size + SECTOR_BYTES - 1) / SECTOR_BYTES);
    for (size_t i = 0; i < count; i++)
        *vec_push(warp->trace) = lines[i];
}

void access_note(struct warp *warp, const struct op *op, const struct access *access)
{
    uint32_t needed = 0, ideal = 0;
    if (access->space == SPACE_GLOBAL) {
        note_global(warp, op, access);
    } else if (warp->trace && op->slots && access->space == SPACE_SHARED) {
        uint32_t parts = op->fused > 1 && !fits_fusion(op, access) ? op->fused : 1;
        count_turns(access, access->size * op->fused / parts, &needed, &ideal);
        add_access(warp, op, ACCESS_SHARED, 0, needed * parts, ideal * parts);
    } else if (warp->trace && op->slots) {
        needed = count_different(access) *
                 (access->space == SPACE_LOCAL ? MAX(access->size / WORD_BYTES, 1) : 1);
        add_access(warp, op, ACCESS_PRIVATE, 0, needed, needed);
    }
}

void trace_add_barrier(struct warp *warp, const struct op *op, uint32_t number, bool waits)
{
    if (warp->trace)
        add_entry(warp, ENTRY_BARRIER, op,
                  (union trace_word){.barrier = {number & 15, waits,
                                                 warp->block->barriers[number].needed & 0xffff}});
}
