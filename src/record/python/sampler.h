/* The thread that samples Python. Probes tell it of new interpreters on a socket of its own, so
 * that the recorder's work delays neither a first sample nor a later one. */
#pragma once

#include "base/buffer.h"
#include "record/python/news.h"
#include "record/recorder.h"

struct python_sampler;

/* NULL if it gets no thread. `origin` is the report's, by CLOCK_MONOTONIC_RAW. The socket may be
 * -1. */
struct python_sampler *python_sampler_start(const struct python_capture *options, int64_t origin,
                                            int socket);
/* For a process that has no probe to tell of its Python. */
enum python_finding python_sampler_look(struct python_sampler *sampler, pid_t pid);
void python_sampler_forget(struct python_sampler *sampler, uint32_t discovery);
void python_sampler_set_paused(struct python_sampler *sampler, bool is_paused);
/* Adds the news since the last call. */
void python_sampler_take(struct python_sampler *sampler, struct buffer *news);
void python_sampler_stop(struct python_sampler *sampler);
