/* Decimal text to integers, exactly: a 19-digit timestamp does not survive a double. */
#pragma once

#include "base/view.h"

/* The number times 10^`shift`, rounded to the nearest integer, halves to even. It may have spaces
 * around it, a sign, a fraction and an exponent. False if it is no number, or does not fit. */
bool number_scaled(struct view text, int shift, int64_t *value);
