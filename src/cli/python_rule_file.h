/* The JSON files of --python-functions-trace. */
#pragma once

#include "record/recorder.h"

/* Adds its rules, in their order. */
bool python_rule_file_read(const char *path, struct python_rules *rules, struct error *error);

/* Whether a module or function could be called so: `torch.nn`, `main.<locals>.step`. */
bool python_is_dotted_name(const char *text);
