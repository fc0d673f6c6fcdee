/* Which rank each process of a recording is, and where it may run. */
#pragma once

#include "model/model.h"
#include "record/recorder.h"
#include "record/tasks.h"

void ranks_note_job(struct model *model, const struct job_options *job);
/* What the process's environment or its library says. The latest holds. */
void ranks_tell(struct image *image, struct wire_rank told);
/* Their CPUs and GPUs, which a program may choose at any time. */
void ranks_note_places(struct recording *recording);
