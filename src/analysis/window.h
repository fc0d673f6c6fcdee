/* Time windows as users give them. A window passes every span that touches it, whole. */
#pragma once

#include "analysis/input.h"

/* "START/END", where either may be missing. A bare number counts in nanoseconds. */
bool window_of_times(const char *text, struct filter *window, struct error *error);

/* "NAME[@DOMAIN][/INDEX]": the extent of a range, where instances count from 0 in order of start.
 * The name may also be written as any table shows it. */
bool window_of_range(const struct analysis_input *input, const char *text, struct filter *window,
                     struct error *error);
