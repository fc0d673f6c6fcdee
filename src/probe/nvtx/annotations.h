/* Plain annotations in the default domain: what NVTX and include/tutti.h have in common.
 * annotations.c also exports the tables that tutti.h looks for. */
#pragma once

#include "probe/event.h"

int annotate_push(const char *name);
int annotate_pop(void);
uint64_t annotate_start(const char *name);
void annotate_mark(const char *name);
void annotate_name(enum wire_object_kind kind, uint64_t handle, struct text name);
