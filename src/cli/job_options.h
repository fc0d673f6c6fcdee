/* What `profile` does as one rank of a job, or around its launcher. */
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

/* After the sources and the output are read. It may change both. */
bool job_options_read(struct arguments *arguments, struct record_options *options,
                      struct error *error);
/* Whether --ranks leaves this recorder nothing to do. */
bool job_leaves_out(const struct record_options *options);
/* Becomes the program, or fails. */
void job_run_untraced(const struct record_options *options, struct error *error);
/* Of all the recorders of a job, only one prints a summary. */
bool job_has_other_speaker(const struct job_options *job);
