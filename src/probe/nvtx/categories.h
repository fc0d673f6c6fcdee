/* The names of NVTX's categories, which are numbered apart in each domain. */
#pragma once

#include "probe/event.h"

void category_set_name(uint16_t channel, uint32_t category, struct text name);
const char *category_name(uint16_t channel, uint32_t category);
