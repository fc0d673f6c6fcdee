/* Names such as Model.forward. Before 3.11 code objects lack them, so each gets one, in a spare
 * slot, when the code that defines it first runs. */
#pragma once

#include "probe/python/api.h"

/* With `is_late`, it takes the names of the functions that exist already. */
void qualified_names_start(bool is_late);
/* A string that lasts as long as the code. */
object *qualified_name_of(object *code);
