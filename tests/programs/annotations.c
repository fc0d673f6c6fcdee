/* Annotates itself through tutti.h, in ordinary and in trying ways. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <tutti.h>
#include <unistd.h>

#include "cases.h"

static void range(const char *name)
{
    tutti_range_push(name);
    tutti_range_pop();
}

static long long raw_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *end_elsewhere(void *handle)
{
    tutti_name_thread("helper");
    range("in helper");
    tutti_range_end(*(uint64_t *)handle);
    return NULL;
}

CASE(basics)
{
    pthread_t helper;
    tutti_range_push("outer");
    uint64_t handle = tutti_range_start("across");
    for (int i = 0; i < 3; i++) {
        range("inner");
        tutti_counter("level", i + 0.5);
    }
    tutti_mark("moment");
    pthread_create(&helper, NULL, end_elsewhere, &handle);
    pthread_join(helper, NULL);
    tutti_range_pop();
}

/* Prints the clock before and after each end of each range. */
CASE(timed)
{
    for (int i = 0; i < 20; i++) {
        long long a = raw_ns();
        tutti_range_push("timed");
        long long b = raw_ns();
        usleep(1000 * i);
        long long c = raw_ns();
        tutti_range_pop();
        printf("%lld %lld %lld %lld\n", a, b, c, raw_ns());
    }
}

CASE(names)
{
    static char huge[1 << 20];
    const char *const names[] = {NULL,         "",           "bad\xff\xc3", "=cmd()",
                                 "a,\"b\"\nc", "\x1b[2Jred", "日本語"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        range(names[i]);
    memset(huge, 'x', 100000);
    range(huge);
    memset(huge, 'y', sizeof huge - 1);
    range(huge);
}

/* One buffer holds every name in turn, each ending against a page that cannot be read. */
CASE(lengths)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    for (size_t length = 0; length < 200; length++) {
        memset(pages, 'a' + (int)(length % 26), page - 1);
        range(pages + page - 1 - length);
        pages[length] = '\0';
        range(pages);
    }
}

CASE(unbalanced)
{
    tutti_range_pop();
    range("fine");
    tutti_range_pop();
    uint64_t handle = tutti_range_start("ended twice");
    tutti_range_end(handle);
    tutti_range_end(handle);
}

CASE(deep)
{
    for (int i = 0; i < 20000; i++)
        tutti_range_push("deep");
    for (int i = 0; i < 10000; i++)
        tutti_range_pop();
}

CASE(distinct)
{
    char name[64];
    for (long i = atol(arguments[0]); i > 0; i--) {
        snprintf(name, sizeof name, "op, seq = %ld", i);
        range(name);
    }
}

static pthread_barrier_t all_started;

static void *brief_thread(void *waits)
{
    range("brief");
    if (waits)
        pthread_barrier_wait(&all_started);
    return NULL;
}

/* Many threads at once, then more of them in turn than there are rings. */
CASE(threads)
{
    static pthread_t threads[2000];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&all_started, NULL, 2000);
    for (int i = 0; i < 2000; i++)
        MUST(pthread_create(&threads[i], &small, brief_thread, threads) == 0);
    for (int i = 0; i < 2000; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 17000; i++)
        MUST(pthread_create(threads, &small, brief_thread, NULL) == 0 &&
             pthread_join(*threads, NULL) == 0);
}

static volatile sig_atomic_t handled;

static void on_timer(int number)
{
    (void)number;
    range("handler");
    handled++;
}

CASE(handlers)
{
    long ranges = 0;
    range("first");
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; handled < 1000; ranges++)
        range("main");
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", ranges, (int)handled);
}

/* The probe's slow paths too: its first event, growing its ring, and waiting for room. */
CASE(errno_and_descriptors)
{
    closefrom(0);
    for (int i = 0; i < 1000000; i++) {
        errno = EDOM;
        range("kept");
        MUST(errno == EDOM);
    }
    MUST(dup(0) < 0 && dup(3) < 0);
}

static void start_timer(void (*handler)(int))
{
    range("first");
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
}

static volatile sig_atomic_t is_child;

static void fork_on_timer(int number)
{
    (void)number;
    if (handled < 30 && ++handled)
        is_child = fork() == 0;
}

CASE(fork_in_handler)
{
    start_timer(fork_on_timer);
    while (handled < 30 && !is_child)
        range("busy");
    if (is_child) {
        range("child");
        _exit(0);
    }
    signal(SIGALRM, SIG_IGN);
    for (int status; wait(&status) > 0;)
        MUST(status == 0);
}

static sigjmp_buf escape;

static void jump_on_timer(int number)
{
    (void)number;
    handled++;
    siglongjmp(escape, 1);
}

CASE(jump_from_handler)
{
    if (!sigsetjmp(escape, 1))
        start_timer(jump_on_timer);
    while (handled < 30)
        range("busy");
    signal(SIGALRM, SIG_IGN);
    for (int i = 0; i < 1000; i++)
        range("later");
}

static void pop_at_exit(void *unused)
{
    (void)unused;
    tutti_range_pop();
}

static void *push_until_exit(void *key)
{
    tutti_range_push("whole thread");
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

CASE(thread_destructor)
{
    pthread_key_t key;
    pthread_t thread;
    pthread_key_create(&key, pop_at_exit);
    MUST(pthread_create(&thread, NULL, push_until_exit, &key) == 0 &&
         pthread_join(thread, NULL) == 0);
}

CASE(lowered_address_space)
{
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20}) == 0);
    MUST(mmap(NULL, 16 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    for (int i = 0; i < 500000; i++)
        range("kept");
}

CASE(fork_without_descriptors)
{
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    if (fork() == 0) {
        for (int i = 0; i < 100; i++)
            tutti_mark("lost");
        _exit(0);
    }
    wait(NULL);
}

static void *many_ranges(void *unused)
{
    uint64_t whole = tutti_range_start("whole");
    for (int i = 0; i < 3000; i++)
        range("churn");
    tutti_range_end(whole);
    return unused;
}

/* With the recorder stopped, so that every buffer fills up. */
CASE(churn)
{
    pthread_t thread;
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < 300; i++)
        MUST(pthread_create(&thread, NULL, many_ranges, NULL) == 0 &&
             pthread_join(thread, NULL) == 0);
    uint64_t around = tutti_range_start("around");
    for (int i = 0; i < 100; i++)
        many_ranges(NULL);
    tutti_range_end(around);
    kill(getppid(), SIGCONT);
}

MAIN(LISTED(fork_in_handler), LISTED(jump_from_handler), LISTED(thread_destructor),
     LISTED(lowered_address_space), LISTED(fork_without_descriptors), LISTED(churn), LISTED(basics),
     LISTED(timed), LISTED(names), LISTED(lengths), LISTED(unbalanced), LISTED(deep),
     LISTED(distinct), LISTED(threads), LISTED(handlers), LISTED(errno_and_descriptors))
