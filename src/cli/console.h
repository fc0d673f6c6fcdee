/* Talking to the user: results on standard output, all else on standard error. */
#pragma once

#include "cli/command.h"
#include "export/table_writer.h"
#include "store/catalog.h"

/* One line after "tutti: ", made safe for a terminal. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
void say_nothing_more(void);
/* Both say the error and give the exit status. */
int failed(const struct error *error);
int wrong_call(const struct error *error);

/* 0 if the descriptor is no terminal. */
size_t terminal_width(int fd);
bool choose_table_format(const struct arguments *arguments, enum table_format *format,
                         struct error *error);
/* Flushes and frees it, and gives the exit status. */
int finish_output(struct output *output, const char *name);

/* A line for each name of diagnostic that is at least that severe. */
void say_diagnostics(const struct catalog *catalog, enum severity least);
