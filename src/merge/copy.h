/* Adds one report of a job to the merged one. */
#pragma once

#include "analysis/job/job.h"
#include "model/model.h"

struct report_copy {
    const struct job_report *report;
    struct model *model;
    uint32_t track_offset;
    struct map groups; /* by event, for members of collectives that were matched by order */
};

/* False if there is no room for them. `rank` is for those that have none, or NO_RANK. */
bool copy_tracks(struct report_copy *copy, int64_t rank);
/* Leaves out what sealing computes, and links between ranks. */
void copy_rows(struct report_copy *copy);
/* Diagnostics, and the `meta` about its ranks and tracks; of the reference, all else too. */
void copy_notes(const struct report_copy *copy, bool is_reference);

static inline uint64_t copied_id(const struct report_copy *copy, uint64_t id)
{
    return id ? event_id(event_track(id) + copy->track_offset, (uint32_t)id) : 0;
}
