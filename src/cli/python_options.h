/* What `tutti profile` is to record of Python. */
#pragma once

#include "cli/options.h"
#include "cli/python_selection.h"

/* After cpu_options_read, whose thresholds it may lower. */
bool python_options_read(struct arguments *arguments, struct record_options *options,
                         struct error *error);
