/* What is said of each problem that a probe can report. */
#pragma once

#include "record/parsed.h"

void problem_report(struct process *process, uint32_t track, enum wire_problem problem,
                    const struct parsed *record);
