/* Running a report on the files of a job, or on a team's shares of any files. */
#pragma once

#include "analysis/reports.h"
#include "merge/gathering.h"

/* `options` is an input without stores. Every member of a team must make these calls. */
bool gathered_report_applies(const struct report_kind *kind, struct gathering *inputs,
                             struct analysis_input options);
bool gathered_report_run(const struct report_kind *kind, struct gathering *inputs,
                         struct analysis_input options, struct table_sink *sink,
                         struct error *error);

/* This member's share. */
struct analysis_input gathered_input(const struct gathering *inputs, struct analysis_input options);
