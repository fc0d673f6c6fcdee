#pragma once

#include "analysis/input.h"

/* The few lines that close a recording: where the report is, and what took the most time. */
void summary_say_where(struct store *store, const char *path);
void summary_print_top(struct store *store);
void summary_say_of_other_ranks(int64_t rank, const char *path);
