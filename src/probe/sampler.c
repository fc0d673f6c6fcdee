#include "probe/sampler.h"

#include "probe/os/calls.h"
#include "probe/stack.h"

/* It is ignored by default, so a program that resets its handlers, or execs, comes to no harm. */
#define SAMPLE_SIGNAL SIGURG

static GUEST_THREAD_LOCAL int timer_plus_one;
static bool has_handler;
static _Atomic bool is_stopped;
static long own_pid;

/* What the program believes to be the signal's action. */
static struct sigaction theirs;
static os_function *next_sigaction, *next_signal, *next_sigprocmask, *next_pthread_sigmask;

__attribute__((constructor)) static void find_setters(void)
{
    os_find("sigaction", &next_sigaction);
    os_find("signal", &next_signal);
    os_find("sigprocmask", &next_sigprocmask);
    os_find("pthread_sigmask", &next_pthread_sigmask);
}

static int set_action(int number, const struct sigaction *action, struct sigaction *before)
{
    os_function *next = os_next("sigaction", &next_sigaction);
    return (int)next((word)number, (word)action, (word)before, 0, 0, 0);
}

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &theirs) {
        /* Timers fire at the kernel's tick at most, and count the periods that they missed. */
        if (!is_stopped)
            stack_write_sample(context, settings.numbers[WIRE_SAMPLE_PERIOD] *
                                            (1 + (uint64_t)MAX(info->si_overrun, 0)));
        return;
    }
    struct sigaction action = theirs;
    if (action.sa_flags & SA_RESETHAND)
        theirs.sa_handler = SIG_DFL;
    if (is_handler(&action))
        action.sa_sigaction(number, info, context);
}

static bool install_handler(void)
{
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigfillset(&ours.sa_mask);
    if (is_handler(&theirs)) {
        ours.sa_mask = theirs.sa_mask;
        ours.sa_flags = theirs.sa_flags & (SA_RESTART | SA_ONSTACK);
    }
    ours.sa_flags |= SA_SIGINFO;
    return set_action(SAMPLE_SIGNAL, &ours, NULL) == 0;
}

static int share_action(const struct sigaction *action, struct sigaction *before)
{
    struct sigaction replaced = theirs;
    if (action && syscall(SYS_getpid) != own_pid) {
        set_action(SAMPLE_SIGNAL, action, NULL); /* a vfork's child, which shares our memory */
    } else if (action) {
        theirs = *action;
        install_handler();
    }
    if (before)
        *before = replaced;
    return 0;
}

OS_HOOK(sigaction, int number, const struct sigaction *action, struct sigaction *before)
{
    return (word)(number == SAMPLE_SIGNAL && has_handler ? share_action(action, before)
                                                         : set_action(number, action, before));
}

OS_HOOK(signal, int number, sighandler_t handler)
{
    if (number != SAMPLE_SIGNAL || !has_handler)
        return os_next("signal", &next_signal)((word)number, (word)handler, 0, 0, 0, 0);
    struct sigaction before;
    share_action(&(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &before);
    return (word)before.sa_handler;
}

/* One who blocks every signal, and has no use for this one, would get no samples and then find it
 * pending. */
static word set_mask(os_function *next, int how, const sigset_t *set, sigset_t *before)
{
    sigset_t without_ours;
    if (has_handler && set && how != SIG_UNBLOCK && !is_handler(&theirs) &&
        sigismember(set, SIGVTALRM) && sigismember(set, SIGXCPU)) {
        without_ours = *set;
        sigdelset(&without_ours, SAMPLE_SIGNAL);
        set = &without_ours;
    }
    return next((word)how, (word)set, (word)before, 0, 0, 0);
}

OS_HOOK(sigprocmask, int how, const sigset_t *set, sigset_t *before)
{
    return set_mask(os_next("sigprocmask", &next_sigprocmask), how, set, before);
}

OS_HOOK(pthread_sigmask, int how, const sigset_t *set, sigset_t *before)
{
    return set_mask(os_next("pthread_sigmask", &next_pthread_sigmask), how, set, before);
}

bool sampler_is_running(void)
{
    return has_handler && !is_stopped;
}

void sampler_start_thread(void)
{
    if (!sampler_is_running())
        return;
    KEEP_ERRNO;
    struct sigevent event = {.sigev_value.sival_ptr = &theirs,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    int timer;
    timer_plus_one = 0;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
        event_report_problem(CHANNEL_ANNOTATIONS, WIRE_NO_TIMER, NULL);
        return;
    }
    timer_plus_one = timer + 1;
    int64_t ns = (int64_t)settings.numbers[WIRE_SAMPLE_PERIOD];
    struct timespec period = {ns / NS_PER_S, ns % NS_PER_S};
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
}

void sampler_stop_thread(void)
{
    if (timer_plus_one && !is_stopped)
        syscall(SYS_timer_delete, timer_plus_one - 1);
    timer_plus_one = 0;
}

void sampler_stop_process(void)
{
    sampler_stop_thread();
    is_stopped = true;
}

void sampler_admit_signal(void)
{
    uint64_t set = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    if (sampler_is_running())
        syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
}

static void start_first_thread(void)
{
    own_pid = syscall(SYS_getpid);
    sampler_start_thread();
}

void sampler_start_process(void)
{
    has_handler = settings.numbers[WIRE_SAMPLE_PERIOD] &&
                  set_action(SAMPLE_SIGNAL, NULL, &theirs) == 0 && install_handler();
    if (has_handler)
        pthread_atfork(NULL, NULL, start_first_thread);
    start_first_thread();
}
