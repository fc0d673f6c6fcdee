/* The program's MPI, which is known only at run time. Handles travel as words: they are pointers in
 * Open MPI, and integers in MPICH and its descendants. */
#pragma once

#include "probe/libraries/target.h"

enum { MPI_UNDEFINED = -32766, MPI_ANY_TAG = -1, MPI_LARGEST_STATUS = 24 };

struct mpi_abi {
    size_t handle_size; /* 0 until MPI has started, and for one that is not known */
    size_t status_size, source_offset; /* the tag follows the source */
    int any_source;
    word no_status, in_place;
    word world, null_communicator, byte;
};

extern struct mpi_abi mpi __attribute__((visibility("hidden")));

/* Once MPI_Init has succeeded. False if the library is of neither kind. */
bool mpi_library_start(const void *caller);

static inline word mpi_handle(word argument)
{
    return mpi.handle_size == sizeof(word) ? argument : (uint32_t)argument;
}

static inline word mpi_handle_at(word array, size_t index)
{
    if (!array)
        return 0;
    return mpi.handle_size == sizeof(word) ? ((const word *)array)[index]
                                           : ((const uint32_t *)array)[index];
}

struct mpi_shape {
    int rank, size;
    int remote_size; /* 0 unless it joins two groups */
};

struct mpi_shape mpi_shape_of(word communicator);
/* Turns ranks in one of its groups into the job's own, or MPI_UNDEFINED. */
void mpi_translate(word communicator, bool is_remote, int count, const int *ranks, int *in_world);
int64_t mpi_type_size(word type);

struct mpi_receipt {
    int source, tag;
    int64_t bytes;
    bool is_cancelled;
};

struct mpi_receipt mpi_read_status(const void *status);
