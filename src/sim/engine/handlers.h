/* The function that runs each instruction. Each of these gives NULL if there is none. */
#pragma once

#include "sim/code/program.h"

op_function *handler_of(const struct op *op);
op_function run_unsupported;

op_function *integer_handler(const struct op *op);
op_function *float_handler(const struct op *op);
op_function *conversion_handler(const struct op *op);
op_function *comparison_handler(const struct op *op);
op_function *access_handler(const struct op *op);
op_function *exchange_handler(const struct op *op);
op_function *matrix_handler(const struct op *op);

/* The vectorised handlers need each operand to be as wide as they expect: a bit for each. */
static inline bool op_has_widths(const struct op *op, unsigned wide)
{
    for (unsigned i = 0; i < op->count; i++)
        if ((op->operands[i] & (OPERAND_WIDE | OPERAND_NEGATED)) !=
            (wide >> i & 1 ? OPERAND_WIDE : 0))
            return false;
    return op->written == 1;
}
