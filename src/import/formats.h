/* The formats that can be imported. Each is defined beside its importer. */
#pragma once

#include "import/importer.h"

extern const struct import_format chrome_json_format, sqlite_format, nsys_rep_format,
    rocprof_csv_format, perf_script_format, folded_format, ascend_bin_format;

/* Finds the format of the reader's content; or gives NULL, and an error that names what it is. */
const struct import_format *format_recognize(struct reader *reader, struct error *error);
