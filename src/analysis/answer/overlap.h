/* Passes that wait their turn on a graphics queue, and could run on another beside it. */
#pragma once

#include "analysis/answer/findings.h"

void overlap_add_finding(struct findings *findings, const struct graph *graph,
                         struct interval scope);
