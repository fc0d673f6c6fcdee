/* See planted.h. Of these hand-offs only the first gives a link. */
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "planted.h"

static void hear_from_child(const int ends[2], FILE *in, FILE *out)
{
    char byte = 0;
    pid_t child = fork();
    for (int step = 0; !child && step < steps; step++) {
        planted(12);
        MUST(out ? putc(byte, out) != EOF : write(ends[1], &byte, 1) == 1);
    }
    if (!child)
        exit(0);
    pthread_t thread = start(decoy_each_step, &(double){7});
    for (int step = 0; step < steps; step++) {
        MUST(in ? getc(in) != EOF : read(ends[0], &byte, 1) == 1);
        decoy(7);
    }
    join(thread);
    MUST(waitpid(child, NULL, 0) == child);
}

CASE(pipe)
{
    int ends[2];
    read_arguments(arguments);
    MUST(pipe(ends) == 0);
    hear_from_child(ends, NULL, NULL);
}

CASE(socket)
{
    int ends[2];
    read_arguments(arguments);
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    hear_from_child(ends, NULL, NULL);
}

/* The C library's own reads and writes are not traced. */
CASE(stdio)
{
    int ends[2];
    read_arguments(arguments);
    MUST(pipe(ends) == 0);
    FILE *in = fdopen(ends[0], "r"), *out = fdopen(ends[1], "w");
    MUST(in && out && setvbuf(out, NULL, _IONBF, 0) == 0);
    hear_from_child(ends, in, out);
    MUST(fclose(in) == 0 && fclose(out) == 0);
}

static atomic_int asked, answered;

static void await_count(atomic_int *count, int wanted)
{
    for (int seen; (seen = *count) < wanted;)
        syscall(SYS_futex, count, FUTEX_WAIT_PRIVATE, seen, NULL);
}

static void count_up(atomic_int *count)
{
    ++*count;
    syscall(SYS_futex, count, FUTEX_WAKE_PRIVATE, 1);
}

static void *answer(void *unused)
{
    for (int step = 1; step <= steps; step++) {
        await_count(&asked, step);
        planted(12);
        count_up(&answered);
    }
    return unused;
}

/* As a C++ future waits. */
CASE(futex)
{
    read_arguments(arguments);
    pthread_t threads[] = {start(answer, NULL), start(decoy_each_step, &(double){7})};
    for (int step = 1; step <= steps; step++) {
        count_up(&asked);
        decoy(7);
        await_count(&answered, step);
        compute(2);
    }
    join(threads[0]);
    join(threads[1]);
}

CASE(openmp)
{
    read_arguments(arguments);
    pthread_t thread = start(decoy_each_step, &(double){7});
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for schedule(static, 1) num_threads(2)
        for (int part = 0; part < 2; part++)
            part ? planted(12) : decoy(7);
        compute(2);
    }
    join(thread);
}

MAIN(LISTED(pipe), LISTED(socket), LISTED(stdio), LISTED(futex), LISTED(openmp))
