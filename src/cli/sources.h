#pragma once

#include "base/error.h"

/* Reads the value of --trace, which it changes, into a bit for each wire_source. NULL means all.
 * Other profilers' sources that we lack are passed over, with a note. */
bool sources_parse(char *list, unsigned *sources, struct error *error);
/* Catches `-t nccl cuda ./app`. Either text may be NULL. */
bool sources_check_program(const char *list, const char *program, struct error *error);
