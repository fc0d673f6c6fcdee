#pragma once

#include "analysis/input.h"
#include "export/output.h"

/* Prints the tables that `tutti stats` prints when it is given no options. */
void stats_print_default(struct store *store, struct output *output);
