/* What every part of the probe needs in order to live inside someone else's program. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

#define EXPORTED __attribute__((visibility("default")))

/* Thread-local storage that is reached without a call, and so without malloc. */
#define GUEST_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* glibc 2.34 gave these new versions. The old ones are the same code, and exist everywhere. */
#if defined(__x86_64__)
#define OLDEST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define OLDEST_GLIBC "GLIBC_2.17"
#endif
#if defined(OLDEST_GLIBC) && !defined(__SANITIZE_ADDRESS__)
__asm__(".symver dladdr, dladdr@" OLDEST_GLIBC);
__asm__(".symver dlopen, dlopen@" OLDEST_GLIBC);
__asm__(".symver dlvsym, dlvsym@" OLDEST_GLIBC);
__asm__(".symver pthread_attr_getstack, pthread_attr_getstack@" OLDEST_GLIBC);
__asm__(".symver pthread_getattr_np, pthread_getattr_np@" OLDEST_GLIBC);
__asm__(".symver pthread_attr_getstacksize, pthread_attr_getstacksize@" OLDEST_GLIBC);
#if defined(__x86_64__)
__asm__(".symver dladdr1, dladdr1@GLIBC_2.3.3");
#else
__asm__(".symver dladdr1, dladdr1@" OLDEST_GLIBC);
#endif
__asm__(".symver dlerror, dlerror@" OLDEST_GLIBC);
__asm__(".symver dlsym, dlsym@" OLDEST_GLIBC);
__asm__(".symver pthread_key_create, pthread_key_create@" OLDEST_GLIBC);
__asm__(".symver pthread_setspecific, pthread_setspecific@" OLDEST_GLIBC);
#endif

static inline void guest_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Restores errno when the enclosing block ends. */
#define KEEP_ERRNO \
    const int kept_errno __attribute__((cleanup(guest_restore_errno), unused)) = errno

static inline uint64_t guest_block_signals(void)
{
    uint64_t all = UINT64_MAX, previous = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &previous, sizeof all);
    return previous;
}

static inline void guest_restore_signals(const uint64_t *previous)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, previous, NULL, sizeof *previous);
}

/* Keeps signal handlers out of the enclosing block. */
#define BLOCK_SIGNALS \
    const uint64_t kept_signals __attribute__((cleanup(guest_restore_signals), unused)) = \
        guest_block_signals()

/* System calls are made directly: libc's wrappers may be hooked, or be cancellation points. */
void *guest_map(size_t size, int flags, int fd);

/* Zeroed memory that is never freed, taken without a lock. NULL if there is none. */
void *guest_alloc(size_t size);
char *guest_copy_text(const char *text, size_t length);
