/* The files that a command was given, open. They are one job if they are a folder's, or if they
 * begin with different ranks. In a job, a file that cannot be read is only noted. */
#pragma once

#include "analysis/job/job.h"
#include "merge/folder.h"

struct stores {
    struct store **items;
    size_t count, capacity;
};

struct gathering {
    struct paths paths;
    struct store **by_path; /* NULL where one is not open */
    struct team *team;
    struct job *job; /* NULL if they are no job */
    struct stores held; /* those in use that are this member's share */
    struct stores all; /* in use; with a team, empty until gathering_complete */
    struct store *merged;
};

enum gathering_mode { GATHER_AS_THEY_ARE, GATHER_AS_JOB };

/* All members of the team get the same outcome. Close it either way. */
bool gathering_open(struct gathering *gathering, char *const *operands, size_t count,
                    enum gathering_mode mode, struct team *team, struct error *error);
/* These open one of the other members' reports, or all. */
bool gathering_open_report(struct gathering *gathering, size_t index, struct error *error);
bool gathering_complete(struct gathering *gathering, struct error *error);
/* The only report, or else the job's, merged into a scratch file. There must be no team. */
struct store *gathering_timeline(struct gathering *gathering, struct error *error);
/* Moves each open report to the job's time, but for its drift; or back. The job must be aligned. */
void gathering_shift(struct gathering *gathering, bool to_jobs_time);
/* Like window_of_range, in the job's time. There must be no team. */
bool gathering_find_range(struct gathering *gathering, const char *range, struct filter *window,
                          struct error *error);
int64_t gathering_event_count(const struct gathering *gathering);
void gathering_close(struct gathering *gathering);

/* Whether gathering_open would find a job, as far as the files' beginnings tell. */
bool operands_look_like_job(char *const *operands, size_t count);
