#include "probe/os/calls.h"

#include <poll.h>
#include <sys/stat.h>

#include "probe/python/gil.h"
#include "probe/stack.h"

os_function *os_targets[WIRE_OS_FUNCTION_COUNT];
bool os_is_traced;
_Atomic uint32_t os_waiters[2][OS_WAITER_SLOTS];

static word fail_as_missing(OS_PARAMETERS)
{
    (void)(a0 | a1 | a2 | a3 | a4 | a5);
    errno = ENOSYS;
    return (word)-1;
}

static word do_nothing(OS_PARAMETERS)
{
    (void)(a0 | a1 | a2 | a3 | a4 | a5);
    return 0;
}

os_function *os_find(const char *name, os_function **cache)
{
    /* In older glibc dlsym allocates, and an allocator may lock. No other thread exists yet. */
    static GUEST_THREAD_LOCAL volatile bool is_finding;
    if (is_finding)
        return strstr(name, "lock") ? do_nothing : fail_as_missing;
    KEEP_ERRNO;
    is_finding = true;
    void *found = NULL;
#if defined(__x86_64__)
    /* Older glibc would give the condition variables of before 2003. */
    if (strncmp(name, "pthread_cond_", 13) == 0 && !strstr(name, "clock"))
        found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    if (!found && !(found = dlsym(RTLD_NEXT, name)))
        dlerror();
    is_finding = false;
    return *cache = found ? (os_function *)found : fail_as_missing;
}

/* Now, since a hook's first call may come in a signal handler. */
__attribute__((constructor)) static void find_targets(void)
{
    for (enum wire_os_function function = 0; function < WIRE_OS_FUNCTION_COUNT; function++)
        os_target(function);
    os_is_traced = session_traces(WIRE_SOURCE_OSRT);
}

/* Gives its ticks, or 0 if it was not written. */
static ALWAYS_INLINE uint64_t write_record(enum wire_type type, enum wire_os_function function,
                                           uint64_t ticks, struct wire_os_call body)
{
    enum { SIZE = sizeof(struct wire_head) + sizeof body };
    struct writer *writer = writer_enter();
    if (!writer)
        return 0;
    struct wire_head *head =
        ring_reserve(&writer->ring, SIZE, type == WIRE_OS_RETURN ? RANK_CLOSING : RANK_ORDINARY);
    ticks = !head ? 0 : ticks ? ticks : probe_ticks();
    if (head) {
        *head = (struct wire_head){ticks, SIZE / WIRE_UNIT, .channel = function, .type = type};
        *(struct wire_os_call *)(head + 1) = body;
        ring_publish(&writer->ring, SIZE);
    }
    writer_leave(writer);
    return ticks;
}

void os_write_release(enum wire_os_function function, word object)
{
    write_record(WIRE_OS_RELEASE, function, 0, (struct wire_os_call){.object = object});
}

/* The inode of a pipe, or 0. Other files are not asked about again for a while. */
static uint64_t pipe_of(int fd, uint64_t now)
{
    enum { REMEMBERED = 8, SHORT_WHILES = 2000 };
    static GUEST_THREAD_LOCAL struct {
        int fd;
        uint64_t until;
    } others[REMEMBERED];
    __typeof__(*others) *other = &others[(unsigned)fd % REMEMBERED];
    if (other->fd == fd && now < other->until)
        return 0;
    KEEP_ERRNO;
    struct stat status;
    if (syscall(SYS_fstat, fd, &status) == 0 && S_ISFIFO(status.st_mode))
        return status.st_ino;
    other->fd = fd;
    other->until = now + SHORT_WHILES * settings.numbers[WIRE_QUICKEST_WAKEUP];
    return 0;
}

static int first_readable(const struct pollfd *watched, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (watched[i].revents & POLLIN)
            return watched[i].fd;
    return -1;
}

static int64_t outcome_of(enum wire_os_form form, word result, word third_argument)
{
    int64_t value = form == OS_READ || form == OS_WRITE ? (int64_t)result : (int)result;
    if (value == -1 && (form <= OS_CHILD_INFO || form == OS_SEMAPHORE))
        return -errno;
    if (form == OS_CHILD_INFO)
        return third_argument ? ((const siginfo_t *)third_argument)->si_pid : 0;
    if (form == OS_BARRIER)
        return value == PTHREAD_BARRIER_SERIAL_THREAD;
    if (form == OS_POINTER)
        return result ? 0 : -errno;
    return form == OS_OPAQUE ? 0 : form >= OS_STATUS ? -value : value;
}

NOINLINE word os_call(OS_PARAMETERS, enum wire_os_function function)
{
    enum wire_os_form form = wire_os_form(function);
    _Atomic uint32_t *waiters =
        form >= OS_LOCK && form <= OS_SEMAPHORE ? os_waiters_of(form, a0) : NULL;
    if (form == OS_CONDITION && *os_waiters_of(OS_LOCK, a1))
        os_write_release(function, a1); /* it lets go of its mutex */
    struct wire_os_call call = {.object = a0, .frame = (uintptr_t)__builtin_frame_address(0)};
    uint64_t began = write_record(WIRE_OS_CALL, function, 0, call);
    if (waiters)
        atomic_fetch_add(waiters, 1);
    word result = os_target(function)(OS_ARGUMENTS);
    if (waiters)
        atomic_fetch_sub(waiters, 1);
    if (!began)
        return result;

    uint64_t ended = probe_ticks();
    call.outcome = outcome_of(form, result, a2);
    if (call.outcome > 0 && ended - began >= settings.numbers[WIRE_QUICKEST_WAKEUP]) {
        if (form == OS_READ || form == OS_WRITE)
            call.pipe = pipe_of((int)a0, ended);
        else if (form == OS_POLL)
            call.pipe = pipe_of(first_readable((const struct pollfd *)a0, a1), ended);
    }
    uint64_t threshold = settings.numbers[WIRE_FIRST_THRESHOLD + WIRE_STACK_OF_OS_CALL];
    if (threshold && ended - began >= threshold)
        stack_write(WIRE_STACK_OF_OS_CALL, 0);
    write_record(WIRE_OS_RETURN, function, ended, call);
    return result;
}

#define DEFINE_HOOK(name, form) \
    OS_HOOK(name, OS_PARAMETERS) \
    { \
        if (OS_##form == OS_CONDITION && gil_has_condition(a0)) \
            return gil_wait(a0, a1, a2, WIRE_OS_##name); \
        return os_is_traced ? os_call(OS_ARGUMENTS, WIRE_OS_##name) \
                            : os_target(WIRE_OS_##name)(OS_ARGUMENTS); \
    }
WIRE_OS_CALLS(DEFINE_HOOK)
