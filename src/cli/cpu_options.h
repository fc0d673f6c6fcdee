/* The options of `profile` for samples, stacks, OS calls and memory. */
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

/* The caller frees `options->debug_folders`. */
bool cpu_options_read(struct arguments *arguments, struct record_options *options,
                      struct error *error);
