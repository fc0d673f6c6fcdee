/* What programs do that tends to break under a tool that hooks and interrupts them. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "cases.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;

static void spin(long turns)
{
    for (volatile long i = 0; i < turns; i++)
        continue;
}

static void *meet(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

CASE(crowd)
{
    static pthread_t threads[2000];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&barrier, NULL, 2000);
    for (int i = 0; i < 2000; i++)
        MUST(pthread_create(&threads[i], &small, meet, NULL) == 0);
    for (int i = 0; i < 2000; i++)
        MUST(pthread_join(threads[i], NULL) == 0);
    puts("all met");
}

static _Atomic int cleanups;

static void clean_up(void *held)
{
    cleanups++;
    if (held)
        pthread_mutex_unlock(held);
}

static void *wait_for_ever(void *way)
{
    if (*(int *)way == 0) {
        pthread_mutex_lock(&mutex);
        pthread_cleanup_push(clean_up, &mutex);
        for (;;)
            pthread_cond_wait(&condition, &mutex);
        pthread_cleanup_pop(0);
    }
    pthread_cleanup_push(clean_up, NULL);
    if (*(int *)way == 2)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        poll(NULL, 0, *(int *)way == 1 ? -1 : 0);
    pthread_cleanup_pop(0);
}

CASE(cancel)
{
    for (int round = 0; round < 300; round++) {
        int way = round % 3;
        pthread_t thread;
        void *result;
        MUST(pthread_create(&thread, NULL, wait_for_ever, &way) == 0);
        usleep(round % 7 * 200);
        MUST(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        MUST(result == PTHREAD_CANCELED);
    }
    printf("%d\n", cleanups);
}

static void on_abort(int number)
{
    MUST(write(STDOUT_FILENO, "caught\n", 7) == 7);
    signal(number, SIG_DFL);
    raise(number);
}

CASE(abort)
{
    signal(SIGABRT, on_abort);
    spin(10000000);
    abort();
}

CASE(exec_loop)
{
    char next[24];
    long left = strtol(arguments[0], NULL, 10);
    snprintf(next, sizeof next, "%ld", left - 1);
    spin(300000);
    if (left)
        execl("/proc/self/exe", "awkward", "exec_loop", next, NULL);
    printf("%ld\n", left);
}

static void *allocate(void *unused)
{
    for (size_t i = 0; i < 50000; i++) {
        char *volatile block = malloc(1 + i * 7919 % (i % 1000 ? 2000 : 2000000));
        *block = 1;
        free(block);
    }
    return unused;
}

CASE(allocate)
{
    int status;
    pid_t child = fork();
    if (!child)
        _exit(!!allocate(NULL));
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&threads[i], NULL, allocate, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    MUST(waitpid(child, &status, 0) == child && status == 0);
    puts("done");
}

CASE(uninterrupted)
{
    int interruptions = 0;
    for (int i = 0; i < 300; i++) {
        spin(500000);
        interruptions += poll(NULL, 0, 1) != 0;
    }
    printf("%d\n", interruptions);
}

static _Atomic int urgent;

static void on_urgent(int number)
{
    urgent += number == SIGURG;
}

CASE(own_sigurg)
{
    struct sigaction before;
    MUST(sigaction(SIGURG, &(struct sigaction){.sa_handler = on_urgent}, &before) == 0);
    spin(100000000);
    raise(SIGURG);
    printf("%d %d\n", before.sa_handler == SIG_DFL, urgent);
}

static void run_on_small_stack(void)
{
    spin(100000000);
    usleep(1000);
}

/* Its stack has a hole at either end. */
CASE(coroutine)
{
    enum { PAGE = 4096, SIZE = 8 * PAGE };
    char *room = mmap(NULL, SIZE + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(mprotect(room + PAGE, SIZE, PROT_READ | PROT_WRITE) == 0);
    ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = room + PAGE, .ss_size = SIZE};
    away.uc_link = &home;
    makecontext(&away, run_on_small_stack, 0);
    swapcontext(&home, &away);
    puts("back");
}

/* Touches that many megabytes, and then gives them back. */
CASE(swell)
{
    size_t size = (size_t)strtol(arguments[0], NULL, 10) * 1000000;
    char *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(madvise(block, size, MADV_NOHUGEPAGE) == 0 || errno == EINVAL);
    memset(block, 1, size);
    usleep(300000);
    munmap(block, size);
    usleep(300000);
}

static void *die_holding(void *held)
{
    pthread_mutex_lock(held);
    return NULL;
}

CASE(robust)
{
    pthread_mutexattr_t robust;
    pthread_t owner;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    pthread_create(&owner, NULL, die_holding, &mutex);
    pthread_join(owner, NULL);
    printf("%d\n", pthread_mutex_lock(&mutex));
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < 2; i++)
        printf("%d\n", pthread_mutex_lock(&mutex));
}

CASE(lock_order)
{
    static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    pthread_t other;
    pthread_create(&other, NULL, die_holding, &mutex);
    pthread_join(other, NULL);
    for (int first = 0; first < 2; first++) {
        pthread_mutex_lock(&locks[first]);
        pthread_mutex_lock(&locks[!first]);
        pthread_mutex_unlock(&locks[!first]);
        pthread_mutex_unlock(&locks[first]);
    }
}

/* It may then only read, write and exit; even the CPU's counter is denied. */
CASE(sandbox)
{
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) /* it is under a filter already */
        MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    spin(30000000);
    syscall(SYS_exit, write(1, "confined\n", 9) != 9);
}

static void nap_and_spin(void)
{
    usleep(1000);
    spin(30000000);
}

CASE(guarded_coroutine)
{
    enum { PAGE = 64 << 10 };
    static ucontext_t caller, coroutine;
    char room[3 * PAGE], *stack = room + PAGE - (uintptr_t)room % PAGE;
    MUST(mprotect(stack + PAGE, PAGE, PROT_NONE) == 0);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, nap_and_spin, 0);
    swapcontext(&caller, &coroutine);
    printf("%d\n", mprotect(stack + PAGE, PAGE, PROT_READ | PROT_WRITE));
}

static int work_with_signals_blocked(void *unused)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &all, unused);
    spin(200000000);
    return ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000000}, &none) == 0 ? 7 : errno;
}

CASE(blocked_c11_thread)
{
    thrd_t worker;
    int result;
    MUST(thrd_create(&worker, work_with_signals_blocked, NULL) == thrd_success);
    thrd_join(worker, &result);
    printf("%d\n", result);
}

static void *spin_for_ever(void *unused)
{
    printf("%d\n", gettid());
    fflush(stdout);
    for (;;)
        spin(1000000);
    return unused;
}

CASE(headless)
{
    pthread_t worker;
    pthread_create(&worker, NULL, spin_for_ever, NULL);
    pthread_exit(NULL);
}

MAIN(LISTED(robust), LISTED(lock_order), LISTED(sandbox), LISTED(guarded_coroutine),
     LISTED(blocked_c11_thread), LISTED(headless), LISTED(crowd), LISTED(cancel), LISTED(abort),
     LISTED(exec_loop), LISTED(allocate), LISTED(uninterrupted), LISTED(own_sigurg),
     LISTED(coroutine), LISTED(swell))
