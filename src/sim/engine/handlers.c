/* Chooses each instruction's handler, and has those that compute nothing. */
#include "sim/engine/handlers.h"

#include "sim/engine/warp.h"

void run_unsupported(struct warp *warp, const struct op *op, uint32_t mask)
{
    warp_fault(warp, op, first_lane(mask), FAULT_UNSUPPORTED, "the simulator does not support %s",
               op->refusal);
}

static void run_nothing(struct warp *warp, const struct op *op, uint32_t mask)
{
    (void)warp, (void)op, (void)mask;
}

static void run_trap(struct warp *warp, const struct op *op, uint32_t mask)
{
    warp_fault(warp, op, first_lane(mask), FAULT_OTHER, "it ran into a trap");
}

static void run_sleep(struct warp *warp, const struct op *op, uint32_t mask)
{
    warp->polls++;
    warp->clock += (uint64_t)((double)(uint32_t)lane_read(warp, op->operands[0], first_lane(mask)) *
                              warp->block->grid->program->chip->clock_mhz / 1000);
}

static void run_clock(struct warp *warp, const struct op *op, uint32_t mask)
{
    double rate = op->mode ? 1000 / warp->block->grid->program->chip->clock_mhz : 1;
    warp->clock += 2;
    each_active_lane (lane, mask)
        lane_write(warp, op->operands[0], lane, (uint64_t)((double)warp->clock * rate));
}

static void run_activemask(struct warp *warp, const struct op *op, uint32_t mask)
{
    each_active_lane (lane, mask)
        lane_write(warp, op->operands[0], lane, mask);
}

op_function *handler_of(const struct op *op)
{
    enum opcode code = op->opcode;
    switch (code) {
    case OP_NOTHING:
    case OP_COPY_COMMIT:
    case OP_COPY_WAIT:
    case OP_FENCE:
    case OP_EVENT:
    case OP_WARP_SYNC:
        return run_nothing;
    case OP_TRAP:
        return run_trap;
    case OP_SLEEP:
        return run_sleep;
    case OP_CLOCK:
        return run_clock;
    case OP_ACTIVEMASK:
        return run_activemask;
    case OP_MOV:
    case OP_SELP:
        return integer_handler(op);
    default:
        break;
    }
    if (code <= OP_ISSPACEP)
        return conversion_handler(op);
    if (code <= OP_TESTP)
        return comparison_handler(op);
    if (code <= OP_TANH)
        return !op->type ? NULL : type_is_float(op->type) ? float_handler(op) : integer_handler(op);
    return code <= OP_MBARRIER_COPIES ? access_handler(op)
           : code <= OP_ARRIVE        ? exchange_handler(op)
                                      : matrix_handler(op);
}
