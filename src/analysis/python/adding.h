/* How calls and samples get into a profile. */
#pragma once

#include "analysis/python/profile.h"

/* These find or add. What they give lasts as long as the profile. */
struct python_function *python_function_at(struct python_profile *profile,
                                           struct python_place place);
struct python_function *python_function_of_frame(struct python_profile *profile,
                                                 struct store *store, const struct frame *frame);
/* Reads the place from a span's name, as PyTorch and VizTracer write it. */
struct python_function *python_function_named(struct python_profile *profile, const char *name);
/* NULL without a caller, or if the profile keeps none. */
struct python_totals *python_totals_by_caller(struct python_profile *profile,
                                              struct python_function *callee,
                                              const struct python_function *caller);

/* Each takes the rows of one thread. */
void python_add_calls(struct python_profile *profile, struct store *store, struct merge *spans,
                      struct filter window);
void python_add_samples(struct python_profile *profile, struct store *store, struct merge *samples,
                        bool weighs_cpu_time);
