/* What `tutti profile` is to record of Vulkan. */
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

bool vulkan_options_read(struct arguments *arguments, struct record_options *options,
                         struct error *error);
