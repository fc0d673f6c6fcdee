/* One report from all of a job's, in the job's time, with links between its ranks. */
#pragma once

#include "analysis/job/job.h"

/* The job must have no team. `fd` is an empty file, which lies at `path` unless that is NULL. */
bool job_merge(struct job *job, int fd, const char *path, struct error *error);
/* Gives a report that holds several ranks the links between them, in its place. */
bool report_link_ranks(struct store *store, const char *path, struct error *error);
