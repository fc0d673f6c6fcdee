/* The orders of pstats' sort_stats. */
#pragma once

#include "analysis/python/profile.h"

/* Adds a key by any of pstats' names for it, or by a prefix that means no other key. */
bool python_order_add(struct python_order *order, const char *word, struct error *error);
/* Ties go by the standard name. No function can be found or added afterwards. */
void python_order_sort(struct python_order order, struct python_profile *profile);
