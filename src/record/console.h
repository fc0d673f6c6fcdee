/* --capture-output: keeps the program's output as timestamped lines.
 *
 *     program ─▶ pipe or pty ─▶ relay ─▶ where it would have gone
 *                                 └────▶ recorder
 *
 * A relay is a process of its own, so the output flows for as long as anybody writes it, whatever
 * becomes of the recorder. */
#pragma once

#include "record/recorder.h"
#include "record/timebase.h"

/* NULL if the output is not wanted. Call after signals_take_over, and before becoming a subreaper.
 * The calls below all take a NULL. */
struct console *console_open(const struct record_options *options, const struct timebase *timebase);
/* In the program's process: replaces its standard output and error. */
void console_redirect(const struct console *console);
/* In the recorder, once the program is forked. */
void console_hand_over(struct console *console);

/* Stores what has come, without waiting. Gives its size in bytes. */
uint64_t console_drain(struct console *console, struct model *model, struct timebase *timebase);
/* Waits until what was written so far is passed on and stored. Nothing is dated after `end`. */
void console_finish(struct console *console, struct model *model, struct timebase *timebase,
                    int64_t end);
void console_free(struct console *console);
