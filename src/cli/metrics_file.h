/* The JSON file that chooses a set of metrics for each architecture. */
#pragma once

#include "base/error.h"
#include "record/metrics/request.h"

bool metrics_file_read(const char *path, struct metrics_request *request, struct error *error);
