#pragma once

#include "analysis/input.h"
#include "analysis/job/job.h"

/* The input's own job, or else one of its stores. Give it back with input_release_job. */
struct job *input_job(const struct analysis_input *input);
void input_release_job(const struct analysis_input *input, struct job *job);
