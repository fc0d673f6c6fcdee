/* The profiles of a report's simulated kernels, by instruction and by source line. */
#pragma once

#include "analysis/input.h"
#include "model/simulation.h"

/* An instruction, or a line. Texts are never NULL. */
struct hot_spot {
    const char *text, *file, *pipe;
    int64_t line, address;
    struct instruction_cost cost;
};

struct hot_source {
    const char *file, *text;
};

struct hot_kernel {
    uint32_t track;
    const char *name;
    double figures[FIGURE_COUNT], totals[TOTAL_COUNT], warp_cycles;
    VEC(struct hot_spot) instructions, lines; /* by address; the hottest first */
    VEC(struct hot_source) sources;
};

/* A zeroed one is empty. */
struct hot_spots {
    VEC(struct hot_kernel) kernels; /* by time */
    struct interner texts;
};

extern const char *const stall_titles[STALL_COUNT];

bool series_has_simulated_code(const struct store *store, const struct series *series);
void hot_spots_add(struct hot_spots *spots, struct store *store);
void hot_spots_free(struct hot_spots *spots);

/* The resource that was busiest, and for what share of the time. */
const char *hot_kernel_limit(const struct hot_kernel *kernel, double *percent);
enum stall top_stall(const struct instruction_cost *cost);
/* A few words on why it costs what it does, to free. */
char *hot_spot_explain(const struct instruction_cost *cost);
