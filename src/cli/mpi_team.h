/* The processes that mpirun has started for one command. MPI is loaded only then. */
#pragma once

#include "analysis/team.h"

/* NULL unless there are several, and the operands are several files too. From then on only the
 * first process prints. If MPI cannot be had, that one goes on alone, and the others exit. */
struct team *mpi_team_join(char *const *operands, size_t count);
void mpi_team_leave(struct team *team);
