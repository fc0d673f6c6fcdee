/* The spool's file, and keeping it small. It lies beside the reports, and outlives only a recorder
 * that is killed. */
#pragma once

#include "record/capture/control.h"

/* Gives the descriptor of the recording's file, a report or a spool; or -1. */
int spooling_create_file(struct capture *capture, struct error *error);
void spooling_begin(struct capture *capture);
/* Turns the report that is being recorded into a spool, unless it is one. */
bool spooling_take_over(struct capture *capture, struct error *error);
void spooling_tend(struct capture *capture, int64_t now);
void spooling_finish(struct capture *capture);
