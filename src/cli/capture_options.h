#pragma once

#include "cli/options.h"
#include "record/recorder.h"

/* After the sources are known. */
bool capture_options_read(struct arguments *arguments, struct record_options *options,
                          struct error *error);
bool capture_limits_read(const struct arguments *arguments, struct capture_limits *limits,
                         struct error *error);
bool capture_has_start_condition(const struct arguments *arguments);
void capture_options_free(struct capture_options *options);
