/* What a report says about the run itself. */
#pragma once

#include <sys/types.h>

#include "base/executable.h"
#include "record/recorder.h"
#include "record/timebase.h"

void note_run(struct model *model, const struct record_options *options,
              const struct timebase *timebase, pid_t pid);
void note_timer_sampling(struct model *model, int64_t period, const char *why);
/* What the options ask for, but a probe that is loaded late cannot give. */
void note_late_start(struct model *model, const struct record_options *options);
void note_exit(struct model *model, int wait_status);
void note_unhookable(struct model *model, const char *path, enum hook_barrier barrier);
/* Names each of the recorder's descendants that is still running. */
void note_lingering(struct model *model, int64_t ts);
