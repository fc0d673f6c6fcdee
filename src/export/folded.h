#pragma once

#include "export/output.h"
#include "model/report.h"

/* Writes folded stacks, which flame graph tools read: the samples by weight or, in a report that
 * has none, the nesting of the spans by self time in nanoseconds. */
void export_folded(struct store *store, struct output *output);
