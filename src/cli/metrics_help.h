/* What `profile` answers about metrics, in place of running a program. */
#pragma once

#include "cli/options.h"

bool metrics_has_question(const struct arguments *arguments);
/* Gives the exit status. */
int metrics_answer(struct arguments *arguments);
