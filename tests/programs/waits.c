/* In each case the first thread waits, and a thread named "waker" ends the wait. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

#define KEEP __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int ends[2];
static char bytes[1 << 16];
static pid_t waiter;
static _Atomic int is_ready;

/* Past the C library, so that it is no traced call. */
static void nap(long ms)
{
    syscall(SYS_nanosleep, &(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static void await_waiter(void)
{
    char path[48], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", waiter);
    for (int asleep = 0; asleep < 4; nap(5)) {
        long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
        MUST(syscall(SYS_read, fd, line, sizeof line - 1) > 0 && close((int)fd) == 0);
        asleep = strstr(line, ") S ") ? asleep + 1 : 0;
    }
}

struct waker {
    void (*prepare)(void), (*wake)(void);
};

static void *run_waker(void *given)
{
    const struct waker *waker = given;
    pthread_setname_np(pthread_self(), "waker");
    if (waker->prepare)
        waker->prepare();
    usleep(1); /* without perf, a forked child is known from its first traced call */
    is_ready = 1;
    await_waiter();
    if (waker->wake)
        waker->wake();
    return NULL;
}

static pthread_t start_waker(void (*prepare)(void), void (*wake)(void))
{
    static struct waker waker;
    waker = (struct waker){prepare, wake};
    waiter = getpid();
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, run_waker, &waker) == 0);
    while (!is_ready)
        sched_yield();
    return thread;
}

#define STEP(name, call) \
    static void name(void) \
    { \
        MUST(call); \
    }
STEP(lock, pthread_mutex_lock(&mutex) == 0)
STEP(unlock, pthread_mutex_unlock(&mutex) == 0)
STEP(lock_for_writing, pthread_rwlock_wrlock(&rwlock) == 0)
STEP(unlock_rwlock, pthread_rwlock_unlock(&rwlock) == 0)
STEP(signal_condition, pthread_cond_signal(&condition) == 0)
STEP(post, sem_post(&semaphore) == 0)
STEP(arrive, pthread_barrier_wait(&barrier) != 0)
STEP(write_three, write(ends[1], "abc", 3) == 3)
STEP(read_all, read(ends[0], bytes, sizeof bytes) > 0)

static KEEP void take_the_mutex(void)
{
    MUST(pthread_mutex_lock(&mutex) == 0);
}

CASE(mutex)
{
    pthread_t thread = start_waker(lock, unlock);
    take_the_mutex();
    printf("%p\n", (void *)&mutex);
    pthread_join(thread, NULL);
}

CASE(rwlock)
{
    pthread_t thread = start_waker(lock_for_writing, unlock_rwlock);
    pthread_rwlock_rdlock(&rwlock);
    pthread_join(thread, NULL);
}

CASE(condition)
{
    pthread_t thread = start_waker(NULL, signal_condition);
    lock();
    pthread_cond_wait(&condition, &mutex);
    pthread_join(thread, NULL);
}

CASE(semaphore)
{
    sem_init(&semaphore, 0, 0);
    pthread_t thread = start_waker(NULL, post);
    sem_wait(&semaphore);
    pthread_join(thread, NULL);
}

CASE(barrier)
{
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_waker(NULL, arrive);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

CASE(join)
{
    pthread_join(start_waker(NULL, NULL), NULL);
}

static void fork_waker(void (*wake)(void))
{
    waiter = getpid();
    if (fork() == 0) {
        run_waker(&(struct waker){NULL, wake});
        _exit(0);
    }
}

CASE(child)
{
    fork_waker(NULL);
    MUST(wait(NULL) > 0);
}

CASE(pipe)
{
    MUST(pipe(ends) == 0);
    fork_waker(write_three);
    read_all();
}

CASE(polled_pipe)
{
    MUST(pipe(ends) == 0);
    fork_waker(write_three);
    MUST(poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) == 1);
}

CASE(full_pipe)
{
    MUST(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, sizeof bytes) >= 0);
    MUST(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
    fork_waker(read_all);
    write_three();
}

/* Nobody ends this one, though the condition was signalled before it began. */
CASE(timeout)
{
    pthread_join(start_waker(NULL, signal_condition), NULL);
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += until.tv_nsec >= 950000000;
    until.tv_nsec = (until.tv_nsec + 50000000) % 1000000000;
    lock();
    MUST(pthread_cond_timedwait(&condition, &mutex, &until) == ETIMEDOUT);
}

CASE(deadlock)
{
    alarm(1);
    lock();
    take_the_mutex();
}

CASE(counted)
{
    int fd = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 50000; i++) {
        lock();
        MUST(write(fd, "x", 1) == 1);
        unlock();
    }
}

CASE(files)
{
    MUST(open("missing", O_RDONLY) == -1 && errno == ENOENT);
    int fd = open("made", O_RDWR | O_CREAT, 0640);
    MUST(pwrite(fd, bytes, 1000, 1L << 32) == 1000 && pread(fd, bytes, 2000, 1L << 32) == 1000);
    MUST(fsync(fd) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    MUST(send(ends[0], bytes, 70, 0) == 70 && recv(ends[1], bytes, 100, 0) == 70);
    printf("%d\n", fd);
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *compute(void *unused)
{
    while (cpu_seconds() < 0.2)
        continue;
    return unused;
}

/* Two threads compute for 200 ms each on one CPU. Then the first sleeps for 100 ms in a traced
 * call, and for 50 ms outside one. */
CASE(states)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t rival;
    pthread_create(&rival, NULL, compute, NULL);
    compute(NULL);
    pthread_join(rival, NULL);
    usleep(100000);
    nap(50);
    printf("%d\n", sched_getcpu());
}

MAIN(LISTED(mutex), LISTED(rwlock), LISTED(condition), LISTED(semaphore), LISTED(barrier),
     LISTED(join), LISTED(child), LISTED(pipe), LISTED(polled_pipe), LISTED(full_pipe),
     LISTED(timeout), LISTED(deadlock), LISTED(counted), LISTED(files), LISTED(states))
