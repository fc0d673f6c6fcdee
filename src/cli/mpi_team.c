#include "cli/mpi_team.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/console.h"
#include "merge/folder.h"
#include "wire/ranks.h"

enum { LARGEST_MESSAGE = 1 << 30 };

/* Open MPI's handles are pointers and MPICH's are ints. Either is passed as a whole register. */
typedef uintptr_t handle;

struct mpi_team {
    struct team team;
    handle world, byte;
    int nobody;
    int (*init)(int *, char ***);
    int (*finalize)(void);
    int (*rank)(handle, int *);
    int (*size)(handle, int *);
    int (*alltoall)(const void *, int, handle, void *, int, handle, handle);
    int (*sendrecv)(const void *, int, handle, int, int, void *, int, handle, int, int, handle,
                    void *);
};

static void swap(const struct mpi_team *mpi, struct view out, int to, char *in, size_t in_size,
                 int from)
{
    int64_t status[16];
    while (out.size || in_size) {
        size_t sent = MIN(out.size, LARGEST_MESSAGE), received = MIN(in_size, LARGEST_MESSAGE);
        mpi->sendrecv(out.at, (int)sent, mpi->byte, sent ? to : mpi->nobody, 0, in, (int)received,
                      mpi->byte, received ? from : mpi->nobody, 0, mpi->world, status);
        out = view_of(sent ? out.at + sent : out.at, out.size - sent);
        in += received;
        in_size -= received;
    }
}

static void exchange(struct team *team, const struct view *parts, struct buffer *received)
{
    const struct mpi_team *mpi = (const struct mpi_team *)team;
    size_t count = (size_t)team->size;
    uint64_t *sizes = xcalloc(count, sizeof *sizes), *ends = xcalloc(count + 1, sizeof *ends);
    for (size_t i = 0; i < count; i++)
        sizes[i] = parts[i].size;
    mpi->alltoall(sizes, sizeof *sizes, mpi->byte, ends + 1, sizeof *ends, mpi->byte, mpi->world);
    for (size_t i = 0; i < count; i++)
        ends[i + 1] += ends[i];
    vec_reserve(received, ends[count] + 1);
    char *start = buffer_grow(received, ends[count]);
    for (int step = 0; step < team->size; step++) {
        int to = (team->index + step) % team->size,
            from = (team->index + team->size - step) % team->size;
        swap(mpi, parts[to], to, start + ends[from], ends[from + 1] - ends[from], from);
    }
    free(sizes);
    free(ends);
}

/* The library has to be the launcher's own. NULL if the launcher is none of MPI's. */
static const char *const *library_names(void)
{
    static const char *const open_mpi[] = {"libmpi.so.40", "libmpi.so", NULL};
    static const char *const mpich[] = {"libmpi.so.12", "libmpich.so.12", "libmpi.so", NULL};
    static const char *given[2];
    given[0] = getenv("TUTTI_MPI");
    if (given[0] && *given[0])
        return strcmp(given[0], "none") == 0 ? NULL : given;
    if (getenv("OMPI_COMM_WORLD_RANK"))
        return open_mpi;
    if (getenv("PMI_RANK") || getenv("MV2_COMM_WORLD_RANK") || getenv("PALS_RANKID"))
        return mpich;
    return getenv("PMIX_RANK") ? open_mpi : NULL;
}

static bool load(struct mpi_team *mpi, const char *const *names)
{
    void *library = NULL;
    for (; *names && !library; names++)
        library = dlopen(*names, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return false;
    handle world = (handle)dlsym(library, "ompi_mpi_comm_world");
    mpi->world = world ? world : 0x44000000;
    mpi->byte = world ? (handle)dlsym(library, "ompi_mpi_byte") : 0x4c00010d;
    mpi->nobody = world ? -2 : -1;
    return (mpi->init = dlsym(library, "MPI_Init")) &&
           (mpi->finalize = dlsym(library, "MPI_Finalize")) &&
           (mpi->rank = dlsym(library, "MPI_Comm_rank")) &&
           (mpi->size = dlsym(library, "MPI_Comm_size")) &&
           (mpi->alltoall = dlsym(library, "MPI_Alltoall")) &&
           (mpi->sendrecv = dlsym(library, "MPI_Sendrecv"));
}

static void fall_silent(void)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
    say_nothing_more();
}

struct team *mpi_team_join(char *const *operands, size_t count)
{
    static struct mpi_team mpi = {.team.exchange = exchange};
    struct wire_rank own = ranks_recognise(environ);
    const char *const *names = library_names();
    if (own.rank < 0 || !names || !count || (count < 2 && !path_is_folder(operands[0])))
        return NULL;
    if (load(&mpi, names) && mpi.init(NULL, NULL) == 0) {
        mpi.rank(mpi.world, &mpi.team.index);
        mpi.size(mpi.world, &mpi.team.size);
        if (mpi.team.index)
            fall_silent();
        if (mpi.team.size > 1)
            return &mpi.team;
        mpi.finalize();
    }
    if (own.rank)
        exit(EXIT_SUCCESS);
    say("warning: %s is missing or is not this launcher's, so one process does all the work; "
        "TUTTI_MPI names the library",
        names[0]);
    return NULL;
}

void mpi_team_leave(struct team *team)
{
    if (team)
        ((struct mpi_team *)team)->finalize();
}
