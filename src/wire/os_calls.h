/* The functions of the C library that `-t osrt` traces, and what their arguments mean. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum wire_os_form {
    OS_PLAIN, /* fails with -1 and errno, as do all down to OS_CHILD_INFO */
    OS_FILE, /* its first argument is a descriptor */
    OS_READ, /* likewise, and it gives a number of bytes */
    OS_WRITE,
    OS_POLL, /* its first arguments are a pollfd array and its length */
    OS_CHILD, /* gives a pid */
    OS_CHILD_INFO, /* leaves that in its third argument */
    OS_OPAQUE, /* its result means nothing to us */
    OS_POINTER, /* fails with NULL and errno */
    OS_STATUS, /* gives an error number */
    OS_LOCK, /* this and those below wait for the object in their first argument */
    OS_CONDITION,
    OS_SEMAPHORE,
    OS_BARRIER,
    OS_JOIN,
};

/* clang-format off */

/* These are recorded only if the second function finds the lock taken. The third counts the rest. */
#define WIRE_OS_LOCKS(X) \
    X(pthread_mutex_lock, pthread_mutex_trylock, 0) \
    X(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, 1) \
    X(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, 2)

#define WIRE_OS_CALLS(X) \
    X(pthread_mutex_timedlock, LOCK) X(pthread_mutex_clocklock, LOCK) \
    X(pthread_rwlock_timedrdlock, LOCK) X(pthread_rwlock_timedwrlock, LOCK) \
    X(pthread_rwlock_clockrdlock, LOCK) X(pthread_rwlock_clockwrlock, LOCK) \
    X(pthread_cond_wait, CONDITION) X(pthread_cond_timedwait, CONDITION) \
    X(pthread_cond_clockwait, CONDITION) \
    X(sem_wait, SEMAPHORE) X(sem_timedwait, SEMAPHORE) X(sem_clockwait, SEMAPHORE) \
    X(pthread_barrier_wait, BARRIER) \
    X(pthread_join, JOIN) X(pthread_timedjoin_np, JOIN) X(pthread_clockjoin_np, JOIN) \
    X(sleep, OPAQUE) X(usleep, PLAIN) X(nanosleep, PLAIN) X(clock_nanosleep, STATUS) \
    X(pause, PLAIN) X(sigsuspend, PLAIN) X(sigwait, STATUS) X(sigwaitinfo, PLAIN) \
    X(sigtimedwait, PLAIN) \
    X(poll, POLL) X(__poll_chk, POLL) X(ppoll, POLL) X(select, PLAIN) X(pselect, PLAIN) \
    X(epoll_wait, FILE) X(epoll_pwait, FILE) \
    X(read, READ) X(__read_chk, READ) X(readv, READ) X(pread, READ) X(pread64, READ) \
    X(preadv, READ) X(preadv64, READ) \
    X(write, WRITE) X(writev, WRITE) X(pwrite, WRITE) X(pwrite64, WRITE) X(pwritev, WRITE) \
    X(pwritev64, WRITE) X(sendfile, WRITE) X(sendfile64, WRITE) \
    X(open, PLAIN) X(open64, PLAIN) X(openat, PLAIN) X(openat64, PLAIN) \
    X(fopen, POINTER) X(fopen64, POINTER) X(fflush, PLAIN) X(fclose, PLAIN) \
    X(fsync, FILE) X(fdatasync, FILE) X(flock, FILE) X(msync, PLAIN) X(ioctl, FILE) \
    X(accept, FILE) X(accept4, FILE) X(connect, FILE) X(getaddrinfo, OPAQUE) \
    X(recv, READ) X(__recv_chk, READ) X(recvfrom, READ) X(recvmsg, READ) \
    X(send, WRITE) X(sendto, WRITE) X(sendmsg, WRITE) \
    X(wait, CHILD) X(waitpid, CHILD) X(wait3, CHILD) X(wait4, CHILD) X(waitid, CHILD_INFO)

/* These are recorded only while a thread may be waiting for the object in their first argument. */
#define WIRE_OS_RELEASES(X) \
    X(pthread_mutex_unlock, LOCK) X(pthread_rwlock_unlock, LOCK) \
    X(pthread_cond_signal, CONDITION) X(pthread_cond_broadcast, CONDITION) X(sem_post, SEMAPHORE)

/* clang-format on */

enum { WIRE_OS_LOCK_COUNT = 3 };

#define WIRE_OS_ALL(X) WIRE_OS_LOCKS(X) WIRE_OS_CALLS(X) WIRE_OS_RELEASES(X)
#define WIRE_OS_NUMBER(name, ...) WIRE_OS_##name,
#define WIRE_OS_NAME(name, ...) #name,

enum wire_os_function { WIRE_OS_ALL(WIRE_OS_NUMBER) WIRE_OS_FUNCTION_COUNT };

static inline const char *wire_os_name(enum wire_os_function function)
{
    static const char *const names[] = {WIRE_OS_ALL(WIRE_OS_NAME)};
    return names[function];
}

static inline enum wire_os_form wire_os_form(enum wire_os_function function)
{
#define WIRE_OS_LOCK_FORM(...) OS_LOCK,
#define WIRE_OS_FORM(name, form) OS_##form,
    static const unsigned char forms[] = {WIRE_OS_LOCKS(WIRE_OS_LOCK_FORM) WIRE_OS_CALLS(
        WIRE_OS_FORM) WIRE_OS_RELEASES(WIRE_OS_FORM)};
    return forms[function];
}

/* One from sem_open has a page of its own, and its waiters may be in any process. */
static inline bool wire_is_named_semaphore(enum wire_os_form form, uint64_t object)
{
    return form == OS_SEMAPHORE && object % 4096 == 0;
}
