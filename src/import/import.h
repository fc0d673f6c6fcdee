/* Reading any file that Tutti knows, by its content. "-" is standard input. Inputs never change. */
#pragma once

#include "model/report.h"

/* A report is opened where it lies; anything else is imported into a scratch file. */
struct store *import_open(const char *path, struct error *error);
/* The same for an open file. The error does not name it. */
struct store *import_open_fd(int fd, struct error *error);

/* The lowest rank in a sealed report, or the one that a PyTorch trace begins with; or NO_VALUE. */
int64_t import_peek_rank(const char *path);

/* Writes the file as a report to `report_fd`, which is empty and lies at `report_path`. */
bool import_to_report(const char *path, int report_fd, const char *report_path,
                      struct error *error);
