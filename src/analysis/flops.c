#include "analysis/flops.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/macros.h"

struct operands operands_parse(const char *text)
{
    struct operands operands = {0};
    size_t item = 0;
    for (int depth = 0; text && *text && item < MOST_OPERANDS; text++) {
        struct operand *operand = &operands.items[item];
        bool is_truth = strncmp(text, "True", 4) == 0 || strncmp(text, "False", 5) == 0;
        char *end = (char *)text + 1;
        if (is_truth || isdigit((unsigned char)*text)) {
            double number = is_truth ? *text == 'T' : (double)strtoll(text, &end, 10);
            if (operand->count < MOST_DIMENSIONS)
                operand->numbers[operand->count++] = number;
        }
        depth += (*text == '[') - (*text == ']');
        item += *text == ',' && depth == 1;
        if (!depth)
            break;
        text = end - 1;
    }
    return operands;
}

static double product(const struct operand *shape, size_t first)
{
    double size = shape->count > first;
    for (size_t i = first; i < shape->count; i++)
        size *= shape->numbers[i];
    return size;
}

static double of_matrices(const struct operand *left, const struct operand *right,
                          bool is_transposed)
{
    if (left->count < 2 || right->count < 2)
        return 0;
    const double *sides = &right->numbers[right->count - 2];
    return left->numbers[left->count - 1] == sides[is_transposed]
               ? 2 * product(left, 0) * sides[!is_transposed]
               : 0;
}

static double of_output(const struct operand *output, const struct operand *weight)
{
    bool fits = output->count == weight->count && output->numbers[1] == weight->numbers[0];
    return fits ? 2 * product(output, 0) * product(weight, 1) : 0;
}

static double setting(const struct operand *values, size_t dimension)
{
    return values->numbers[MIN(dimension, values->count - 1)];
}

struct convolution {
    const char *name;
    size_t stride, padding, dilation; /* places among the inputs */
};

static double of_convolution(const struct operation *operation, const struct convolution *form)
{
    const struct operand *input = &operation->shapes.items[0],
                         *weight = &operation->shapes.items[1];
    const struct operand *stride = &operation->values.items[form->stride];
    const struct operand *padding = &operation->values.items[form->padding];
    const struct operand *dilation = &operation->values.items[form->dilation];
    struct operand output = operation->next_shapes.items[0];
    if (input->count < 3 || input->count != weight->count)
        return 0;
    if (!stride->count || !padding->count || !dilation->count)
        return output.numbers[0] == input->numbers[0] ? of_output(&output, weight) : 0;
    output = *input;
    output.numbers[1] = weight->numbers[0];
    for (size_t i = 2; i < input->count; i++) {
        double reach = setting(dilation, i - 2) * (weight->numbers[i] - 1) + 1;
        double room = input->numbers[i] + 2 * setting(padding, i - 2) - reach;
        output.numbers[i] = fmax(floor(room / fmax(setting(stride, i - 2), 1)) + 1, 0);
    }
    return of_output(&output, weight);
}

static bool is_among(const char *name, const char *list)
{
    const char *found = *name ? strstr(list, name) : NULL;
    while (found && (found[-1] != ' ' || found[strlen(name)] != ' '))
        found = strstr(found + 1, name);
    return found;
}

double operation_flops(const struct operation *operation)
{
    enum { TRANSPOSED = 7, WANTED_GRADIENTS = 10 };
    static const struct convolution convolutions[] = {
        {"cudnn_convolution", 3, 2, 4},
        {"miopen_convolution", 4, 3, 5},
        {"miopen_depthwise_convolution", 4, 3, 5},
        {"_conv_depthwise2d", 4, 5, 6},
    };
    const struct operand *shapes = operation->shapes.items, *values = operation->values.items;
    const char *name = operation->name + strlen("aten::");
    if (strncmp(operation->name, "aten::", strlen("aten::")) != 0 || !isgraph((unsigned char)*name))
        return 0;
    if (is_among(name, " mm bmm _scaled_mm _int_mm linear "))
        return of_matrices(&shapes[0], &shapes[1], strcmp(name, "linear") == 0);
    if (is_among(name, " addmm addmm_ _addmm_activation baddbmm baddbmm_ "))
        return of_matrices(&shapes[1], &shapes[2], false);
    if (strcmp(name, "convolution_backward") == 0 && !values[TRANSPOSED].numbers[0])
        return of_output(&shapes[0], &shapes[2]) *
               (values[WANTED_GRADIENTS].numbers[0] + values[WANTED_GRADIENTS].numbers[1]);
    if (is_among(name, " cudnn_convolution_backward_input cudnn_convolution_backward_weight "))
        return of_output(&operation->outer_shapes.items[1], &operation->outer_shapes.items[2]);
    for (size_t i = 0; i < COUNT_OF(convolutions); i++)
        if (strcmp(name, convolutions[i].name) == 0)
            return of_convolution(operation, &convolutions[i]);
    return 0;
}
