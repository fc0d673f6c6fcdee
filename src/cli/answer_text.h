/* The answer of `tutti analyze`, on one screen. */
#pragma once

#include "analysis/answer/answer.h"
#include "export/output.h"

void answer_print(struct output *output, const struct answer *answer);
/* Wraps it to the terminal, each line after `indent` spaces. The text is made safe. */
void print_wrapped(struct output *output, int indent, const char *format, ...) PRINTF_LIKE(3, 4);
