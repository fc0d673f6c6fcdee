/* The files that a reading command was given. */
#pragma once

#include "merge/gathering.h"

/* After a failure there is nothing to close. */
bool inputs_open(struct gathering *inputs, char *const *operands, size_t count,
                 enum gathering_mode mode, struct team *team, struct error *error);
/* Likewise, and gives them as one report; or NULL. */
struct store *inputs_open_as_one(struct gathering *inputs, char *const *operands, size_t count,
                                 struct error *error);
/* Says so if the window is not likely what was meant. */
void inputs_doubt_window(const struct gathering *inputs, struct filter window);
/* Also says what is wrong with a job, what was found damaged, and what the reports lack. */
void inputs_close(struct gathering *inputs);
/* The same, for one of several that a command has. */
void inputs_close_named(struct gathering *inputs);

/* What a file or folder is called, for names that are made from it. To free. */
char *inputs_name(char *const *operands, size_t count);
