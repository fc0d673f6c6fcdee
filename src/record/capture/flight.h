/* The flight recorder: when its window is written without anybody asking. */
#pragma once

#include "record/capture/control.h"

void flight_begin(struct capture *capture);
/* Adds a report for each slow span that has come, or that stays open for too long. */
void flight_look(struct capture *capture, int64_t now);
/* Adds the last window after a failure, or if nothing else could have been expected. */
void flight_finish(struct capture *capture, int64_t end);
/* Where the window begins that would be written now. */
int64_t flight_window_start(const struct capture *capture, int64_t now);
