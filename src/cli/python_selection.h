/* The value of --python-functions-trace. */
#pragma once

#include "record/recorder.h"

/* Adds the rules of each item in the list, which may be NULL, and which it changes. */
bool python_selection_read(char *list, struct python_rules *rules, struct error *error);
void python_rules_free(struct python_rules *rules);
