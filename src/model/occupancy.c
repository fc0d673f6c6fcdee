#include "model/occupancy.h"

#include "base/macros.h"

enum { WARP_THREADS = 32, REGISTER_STEP = 256, MOST_THREADS = 1 << 16 };

static uint64_t rounded_up(uint64_t amount, uint64_t step)
{
    return (amount + step - 1) / step * step;
}

/* Each of its partitions has a share of the registers, and a warp must fit into one. */
static uint64_t warps_by_registers(const struct multiprocessor *unit, uint64_t per_thread)
{
    uint64_t partitions = unit->major == 6 && unit->minor == 0 ? 2 : 4;
    uint64_t per_warp = rounded_up(MAX(per_thread, 1) * WARP_THREADS, REGISTER_STEP);
    return unit->registers / partitions / per_warp * partitions;
}

/* From Ampere on the driver takes a kibibyte for each block. */
static uint64_t blocks_by_shared_memory(const struct multiprocessor *unit, uint64_t bytes)
{
    bytes = unit->major >= 8 ? rounded_up(bytes + KIB, 128) : rounded_up(bytes, 256);
    return bytes ? unit->shared_bytes / bytes : UINT64_MAX;
}

struct occupancy occupancy_of(const struct multiprocessor *multiprocessor, struct block_needs needs)
{
    if (!needs.threads || needs.threads > MOST_THREADS || !multiprocessor->most_warps)
        return (struct occupancy){0};
    uint64_t warps = rounded_up(needs.threads, WARP_THREADS) / WARP_THREADS;
    uint64_t by_registers = warps_by_registers(multiprocessor, needs.registers_per_thread);
    uint64_t by_shared_memory = blocks_by_shared_memory(multiprocessor, needs.shared_bytes);
    uint64_t blocks = MIN(by_registers, multiprocessor->most_warps) / warps;
    blocks = MIN(blocks, MIN(by_shared_memory, multiprocessor->most_blocks));
    return (struct occupancy){(uint32_t)blocks,
                              100.0 * (double)(blocks * warps) / multiprocessor->most_warps};
}
