/* The options for the GPUs' metrics and clocks. */
#pragma once

#include "cli/options.h"
#include "record/metrics/request.h"

enum { FASTEST_METRICS_HZ = 200000, USUAL_METRICS_HZ = 1000 };

/* Free the request after a failure too. */
bool metrics_options_read(struct arguments *arguments, struct metrics_request *request,
                          struct error *error);
void metrics_options_free(struct metrics_request *request);

bool metrics_read_set(const char *name, enum metric_set *set, struct error *error);
/* Gives the new choice, which is like the usual one; or NULL. */
struct set_choice *metrics_add_choice(struct metrics_request *request, const char *architecture,
                                      struct error *error);
/* Adds to the request's list. It refuses what no GPU could know. */
bool metrics_read_list(char *list, struct metrics_request *request, struct error *error);
