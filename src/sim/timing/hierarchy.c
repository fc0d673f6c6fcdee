#include "sim/timing/hierarchy.h"

enum { WAYS = 8, LINE_BYTES = LINE_SECTORS * SECTOR_BYTES };

static struct cache cache_create(double bytes, size_t most_lines)
{
    uint32_t sets = (uint32_t)MIN(bytes / LINE_BYTES, 2 * (double)most_lines) / WAYS + 1;
    return (struct cache){xcalloc(sets * WAYS, sizeof(struct cached_line)), sets};
}

/* Sets are chosen by a hash, as GPUs do, so that strides of a power of two spread out. */
static struct cached_line *cache_find(struct cache *cache, uint32_t number, double use)
{
    struct cached_line *set = cache->lines +
                              ((uint64_t)(number * 0x9e3779b1) * cache->sets >> 32) * WAYS,
                       *oldest = set;
    for (struct cached_line *line = set; line < set + WAYS; line++) {
        if (line->tag == number + 1) {
            line->used = use;
            return line;
        }
        oldest = line->used < oldest->used ? line : oldest;
    }
    *oldest = (struct cached_line){number + 1, .used = use};
    return oldest;
}

void hierarchy_open(struct hierarchy *hierarchy, const struct grid *grid, struct company company,
                    size_t most_lines, double *totals)
{
    const struct chip *chip = grid->program->chip;
    double shared = grid->resident * (grid_shared_bytes(grid) + (double)KIB),
           for_each = 1000 / chip->clock_mhz / company.cores;
    *hierarchy =
        (struct hierarchy){chip,
                           company,
                           cache_create(chip->l1_kib * KIB - shared, most_lines),
                           cache_create(chip->l2_kib * KIB * company.l2_share, most_lines),
                           totals,
                           SECTOR_BYTES / MIN(chip->l2_read_bytes, chip->l2_gb_per_s * for_each),
                           SECTOR_BYTES / (chip->dram_gb_per_s * chip->dram_efficiency * for_each)};
}

void hierarchy_close(struct hierarchy *hierarchy)
{
    free(hierarchy->l1.lines);
    free(hierarchy->l2.lines);
}

static double sectors_in(unsigned mask)
{
    return (double)(0x4332322132212110 >> 4 * mask & 7);
}

static double occupy(double *free_at, double now, double cycles, double *busy)
{
    *busy += cycles;
    return *free_at = MAX(*free_at, now) + cycles;
}

/* Gives when the sectors are in L2. */
static double fetch(struct hierarchy *hierarchy, struct cached_line *line, unsigned sectors,
                    double now)
{
    double *totals = hierarchy->totals, missing = sectors_in(sectors & ~line->sectors);
    line->sectors = (uint8_t)(line->sectors | sectors);
    hierarchy->misses_owed += missing ? hierarchy->company.own_share : 0;
    if (missing && hierarchy->misses_owed > 0) {
        hierarchy->misses_owed--;
        totals[TOTAL_dram_read_bytes] += missing * SECTOR_BYTES;
        totals[TOTAL_l2_hit_bytes] -= missing * SECTOR_BYTES;
        line->ready = occupy(&hierarchy->dram_free, now, missing * hierarchy->dram_cycles,
                             &totals[TOTAL_dram_cycles]) +
                      MAX(hierarchy->chip->dram_latency - hierarchy->chip->l2_latency, 0);
    }
    return MAX(line->ready, now);
}

static struct cached_line *visit_l2(struct hierarchy *hierarchy, uint32_t number, unsigned sectors)
{
    hierarchy->totals[TOTAL_l2_bytes] += sectors_in(sectors) * SECTOR_BYTES;
    hierarchy->totals[TOTAL_l2_hit_bytes] += sectors_in(sectors) * SECTOR_BYTES;
    return cache_find(&hierarchy->l2, number, ++hierarchy->uses);
}

double hierarchy_read(struct hierarchy *hierarchy, union trace_word wanted, double now,
                      bool passes_l1, uint32_t *turns)
{
    struct cached_line passing = {0}, *line = passes_l1
                                                  ? &passing
                                                  : cache_find(&hierarchy->l1, wanted.line.number,
                                                               ++hierarchy->uses);
    unsigned missing = wanted.line.sectors & ~line->sectors;
    double *totals = hierarchy->totals, bytes = sectors_in(wanted.line.sectors) * SECTOR_BYTES;
    totals[TOTAL_l1_bytes] += bytes;
    totals[TOTAL_l1_read_bytes] += bytes;
    totals[TOTAL_l1_hit_bytes] += bytes - sectors_in(missing) * SECTOR_BYTES;
    *turns += 1 + (missing && !passes_l1);
    if (missing) {
        double there =
            fetch(hierarchy, visit_l2(hierarchy, wanted.line.number, missing), missing, now);
        double sent =
            occupy(&hierarchy->read_free, now, sectors_in(missing) * hierarchy->read_cycles,
                   &totals[TOTAL_l2_cycles]);
        line->ready = MAX(line->ready, MAX(there, sent) + hierarchy->chip->l2_latency);
        line->sectors = (uint8_t)(line->sectors | missing);
    }
    return MAX(line->ready, now + hierarchy->chip->l1_latency);
}

/* A request takes the way to L2 for as long as a whole line would. */
double hierarchy_write(struct hierarchy *hierarchy, union trace_word written, double now,
                       double atomics)
{
    unsigned sectors = written.line.sectors;
    struct cached_line *line = visit_l2(hierarchy, written.line.number, sectors);
    double *totals = hierarchy->totals,
           there = atomics ? fetch(hierarchy, line, sectors, now) : now;
    double fresh = hierarchy->company.fits_l2 ? 0
                                              : sectors_in(sectors & ~line->dirty) *
                                                    (atomics ? hierarchy->company.own_share : 1);
    line->sectors = (uint8_t)(line->sectors | sectors);
    line->dirty = (uint8_t)(line->dirty | sectors);
    totals[TOTAL_l1_bytes] += sectors_in(sectors) * SECTOR_BYTES;
    totals[TOTAL_dram_write_bytes] += fresh * SECTOR_BYTES;
    if (fresh)
        occupy(&hierarchy->dram_free, now, fresh * hierarchy->dram_cycles,
               &totals[TOTAL_dram_cycles]);
    double cycles = MAX(LINE_BYTES / hierarchy->chip->l2_write_bytes,
                        atomics * hierarchy->company.atomic_cycles);
    double sent = occupy(&hierarchy->write_free, now, cycles, &totals[TOTAL_l2_cycles]);
    return MAX(there, sent) + hierarchy->chip->l2_latency;
}

double hierarchy_backlog(const struct hierarchy *hierarchy)
{
    return MAX(hierarchy->write_free - hierarchy->chip->l2_latency,
               hierarchy->dram_free - 4 * hierarchy->chip->dram_latency);
}
