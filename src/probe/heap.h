/* Memory that is given back. The probe stays clear of the program's allocator, which may be hooked
 * or counted, and which gives each thread that uses it an arena. */
#pragma once

#include <stddef.h>

/* Zeroed. NULL if there is no memory. */
void *heap_take(size_t count, size_t size);
/* It may be NULL. */
void heap_give_back(void *memory);
