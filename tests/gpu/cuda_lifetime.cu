/* Resets, forks and abrupt endings, and what tracing costs. */
#include <algorithm>
#include <cuda_profiler_api.h>
#include <signal.h>
#include <sys/wait.h>

#include "suite.cuh"

extern "C" __global__ void empty()
{
}

static void run_kernel(int grid, cudaStream_t stream = NULL)
{
    LAUNCH(spin<<<grid, 1, 0, stream>>>(100));
    OK(cudaStreamSynchronize(stream));
}

CASE(reset)
{
    device_memory(5000);
    LAUNCH(spin<<<1, 1, 0, new_stream()>>>(100));
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceReset());
    device_memory(6000);
    run_kernel(2, new_stream());
}

CASE(profiler_range)
{
    run_kernel(1);
    OK(cudaProfilerStart());
    run_kernel(2);
    OK(cudaProfilerStop());
    run_kernel(3);
}

CASE(forked)
{
    run_kernel(1);
    pid_t child = fork();
    if (child == 0) {
        void *memory;
        alarm(2);
        printf("child=%d malloc=%d\n", getpid(), cudaMalloc(&memory, 100));
        fflush(stdout);
        exit(0);
    }
    int status;
    MUST(waitpid(child, &status, 0) == child);
    printf("child_status=%d\n", status);
    run_kernel(2);
}

CASE(exit_busy)
{
    run_kernel(1);
    LAUNCH(spin<<<2, 1>>>(300000));
    LAUNCH(spin<<<3, 1>>>(100));
}

static void die(void)
{
    printf("killed_at=%llu\n", nanoseconds());
    fflush(stdout);
    raise(SIGKILL);
}

/* The device is idle at nearly every flush. */
CASE(killed_idle)
{
    for (int grid = 1; grid <= 55; grid++) {
        run_kernel(grid);
        usleep(10000);
    }
    die();
}

/* Some kernel is unfinished at every flush. */
CASE(killed_busy)
{
    cudaEvent_t done[] = {new_event(), new_event()};
    for (int grid = 1; grid <= 55; grid++) {
        LAUNCH(spin<<<grid, 1>>>(10000));
        OK(cudaEventRecord(done[grid % 2]));
        OK(cudaEventSynchronize(done[(grid + 1) % 2]));
    }
    die();
}

CASE(burst)
{
    for (int i = 0; i < 200; i++)
        LAUNCH(empty<<<1, 1>>>());
    OK(cudaDeviceSynchronize());
}

/* Prints the least, the median and the most of five rounds. */
template <typename Call> static void print_cost(const char *name, Call call)
{
    enum { ROUNDS = 5, CALLS = 100000 };
    unsigned long long costs[ROUNDS];
    for (unsigned long long &cost : costs) {
        call();
        OK(cudaDeviceSynchronize());
        unsigned long long start = nanoseconds();
        for (int i = 0; i < CALLS; i++)
            call();
        OK(cudaDeviceSynchronize());
        cost = (nanoseconds() - start) / CALLS;
    }
    std::sort(costs, costs + ROUNDS);
    printf("%s_ns=%llu,%llu,%llu\n", name, costs[0], costs[ROUNDS / 2], costs[ROUNDS - 1]);
}

CASE(cost)
{
    int device;
    print_cost("launch", [] { OK(cudaLaunchKernel((void *)empty, 1, 1, NULL)); });
    print_cost("get_device", [&] { OK(cudaGetDevice(&device)); });
}

MAIN(LISTED(reset), LISTED(profiler_range), LISTED(forked), LISTED(exit_busy), LISTED(killed_idle),
     LISTED(killed_busy), LISTED(burst), LISTED(cost))
