#include "probe/cuda/counter_access.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>

#include "probe/guest.h"

#define DRIVER_FOLDER "/proc/driver/nvidia/"

static bool are_for_administrators(void)
{
    char text[4096];
    size_t size = 0;
    long fd = syscall(SYS_openat, AT_FDCWD, DRIVER_FOLDER "params", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    for (long got; (got = syscall(SYS_read, fd, text + size, sizeof text - 1 - size)) > 0;)
        size += (size_t)got;
    syscall(SYS_close, fd);
    text[size] = '\0';
    return strstr(text, "RmProfilingAdminOnly: 1");
}

/* Later drivers can also grant them through a device file. */
static bool may_be_granted(void)
{
    return syscall(SYS_faccessat, AT_FDCWD, DRIVER_FOLDER "capabilities/profiler-device", F_OK) ==
           0;
}

static bool may_be_administrator(void)
{
    enum { PERFMON = 38 }; /* which older headers lack */
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) ||
           (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) ||
           (sets[CAP_TO_INDEX(PERFMON)].effective & CAP_TO_MASK(PERFMON));
}

bool cuda_counters_are_denied(void)
{
    return are_for_administrators() && !may_be_granted() && !may_be_administrator();
}
