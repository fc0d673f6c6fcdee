#pragma once

#include "cli/options.h"
#include "sim/start.h"

/* Its texts last as long as the arguments. */
bool sim_options_read(struct arguments *arguments, struct sim_request *request,
                      struct error *error);
