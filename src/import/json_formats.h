/* The formats that are JSON. Which one a file is shows only in its top-level keys. */
#pragma once

#include "import/json.h"

/* The parser is at the value of "rocprofiler-sdk-tool". */
void rocprof_json_read(struct json_parser *parser);
