/* Rows of a few sums, each under a few texts. */
#pragma once

#include "analysis/table.h"
#include "base/buffer.h"
#include "base/interner.h"

enum { TALLY_TEXTS = 4, TALLY_SUMS = 6 };

struct tally_row {
    const char *texts[TALLY_TEXTS];
    double sums[TALLY_SUMS];
    uint64_t mark; /* for the caller; 0 at first */
};

/* A zeroed one is empty. */
struct tally {
    VEC(struct tally_row) rows;
    struct interner keys;
    struct buffer key;
};

/* Finds or adds the row, which lasts until the next call. A text may be NULL, and reads as "". */
struct tally_row *tally_find(struct tally *tally, const char *const texts[TALLY_TEXTS]);
/* By the first sum and then the second, greatest first. Gives the first's total. No row can be
 * found afterwards. */
double tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

static inline struct cell cell_rounded(double sum)
{
    return cell_int((int64_t)MIN(MAX(sum + 0.5, -9e18), 9e18));
}

static inline struct cell cell_share(double part, double whole)
{
    return cell_real(whole > 0 ? 100 * part / whole : 0);
}

static inline struct cell cell_unless_empty(const char *text)
{
    return cell_text(*text ? text : NULL);
}
