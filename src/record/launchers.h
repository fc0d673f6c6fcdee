/* What is known of the programs that start the ranks of a job. See also wire/ranks.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the command starts ranks. */
bool launchers_include(char *const *command);
/* Whether the command, or what started this process, starts those of an MPI job. */
bool launchers_suggest_mpi(char *const *command);
/* A short name, fit for a file's, that all ranks of this launch find alike. It may be empty. */
void launchers_name_job(char *name, size_t capacity);
