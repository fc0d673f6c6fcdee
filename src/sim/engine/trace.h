/* What a warp did, for the timing to replay: a run of 32-bit words.
 *
 *   a segment   its number
 *   an access   its instruction; a summary; and for global memory each line, with its sectors
 *   a barrier   its instruction; and its number, whether the warp waits, and how many warps it
 * needs */
#pragma once

#include "base/vec.h"

enum entry_kind { ENTRY_SEGMENT, ENTRY_ACCESS, ENTRY_BARRIER };
enum access_kind { ACCESS_SHARED, ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC, ACCESS_PRIVATE };
enum { ENTRY_SHIFT = 30, SECTOR_BYTES = 32, LINE_SECTORS = 4 };

union trace_word {
    uint32_t bits;
    struct {
        uint32_t number : ENTRY_SHIFT, kind : 2;
    } entry;
    struct {
        /* Turns of the banks, or sectors; an atomic's are the operations that it takes. */
        uint32_t kind : 3, lines : 7, needed : 11, ideal : 11;
    } access;
    struct {
        uint32_t sectors : LINE_SECTORS, number : 28;
    } line;
    struct {
        uint32_t number : 4, waits : 1, warps : 27; /* 0 for all */
    } barrier;
};

struct trace {
    union trace_word *items;
    size_t count, capacity;
    uint64_t instructions, limit;
    bool is_cut;
};

/* The sectors that some blocks have touched. */
struct footprint {
    _Atomic uint64_t *bits;
    _Atomic uint64_t count;
};

struct sample {
    VEC(struct traced_block {
        uint64_t index, limit; /* of instructions */
        struct trace *warps;
    }) blocks; /* by index */
    /* Of all the blocks that are resident at first; of those on the first core; and of atomics. */
    struct footprint wave, own, atomics;
};

void footprint_open(struct footprint *footprint);
void footprint_close(struct footprint *footprint);
