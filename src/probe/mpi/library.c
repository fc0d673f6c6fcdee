#include "probe/mpi/library.h"

struct mpi_abi mpi;

/* None of these is hooked. */
static struct {
    int (*Comm_rank)(word, int *);
    int (*Comm_size)(word, int *);
    int (*Comm_test_inter)(word, int *);
    int (*Comm_remote_size)(word, int *);
    int (*Comm_group)(word, word *);
    int (*Comm_remote_group)(word, word *);
    int (*Group_translate_ranks)(word, int, const int *, word, int *);
    int (*Group_free)(word *);
    int (*Type_size_x)(word, long long *);
    int (*Get_elements_x)(const void *, word, long long *);
    int (*Test_cancelled)(const void *, int *);
} ask;

#define FIND(name) (*(void **)&ask.name = library_target("PMPI_" #name, caller))

static bool find_queries(const void *caller)
{
    return FIND(Comm_rank) && FIND(Comm_size) && FIND(Comm_test_inter) && FIND(Comm_remote_size) &&
           FIND(Comm_group) && FIND(Comm_remote_group) && FIND(Group_translate_ranks) &&
           FIND(Group_free) && FIND(Type_size_x) && FIND(Get_elements_x) && FIND(Test_cancelled);
}

/* Its predefined objects may have been copied into the program, so their Fortran numbers are the
 * sure way to their addresses. */
static bool know_open_mpi(const void *caller)
{
    enum { WORLD = 0, NULL_COMMUNICATOR = 2, BYTE = 1 };
    word (*communicator)(int) = library_target("PMPI_Comm_f2c", caller);
    word (*type)(int) = library_target("PMPI_Type_f2c", caller);
    if (!communicator || !type || !library_target("ompi_mpi_comm_world", caller))
        return false;
    mpi = (struct mpi_abi){sizeof(word),
                           .status_size = 24,
                           .source_offset = 0,
                           .any_source = -1,
                           .no_status = 0,
                           .in_place = 1,
                           .world = communicator(WORLD),
                           .null_communicator = communicator(NULL_COMMUNICATOR),
                           .byte = type(BYTE)};
    return true;
}

/* MPIR_Dup_fn is a part of the ABI that MPICH shares with Intel's, Cray's and MVAPICH. */
static bool know_mpich(const void *caller)
{
    if (!library_target("MPIR_Dup_fn", caller))
        return false;
    mpi = (struct mpi_abi){sizeof(int),         .status_size = 20,
                           .source_offset = 8,  .any_source = -2,
                           .no_status = 1,      .in_place = (word)-1,
                           .world = 0x44000000, .null_communicator = 0x04000000,
                           .byte = 0x4c00010d};
    return true;
}

bool mpi_library_start(const void *caller)
{
    /* MPI 5's standard ABI has other handles, whichever library is behind it. */
    Dl_info library;
    return find_queries(caller) && dladdr((void *)ask.Comm_rank, &library) &&
           !strstr(library.dli_fname, "mpi_abi") && (know_open_mpi(caller) || know_mpich(caller));
}

struct mpi_shape mpi_shape_of(word communicator)
{
    struct mpi_shape shape = {0};
    int joins_two = 0;
    ask.Comm_rank(communicator, &shape.rank);
    ask.Comm_size(communicator, &shape.size);
    ask.Comm_test_inter(communicator, &joins_two);
    if (joins_two)
        ask.Comm_remote_size(communicator, &shape.remote_size);
    return shape;
}

void mpi_translate(word communicator, bool is_remote, int count, const int *ranks, int *in_world)
{
    word group = 0, world = 0;
    (is_remote ? ask.Comm_remote_group : ask.Comm_group)(communicator, &group);
    ask.Comm_group(mpi.world, &world);
    ask.Group_translate_ranks(group, count, ranks, world, in_world);
    ask.Group_free(&group);
    ask.Group_free(&world);
}

int64_t mpi_type_size(word type)
{
    long long size = 0;
    ask.Type_size_x(type, &size);
    return size;
}

struct mpi_receipt mpi_read_status(const void *status)
{
    const int *envelope = (const int *)((const char *)status + mpi.source_offset);
    long long bytes = 0;
    int is_cancelled = 0;
    ask.Get_elements_x(status, mpi.byte, &bytes);
    ask.Test_cancelled(status, &is_cancelled);
    return (struct mpi_receipt){envelope[0], envelope[1], bytes, is_cancelled};
}
