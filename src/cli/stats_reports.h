/* The reports of `tutti stats` by their names, and the help on them. */
#pragma once

#include "analysis/reports.h"

struct chosen_report {
    const char *name; /* as it was asked for */
    const struct report_kind *kind;
    const char *device_source;
};

bool report_choose(const char *name, struct chosen_report *chosen, struct error *error);

void reports_list(void);
/* Lists them all if there are no names, which end in a NULL. Gives the exit status. */
int reports_explain(char *const *names);
