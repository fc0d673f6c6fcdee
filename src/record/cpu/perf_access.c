#include "record/cpu/perf_access.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"

int perf_event_open(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int try_event(struct perf_event_attr attributes, bool is_system_wide)
{
    attributes.disabled = attributes.exclude_hv = true;
    attributes.sample_period = 1000000;
    int fd = perf_event_open(&attributes, is_system_wide ? -1 : 0, MAX(sched_getcpu(), 0));
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

struct perf_access perf_access_try(bool is_system_wide)
{
    struct perf_event_attr event = {PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
    struct perf_access access = {.sees_kernel = !try_event(event, is_system_wide)};
    event.exclude_kernel = !access.sees_kernel;
    access.failure = access.sees_kernel ? 0 : try_event(event, is_system_wide);
    event.type = PERF_TYPE_HARDWARE;
    event.config = PERF_COUNT_HW_CPU_CYCLES;
    access.counts_cycles = !access.failure && !try_event(event, is_system_wide);
    return access;
}

void perf_access_explain(int failure, bool is_system_wide, struct error *error)
{
    char text[32];
    int needed = is_system_wide ? 0 : 2;
    bool has_setting = file_first_line("/proc/sys/kernel/perf_event_paranoid", text, sizeof text);
    if (failure != EACCES && failure != EPERM && has_setting)
        error_set(error, "perf_event_open fails: %s", strerror(failure));
    else if (!has_setting)
        error_set(error, "this kernel has no perf events");
    else if (strtol(text, NULL, 10) > needed)
        error_set(error,
                  "perf is denied; it needs kernel.perf_event_paranoid at %d or less (it is %s), "
                  "or CAP_PERFMON",
                  needed, text);
    else
        error_set(error,
                  "perf is denied, as in a default container; start that with --cap-add PERFMON");
}

double perf_cycles_per_ns(void)
{
    enum { USUAL_MHZ = 2500 };
    char line[256];
    if (file_first_line("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", line,
                        sizeof line) &&
        strtod(line, NULL) > 0)
        return strtod(line, NULL) / 1e6;
    double mhz = 0;
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !(mhz > 0) && fgets(line, sizeof line, file))
        if (strncmp(line, "cpu MHz", strlen("cpu MHz")) == 0 && strchr(line, ':'))
            mhz = strtod(strchr(line, ':') + 1, NULL);
    if (file)
        fclose(file);
    return (mhz > 0 ? mhz : USUAL_MHZ) / 1e3;
}
