/* The arithmetic of PyTorch's matrix products and convolutions, from their inputs' shapes. */
#pragma once

#include <stddef.h>

enum { MOST_OPERANDS = 12, MOST_DIMENSIONS = 8 };

/* The numbers in each item of a list such as [[64, 3], []] or ["", "[2, 2]", "True"]. */
struct operands {
    struct operand {
        double numbers[MOST_DIMENSIONS];
        size_t count;
    } items[MOST_OPERANDS];
};

/* NULL gives none. */
struct operands operands_parse(const char *text);

struct operation {
    const char *name;
    struct operands shapes, values;
    /* Of the operator around it, and of the next: older traces lack a convolution's strides. */
    struct operands outer_shapes, next_shapes;
};

/* A multiplication and an addition count as two. 0 if it is not known. */
double operation_flops(const struct operation *operation);
