/* --project: the program and its options from a file. docs/projects.md has the format. */
#pragma once

#include "cli/options.h"

/* Adds what the file that --project names has and the command line lacks. */
bool project_read(struct arguments *arguments, enum command_id command, struct error *error);

/* If the error is about a value from the file, puts its place before the message. */
const struct error *project_locate(const struct arguments *arguments, struct error *error);
