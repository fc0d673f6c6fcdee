/* Offering the probe to a running process, which is the recorder's parent and loads it itself.
 * python/tutti/_recorder.py is the other half.
 *
 * The process writes a byte to standard input once the recorder may read its memory. The answer,
 * on standard output, is texts that each end in a NUL: the protocol's name, the report's path,
 * NAME=VALUE for each variable to set, and an empty one. SIGTERM ends the recording. */
#pragma once

#include "record/intake.h"

bool handshake_await(struct error *error);
void handshake_answer(struct intake *intake);
