/* --hud and --hotkey. */
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

/* After the sources and the capture's options. */
bool overlay_options_read(const struct arguments *arguments, struct record_options *options,
                          struct error *error);
