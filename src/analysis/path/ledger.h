/* Time by name, with the best example of each. A zeroed ledger is empty. */
#pragma once

#include "analysis/path/path.h"

struct ledger_entry {
    uint32_t name;
    int64_t time;
    uint32_t function; /* that of most of its pieces, once sorted; or NONE */
    /* The event that has most of the time. Its id is 0 for untraced time. */
    struct example {
        struct interval time;
        uint64_t id;
        uint32_t track;
        int64_t weight;
    } example, latest;
};

struct ledger {
    VEC(struct ledger_entry) entries;
    int64_t total;
    struct map by_name; /* an index, plus one */
    struct map by_function; /* of a name and a function: their time */
};

/* `time` may be less than the piece's. */
void ledger_add(struct ledger *ledger, const struct piece *piece, int64_t time);
/* A piece_visitor whose context is a ledger. */
void ledger_visit(const struct piece *piece, void *ledger);
int64_t ledger_time_of(const struct ledger *ledger, uint32_t name);
/* The longest first. */
void ledger_sort(struct ledger *ledger);
void ledger_free(struct ledger *ledger);
