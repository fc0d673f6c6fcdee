/* The options of python_sum and of the pstats export. */
#pragma once

#include "analysis/python/options.h"
#include "cli/options.h"

bool python_table_read_options(struct arguments *arguments, struct python_options *options,
                               struct error *error);
