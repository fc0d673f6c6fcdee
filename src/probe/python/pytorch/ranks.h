/* What ranks.py calls. */
#pragma once

#include "probe/python/api.h"

bool pytorch_ranks_add_functions(object *probe);
