#pragma once

#include "export/output.h"
#include "model/report.h"

/* What the format could not hold as it was. */
struct perfetto_changes {
    int64_t time_added; /* to every time, so that none is negative */
    int64_t samples_left_out;
};

/* Writes the report as a Perfetto protobuf trace. */
struct perfetto_changes export_perfetto(struct store *store, struct output *output);
