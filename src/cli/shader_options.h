/* The options of `tutti profile` that concern shaders. */
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

/* The caller frees the list of folders, but not its items. */
bool shader_options_read(struct arguments *arguments, struct record_options *options,
                         struct error *error);
