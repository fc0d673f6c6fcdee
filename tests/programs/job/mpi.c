/* MPI jobs whose answers are known: mpi CASE [RANK], where that rank is the odd one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tutti.h>
#include <unistd.h>

enum { STEPS = 12, USUAL_US = 5000, EXTRA_US = 20000, COUNT = 1000 };

static int rank, size, odd;
static double out[COUNT], in[8 * COUNT];

static void work(const char *name, int microseconds)
{
    tutti_range_push(name);
    usleep(microseconds);
    tutti_range_pop();
}

static void work_a_step(void)
{
    work("solve", USUAL_US);
    if (rank == odd)
        work("rebalance", EXTRA_US);
}

static void pass_around(int tag)
{
    MPI_Sendrecv(out, COUNT, MPI_DOUBLE, (rank + 1) % size, tag, in, COUNT, MPI_DOUBLE,
                 (rank + size - 1) % size, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void reduce(void)
{
    MPI_Allreduce(out, in, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void steps(void)
{
    for (int step = 0; step < STEPS; step++) {
        tutti_range_push("step");
        work_a_step();
        reduce();
        pass_around(step);
        tutti_range_pop();
    }
}

static void long_run(void)
{
    for (int round = 0; round < 120; round++)
        steps();
}

/* No collectives: most ranks wait for a neighbour that is only waiting too. */
static void ring(void)
{
    for (int step = 0; step < 2 * STEPS; step++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        work_a_step();
        MPI_Irecv(in, COUNT, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, COUNT, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
}

/* For three ranks. */
static void calls(void)
{
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Status status;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 0) {
        MPI_Send(out, 10, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
        MPI_Ssend(out, 20, MPI_INT, 0, 8, reversed);
        MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, COUNT, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        printf("got tag %d from %d\n", status.MPI_TAG, status.MPI_SOURCE);
        MPI_Isend(out, 30, MPI_CHAR, 2, 9, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(in, COUNT, MPI_INT, 2, 8, reversed, MPI_STATUS_IGNORE);
        MPI_Irecv(in, COUNT, MPI_CHAR, 1, 9, MPI_COMM_WORLD, &request);
        for (int is_done = 0; !is_done;)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): a test has completed the request */
    MPI_Bcast(out, 5, MPI_INT, 0, reversed);
    MPI_Allgather(out, 6, MPI_DOUBLE, in, 6, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Request reduction;
    MPI_Iallreduce(out, in, 7, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &reduction);
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
    MPI_Barrier(reversed);
    MPI_Comm_free(&reversed);
}

static __attribute__((noinline)) void wait_for_checkpoint(void)
{
    work("checkpoint", 600000);
    tutti_range_push("stuck in checkpoint");
    for (alarm(2);;)
        usleep(100000);
}

static void hang(void)
{
    reduce();
    reduce();
    if (rank == odd)
        wait_for_checkpoint();
    alarm(2);
    reduce();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"steps", steps}, {"ring", ring}, {"calls", calls}, {"hang", hang}, {"long", long_run}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    odd = argc > 2 ? (int)strtol(argv[2], NULL, 10) : -1;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    MPI_Finalize();
    return 0;
}
