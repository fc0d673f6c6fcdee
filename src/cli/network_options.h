#pragma once

#include "cli/options.h"
#include "record/network/meter.h"

bool network_options_read(struct arguments *arguments, struct network_request *request,
                          struct error *error);
void network_options_free(struct network_request *request);
