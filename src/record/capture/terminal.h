/* The status line, and keys in the terminal that the program shares with us. */
#pragma once

#include "record/capture/control.h"

/* NULL if there is nothing to show or to read. The other calls take that. */
struct terminal *terminal_open(struct capture *capture);
/* Keeps the bottom line of a terminal up to date. Elsewhere, it says each change of state. */
void terminal_show(struct terminal *terminal, const struct capture *capture);
bool terminal_take_key(struct terminal *terminal);
void terminal_close(struct terminal *terminal);
