/* A report's SQL tables as an ordinary SQLite database. */
#pragma once

#include "model/report.h"

/* The file must exist and be empty. The error does not name it. */
bool sqlite_file_write(struct store *store, const char *path, struct error *error);
