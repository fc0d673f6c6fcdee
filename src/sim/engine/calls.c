/* Calls and returns. Each call has registers of its own, and a frame in local memory, which also
 * holds its parameters. */
#include "sim/engine/warp.h"

enum { LARGEST_STACK = 512 * KIB, DEEPEST_CALL = 1024 };

static uint32_t coordinate(uint64_t index, struct dimensions dimensions, uint32_t axis)
{
    for (uint32_t i = 0; i < axis; i++)
        index /= dimensions.sides[i];
    return (uint32_t)(index % dimensions.sides[axis]);
}

static uint32_t uniform_special(const struct warp *warp, const struct preset *preset)
{
    const struct grid *grid = warp->block->grid;
    const struct chip *chip = grid->program->chip;
    switch (preset->special) {
    case SPECIAL_NTID:
        return grid->threads.sides[preset->detail];
    case SPECIAL_CTAID:
        return coordinate(warp->block->index, grid->blocks, preset->detail);
    case SPECIAL_NCTAID:
        return grid->blocks.sides[preset->detail];
    case SPECIAL_WARPID:
        return warp->index;
    case SPECIAL_NWARPID:
        return (uint32_t)chip->warps;
    case SPECIAL_SMID:
        return (uint32_t)(warp->block->index % (uint64_t)chip->multiprocessors);
    case SPECIAL_NSMID:
        return (uint32_t)chip->multiprocessors;
    case SPECIAL_DYNAMIC_SHARED:
        return grid->dynamic_shared;
    case SPECIAL_TOTAL_SHARED:
        return grid_shared_bytes(grid);
    case SPECIAL_WORKSPACE:
        return (uint32_t)(grid->workspace >> preset->detail);
    default:
        return 0;
    }
}

static void fill_thread_index(const struct warp *warp, uint32_t axis, uint32_t *values)
{
    const struct dimensions *threads = &warp->block->grid->threads;
    uint32_t at[3];
    for (uint32_t i = 0; i < 3; i++)
        at[i] = coordinate(warp->index * LANES, *threads, i);
    each_lane (lane) {
        values[lane] = at[axis];
        for (uint32_t i = 0; i < 3 && ++at[i] == threads->sides[i]; i++)
            at[i] = 0;
    }
}

static void fill_preset(const struct warp *warp, const struct activation *activation,
                        const struct preset *preset)
{
    uint32_t *values = (uint32_t *)(activation->registers + (preset->operand & -SLOT_BYTES));
    uint32_t uniform = uniform_special(warp, preset), relation = preset->detail;
    if (preset->special == SPECIAL_TID)
        fill_thread_index(warp, preset->detail, values);
    else if (preset->special == SPECIAL_FRAME)
        each_lane (lane)
            ((uint64_t *)values)[lane] = activation->frame + preset->detail;
    else if (preset->special == SPECIAL_LANEMASK)
        each_lane (lane)
            values[lane] = (relation & IS_LESS ? (1U << lane) - 1 : 0) |
                           (relation & IS_EQUAL ? 1U << lane : 0) |
                           (relation & IS_GREATER ? ~1U << lane : 0);
    else
        each_lane (lane)
            values[lane] = preset->special == SPECIAL_LANEID ? lane : uniform;
}

void activation_prepare(struct warp *warp, struct activation *activation)
{
    const struct function *function = activation->function;
    uint32_t needed = activation->frame + function->frame_bytes;
    if (!activation->registers) {
        size_t size = function->register_bytes + 2 * SLOT_BYTES;
        if (!(activation->registers = aligned_alloc(SLOT_BYTES, size)))
            abort();
        memset(activation->registers, 0, size);
    }
    vec_each (preset, &function->presets)
        fill_preset(warp, activation, preset);
    if (needed <= warp->local_bytes)
        return;
    needed = MAX(needed, 2 * warp->local_bytes);
    char *locals = xcalloc(LANES, needed);
    each_active_lane (lane, warp->locals ? ALL_LANES : 0)
        memcpy(locals + lane * needed, warp->locals + lane * warp->local_bytes, warp->local_bytes);
    free(warp->locals);
    warp->locals = locals;
    warp->local_bytes = needed;
}

static void pass(struct warp *warp, uint32_t mask, const struct activation *from,
                 const struct extents *sources, const struct activation *to,
                 const struct extents *targets)
{
    for (size_t i = 0; i < MIN(sources->count, targets->count); i++)
        each_active_lane (lane, mask) {
            char *locals = warp->locals + lane * warp->local_bytes;
            memcpy(locals + to->frame + targets->items[i].offset,
                   locals + from->frame + sources->items[i].offset,
                   MIN(sources->items[i].size, targets->items[i].size));
        }
}

static void enter_function(struct warp *warp, struct strand *strand, const struct op *op,
                           uint32_t mask, uint64_t index)
{
    const struct program *program = warp->block->grid->program;
    if (index >= program->module->functions.count ||
        program->module->functions.items[index].is_kernel)
        warp_fault(warp, op, first_lane(mask), FAULT_ADDRESS,
                   "a call through a pointer that leads to no function");
    const struct function *function = &program->functions[index];
    struct activation *caller = strand->activation;
    uint32_t frame = caller->frame + caller->function->frame_bytes;
    if (function->builtin) {
        warp_call_builtin(warp, op, function->builtin, mask);
        return;
    }
    if (function->entry == NOWHERE)
        warp_fault(
            warp, op, first_lane(mask), FAULT_UNSUPPORTED,
            "the simulator does not support a call of %.*s, whose code is not in this module",
            WORD(program->module->functions.items[index].name));
    if (caller->depth == DEEPEST_CALL || frame + function->frame_bytes > LARGEST_STACK)
        warp_fault(warp, op, first_lane(mask), FAULT_OTHER, "the stack overflows, %u calls deep",
                   caller->depth);
    struct activation *callee = NEW(struct activation);
    *callee = (struct activation){NULL, function, caller, op, frame, caller->depth + 1, mask};
    activation_prepare(warp, callee);
    pass(warp, mask, caller, &op->call->arguments, callee, &function->parameters);
    strand = strand_split(warp, strand, mask);
    strand->activation = callee;
    strand->segment = function->entry;
}

void warp_call(struct warp *warp, struct strand *strand, const struct op *op, uint32_t mask)
{
    if (op->call->callee != NOWHERE) {
        enter_function(warp, strand, op, mask, op->call->callee);
        return;
    }
    while (mask) {
        uint64_t address = lane_read(warp, op->operands[0], first_lane(mask));
        uint32_t alike = 0;
        each_active_lane (lane, mask)
            alike |= (uint32_t)(lane_read(warp, op->operands[0], lane) == address) << lane;
        enter_function(warp, strand, op, alike, address - FUNCTION_WINDOW);
        mask &= ~alike;
    }
}

/* Gives its caller. */
static struct activation *leave_one(struct activation *activation, uint32_t mask)
{
    struct activation *caller = activation->caller;
    if (!(activation->lanes &= ~mask)) {
        free(activation->registers);
        free(activation);
    }
    return caller;
}

void warp_return(struct warp *warp, struct strand *strand, uint32_t mask)
{
    struct activation *callee = strand->activation;
    pass(warp, mask, callee, &callee->function->results, callee->caller,
         &callee->call->call->results);
    strand = strand_split(warp, strand, mask);
    strand->segment = callee->call->segment + 1;
    strand->activation = leave_one(callee, mask);
}

void warp_leave(struct warp *warp, struct activation *activation, uint32_t mask)
{
    while (activation != &warp->kernel)
        activation = leave_one(activation, mask);
}
