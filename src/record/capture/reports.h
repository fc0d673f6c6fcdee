/* The captures that have ended wait here for their late events, and are written one by one. */
#pragma once

#include "record/capture/control.h"

/* From the output's pattern. False if the first report could not be written. */
bool reports_choose_stem(struct capture *capture, struct error *error);
/* Takes over the window, whose end may be yet to come. */
void reports_add(struct capture *capture, struct window window);
void reports_advance(struct capture *capture, int64_t now);
/* Writes all, and waits for that. */
void reports_finish(struct capture *capture);
