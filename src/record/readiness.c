#include "record/readiness.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/cpu/perf_access.h"
#include "record/launch.h"
#include "record/timebase.h"

enum { DRIVER_PATIENCE_S = 20 };

/* Written by a child, since a driver may crash or hang. */
struct opencl_trial {
    bool has_loader, loads_layers, finished;
    unsigned device_count;
    char devices[512];
};

static void list_opencl_devices(void *loader, struct opencl_trial *trial)
{
    enum { DEVICE_NAME = 0x102b, MOST = 16 };
    int (*get_platforms)(unsigned, void **, unsigned *) = dlsym(loader, "clGetPlatformIDs");
    int (*get_devices)(void *, uint64_t, unsigned, void **, unsigned *) =
        dlsym(loader, "clGetDeviceIDs");
    int (*get_info)(void *, unsigned, size_t, void *, size_t *) = dlsym(loader, "clGetDeviceInfo");
    void *platforms[MOST], *devices[MOST];
    unsigned platform_count = 0;
    if (!get_platforms || !get_devices || !get_info ||
        get_platforms(MOST, platforms, &platform_count))
        return;
    for (unsigned p = 0; p < MIN(platform_count, MOST); p++) {
        unsigned count = 0;
        get_devices(platforms[p], UINT32_MAX, MOST, devices, &count);
        for (unsigned d = 0; d < MIN(count, MOST); d++) {
            char name[128] = "";
            size_t used = strlen(trial->devices);
            get_info(devices[d], DEVICE_NAME, sizeof name - 1, name, NULL);
            snprintf(trial->devices + used, sizeof trial->devices - used, "%s%s",
                     trial->device_count++ ? "; " : "", name);
        }
    }
}

static _Noreturn void try_opencl(const char *probe, const char *socket, struct opencl_trial *trial)
{
    char *session = xformat("%x:%s", WIRE_RECORDED | WIRE_TRACES(WIRE_SOURCE_OPENCL), socket);
    setenv(WIRE_SESSION_VARIABLE, session, true);
    setenv(WIRE_PROBE_VARIABLE, probe, true);
    setenv("OPENCL_LAYERS", probe, true);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    alarm(DRIVER_PATIENCE_S);

    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    trial->has_loader = loader;
    if (loader)
        list_opencl_devices(loader, trial);
    trial->loads_layers = dlopen(probe, RTLD_NOW | RTLD_NOLOAD);
    trial->finished = true;
    _exit(0);
}

static struct readiness judge_opencl(const struct opencl_trial *trial)
{
    struct readiness finding = {"opencl", "unavailable", NULL, NULL};
    if (!trial->finished) {
        finding.detail = "a driver crashed or hung while listing its devices";
        finding.cure = "check it with clinfo; OCL_ICD_VENDORS chooses among drivers";
    } else if (!trial->has_loader) {
        finding.detail = "there is no OpenCL loader (libOpenCL.so.1)";
        finding.cure = "install ocl-icd-libopencl1 and a driver; pocl-opencl-icd needs no GPU";
    } else if (!trial->device_count) {
        finding.detail = "no driver offers a device";
        finding.cure = "install your vendor's driver, or pocl-opencl-icd, which needs no GPU";
    } else if (!trial->loads_layers) {
        finding.detail = LAYERLESS_CAUSE;
        finding.cure = LAYERLESS_CURE;
    } else {
        finding = (struct readiness){"opencl", "ready", trial->devices, NULL};
    }
    return finding;
}

static void check_opencl(const char *probe, const char *socket,
                         void (*report)(const struct readiness *))
{
    struct opencl_trial *trial =
        mmap(NULL, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = trial == MAP_FAILED ? -1 : fork();
    if (child == 0)
        try_opencl(probe, socket, trial);
    struct readiness finding = {"opencl", "unavailable", strerror(errno), NULL};
    if (child > 0) {
        waitpid(child, NULL, 0);
        finding = judge_opencl(trial);
    }
    report(&finding);
    if (trial != MAP_FAILED)
        munmap(trial, sizeof *trial);
}

static void check_clock(void (*report)(const struct readiness *))
{
    if (timebase_has_counter())
        report(&(struct readiness){"clock", "ready", "the CPU's counter (" CLOCK_COUNTER_SOURCE ")",
                                   NULL});
    else
        report(&(struct readiness){
            "clock", "slower", "each event calls clock_gettime",
            "the CPU's counter is used where the kernel's clocksource is " CLOCK_COUNTER_SOURCE});
}

static void check_sampling(void (*report)(const struct readiness *))
{
    struct perf_access access = perf_access_try(false);
    struct error cause;
    if (access.failure) {
        perf_access_explain(access.failure, false, &cause);
        report(&(struct readiness){
            "sampling", "limited",
            "by timers, at the kernel's tick rate, and scheduling is estimated", cause.message});
        return;
    }
    char *detail =
        xformat("by perf, %s time in the kernel, %s hardware counters",
                access.sees_kernel ? "with" : "without", access.counts_cycles ? "with" : "without");
    report(&(struct readiness){"sampling", "ready", detail, NULL});
    free(detail);
}

bool readiness_check(void (*report)(const struct readiness *finding))
{
    struct error error;
    struct mailbox mailbox;
    char *probe = launch_find_probe(0, &error);
    if (!probe || !mailbox_open(&mailbox, &error)) {
        report(&(struct readiness){"recorder", "unavailable", error.message, NULL});
        free(probe);
        return false;
    }
    report(&(struct readiness){"recorder", "ready", probe, NULL});
    check_clock(report);
    check_sampling(report);
    report(
        &(struct readiness){"osrt", "ready", "locks, sleeps and I/O through the C library", NULL});
    report(
        &(struct readiness){"nvtx", "ready", "NVTX 2 and 3, and tutti.h; needs no driver", NULL});
    check_opencl(mailbox_name_probe(&mailbox, probe), mailbox.path, report);
    mailbox_close(&mailbox);
    free(probe);
    return true;
}
