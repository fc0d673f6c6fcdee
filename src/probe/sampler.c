#include "probe/sampler.h"

#include "probe/stack.h"

/* It is ignored by default, so a program that resets its handlers, or execs, comes to no harm. */
#define SAMPLE_SIGNAL SIGURG

static GUEST_THREAD_LOCAL int timer_plus_one;
static bool has_handler;

static void on_timer(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    /* Timers fire at the kernel's tick at most, and count the periods that they missed. */
    if (info->si_code == SI_TIMER)
        stack_write_sample(context, settings.numbers[WIRE_SAMPLE_PERIOD] *
                                        (1 + (uint64_t)MAX(info->si_overrun, 0)));
}

void sampler_start_thread(void)
{
    if (!has_handler)
        return;
    KEEP_ERRNO;
    struct sigevent event = {.sigev_signo = SAMPLE_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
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
    if (timer_plus_one)
        syscall(SYS_timer_delete, timer_plus_one - 1);
    timer_plus_one = 0;
}

void sampler_admit_signal(void)
{
    uint64_t set = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    if (has_handler)
        syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
}

void sampler_start_process(void)
{
    struct sigaction action = {.sa_sigaction = on_timer,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    has_handler = settings.numbers[WIRE_SAMPLE_PERIOD] && !sigaction(SAMPLE_SIGNAL, &action, NULL);
    if (has_handler)
        pthread_atfork(NULL, NULL, sampler_start_thread);
    sampler_start_thread();
}
