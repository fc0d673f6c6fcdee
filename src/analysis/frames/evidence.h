/* What shows a stutter's cause. */
#pragma once

#include "analysis/frames/judge.h"

/* The event that shows it best: a call, some work, a thread's state, or else the frame. */
const struct row *stutter_example(const struct judged_frame *stutter);
/* In words, without a full stop. To free. */
char *stutter_evidence(const struct judged_frame *stutter);
