/* Taking a free lock and releasing one that nobody waits for are far too common to be recorded. */
#include "probe/os/calls.h"
#include "probe/python/gil.h"

typedef word lock_function(word lock);

enum { ROBUST_KIND = 16 }; /* glibc's PTHREAD_MUTEX_ROBUST_NORMAL_NP */

static os_function *attempts[WIRE_OS_LOCK_COUNT];
static const char never = 0, *is_single_threaded = &never;

__attribute__((constructor)) static void find_attempts(void)
{
    KEEP_ERRNO;
#define FIND_ATTEMPT(name, attempt, index) os_find(#attempt, &attempts[index]);
    /* ThreadSanitizer takes an attempt for one that cannot deadlock. */
    if (!dlsym(RTLD_DEFAULT, "__tsan_init")) {
        WIRE_OS_LOCKS(FIND_ATTEMPT)
    }
    const char *flag = dlsym(RTLD_DEFAULT, "__libc_single_threaded");
    if (flag)
        is_single_threaded = flag;
    dlerror();
}

static ALWAYS_INLINE word call(os_function *function, word object)
{
    return ((lock_function *)(void (*)(void))function)(object);
}

static ALWAYS_INLINE void count_free_locks(enum wire_os_function function, int change)
{
    const struct writer *writer = thread_writer;
    if (LIKELY(writer &&
               writer->epoch == atomic_load_explicit(&attachment->epoch, memory_order_relaxed)))
        writer->ring.shared->free_locks[function] += (uint64_t)change;
}

static NOINLINE word lock_slowly(word lock, enum wire_os_function function)
{
    return os_is_traced ? os_call(lock, 0, 0, 0, 0, 0, function) : call(os_target(function), lock);
}

/* Counting first lets those loads overlap ours; nothing overlaps the lock's atomic instruction. */
static ALWAYS_INLINE word attempt_first(word lock, enum wire_os_function function)
{
    if (UNLIKELY(!os_is_traced || !attempts[function]))
        return lock_slowly(lock, function);
    count_free_locks(function, 1);
    word result = call(attempts[function], lock);
    if (LIKELY((int)result != EBUSY))
        return result;
    count_free_locks(function, -1);
    return lock_slowly(lock, function);
}

OS_HOOK(pthread_mutex_lock, word lock)
{
    const pthread_mutex_t *mutex = (const pthread_mutex_t *)lock;
    /* With one thread, glibc locks a mutex without an atomic instruction, but does not try it so.
     */
    if (*is_single_threaded && !mutex->__data.__lock && os_is_traced) {
        count_free_locks(WIRE_OS_pthread_mutex_lock, 1);
        return call(os_targets[WIRE_OS_pthread_mutex_lock], lock);
    }
    /* An attempt on a robust mutex that is beyond recovery leaves it locked. */
    if (UNLIKELY(mutex->__data.__kind & ROBUST_KIND))
        return lock_slowly(lock, WIRE_OS_pthread_mutex_lock);
    return attempt_first(lock, WIRE_OS_pthread_mutex_lock);
}

OS_HOOK(pthread_rwlock_rdlock, word lock)
{
    return attempt_first(lock, WIRE_OS_pthread_rwlock_rdlock);
}

OS_HOOK(pthread_rwlock_wrlock, word lock)
{
    return attempt_first(lock, WIRE_OS_pthread_rwlock_wrlock);
}

static NOINLINE word release_slowly(word object, enum wire_os_function function)
{
    if (os_is_traced)
        os_write_release(function, object);
    return call(os_target(function), object);
}

#define DEFINE_RELEASE(name, form) \
    OS_HOOK(name, word object) \
    { \
        if (OS_##form == OS_CONDITION && gil_has_condition(object)) \
            return gil_signal(object, WIRE_OS_##name); \
        os_function *target = os_targets[WIRE_OS_##name]; \
        if (UNLIKELY( \
                !target || wire_is_named_semaphore(OS_##form, object) || \
                atomic_load_explicit(os_waiters_of(OS_##form, object), memory_order_relaxed))) \
            return release_slowly(object, WIRE_OS_##name); \
        return call(target, object); \
    }
WIRE_OS_RELEASES(DEFINE_RELEASE)
