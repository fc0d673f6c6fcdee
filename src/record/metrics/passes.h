/* Runs the program again for the metrics that did not fit into its first run, and adds them to
 * that one's report. */
#pragma once

#include "record/metrics/metrics.h"
#include "record/recorder.h"
#include "record/signals.h"

/* After metrics_end. `metrics` may be NULL. */
void passes_run_the_rest(struct metrics *metrics, const struct record_options *options,
                         struct signals *signals, int first_wait_status);
