/* One multiprocessor's way to memory: its L1, and its shares of L2 and DRAM. Each link is a queue
 * that is busy until some cycle. */
#pragma once

#include "model/simulation.h"
#include "sim/engine/grid.h"

/* What the other multiprocessors mean for this one. */
struct company {
    double cores;
    double own_share; /* of its misses in L2, those that no other block has had for it */
    double l2_share; /* of L2's room */
    double atomic_cycles; /* for each of its operations */
    bool fits_l2; /* so nothing is written back while it runs */
};

struct cache {
    struct cached_line {
        uint32_t tag; /* its number plus 1 */
        uint8_t sectors, dirty;
        double ready, used;
    } * lines;
    uint32_t sets;
};

struct hierarchy {
    const struct chip *chip;
    struct company company;
    struct cache l1, l2;
    double *totals;
    double read_cycles, dram_cycles; /* of a sector */
    double read_free, write_free, dram_free;
    double misses_owed, uses;
};

/* `most_lines` bounds how many can be touched. */
void hierarchy_open(struct hierarchy *hierarchy, const struct grid *grid, struct company company,
                    size_t most_lines, double *totals);
void hierarchy_close(struct hierarchy *hierarchy);

/* Both give when it is done. `turns` gains those that it takes of the L1. */
double hierarchy_read(struct hierarchy *hierarchy, union trace_word wanted, double now,
                      bool passes_l1, uint32_t *turns);
double hierarchy_write(struct hierarchy *hierarchy, union trace_word written, double now,
                       double atomics);
/* Until when so many writes are under way that no more fit. */
double hierarchy_backlog(const struct hierarchy *hierarchy);
