/* A seccomp filter may kill the process for any system call of ours, or for reading the clock. */
#include <sys/prctl.h>

#include "probe/os/calls.h"
#include "probe/python/gil.h"
#include "probe/sampler.h"

static os_function *next_prctl;

__attribute__((constructor)) static void find_prctl(void)
{
    os_find("prctl", &next_prctl);
}

/* A filter can also come by a raw system call, but without root only after giving up privileges. */
OS_HOOK(prctl, OS_PARAMETERS)
{
    bool confines = (int)a0 == PR_SET_SECCOMP || (int)a0 == PR_SET_NO_NEW_PRIVS;
    if (confines && (os_is_traced || sampler_is_running())) {
        KEEP_ERRNO;
        os_is_traced = false;
        gil_stop();
        sampler_stop_process();
        event_report_problem(CHANNEL_ANNOTATIONS, WIRE_SANDBOXED, NULL);
    }
    return os_next("prctl", &next_prctl)(OS_ARGUMENTS);
}
