/* --exe, --args and --dir, and Nsight Graphics' --activity and --platform. */
#pragma once

#include "cli/options.h"

/* Makes the operands the whole command that is to run. */
bool program_options_read(struct arguments *arguments, struct error *error);

/* Adds the words as a shell would part them, but expands nothing. */
bool program_add_words(struct arguments *arguments, const char *text, struct error *error);
