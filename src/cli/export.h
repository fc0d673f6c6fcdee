/* Exports that go beside a report, for `profile --export`. `formats` has a bit for each. */
#pragma once

#include "model/report.h"

/* Changes the list, which may be NULL. */
bool export_parse_formats(char *list, unsigned *formats, struct error *error);
/* False if a file is in the way. */
bool export_check_beside(const char *report_path, unsigned formats, bool overwrite,
                         struct error *error);
/* Says what it wrote, and what it could not. */
void export_beside(struct store *store, const char *report_path, unsigned formats, bool overwrite,
                   bool quiet);
