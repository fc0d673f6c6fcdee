#pragma once

#include "export/output.h"
#include "model/report.h"

/* Writes the report as a Chrome trace, which Perfetto and chrome://tracing open. */
void export_chrome_json(struct store *store, struct output *output);
