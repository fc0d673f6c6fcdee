#include "record/readiness.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include "record/cpu/perf_access.h"
#include "record/labels.h"
#include "record/launch.h"
#include "record/timebase.h"
#include "record/vulkan/manifest.h"

enum { DRIVER_PATIENCE_S = 20 };

/* Written by a child, since a driver may crash or hang. */
struct trial {
    bool has_library, loads_probe, finished;
    unsigned device_count;
    char devices[512];
    char complaint[400]; /* of the probe's */
};

static void add_device(struct trial *trial, const char *name)
{
    size_t used = strlen(trial->devices);
    snprintf(trial->devices + used, sizeof trial->devices - used, "%s%s",
             trial->device_count++ ? "; " : "", name);
}

static void list_opencl_devices(void *loader, struct trial *trial)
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
            get_info(devices[d], DEVICE_NAME, sizeof name - 1, name, NULL);
            add_device(trial, name);
        }
    }
}

static void try_opencl(const char *probe, struct trial *trial)
{
    setenv("OPENCL_LAYERS", probe, true);
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    trial->has_library = loader;
    if (loader)
        list_opencl_devices(loader, trial);
    trial->loads_probe = dlopen(probe, RTLD_NOW | RTLD_NOLOAD);
}

static void list_vulkan_devices(void *loader, struct trial *trial)
{
    PFN_vkCreateInstance create = dlsym(loader, "vkCreateInstance");
    PFN_vkEnumeratePhysicalDevices list = dlsym(loader, "vkEnumeratePhysicalDevices");
    PFN_vkGetPhysicalDeviceProperties describe = dlsym(loader, "vkGetPhysicalDeviceProperties");
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance;
    VkPhysicalDevice devices[16];
    uint32_t count = COUNT_OF(devices);
    if (!create || !list || !describe || create(&info, NULL, &instance) != VK_SUCCESS ||
        list(instance, &count, devices) < VK_SUCCESS)
        return;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        describe(devices[i], &properties);
        add_device(trial, properties.deviceName);
    }
}

static void try_vulkan(const char *probe, struct trial *trial)
{
    const char *session = getenv(WIRE_SESSION_VARIABLE);
    struct wire_variable search = wire_vulkan_variable(session ? session : "");
    environ = launch_environment(&(struct wire_environment){{search}, 1});
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    trial->has_library = loader;
    if (loader)
        list_vulkan_devices(loader, trial);
    trial->loads_probe = dlopen(probe, RTLD_NOW | RTLD_NOLOAD);
}

static void try_cuda(const char *probe, struct trial *trial)
{
    setenv(WIRE_CUDA_VARIABLE, probe, true);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    trial->has_library = driver;
    int (*initialize)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    int (*get_count)(int *) = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    int (*get_name)(char *, int, int) = driver ? dlsym(driver, "cuDeviceGetName") : NULL;
    int count = 0;
    if (!initialize || !get_count || !get_name || initialize(0) || get_count(&count))
        return;
    for (int device = 0; device < count; device++) {
        char name[128] = "";
        get_name(name, sizeof name - 1, device);
        add_device(trial, name);
    }
    void *loaded = dlopen(probe, RTLD_NOW | RTLD_NOLOAD);
    const char *(*complaint)(void) = loaded ? dlsym(loaded, WIRE_CUDA_COMPLAINT_FUNCTION) : NULL;
    trial->loads_probe = complaint;
    snprintf(trial->complaint, sizeof trial->complaint, "%s", complaint ? complaint() : "");
}

static struct readiness judge_cuda(const struct trial *trial)
{
    struct readiness finding = {"cuda", "unavailable", NULL, NULL};
    if (!trial->finished) {
        finding.detail = "the driver or CUPTI crashed or hung while starting";
        finding.cure = "check the driver with nvidia-smi; " WIRE_CUPTI_VARIABLE " chooses a CUPTI";
    } else if (!trial->has_library) {
        finding.detail = "there is no NVIDIA driver (libcuda.so.1)";
    } else if (!trial->device_count) {
        finding.detail = "the driver finds no device";
        finding.cure = "check it with nvidia-smi, and look at CUDA_VISIBLE_DEVICES";
    } else if (!trial->loads_probe) {
        finding.detail = "the driver ignores " WIRE_CUDA_VARIABLE;
    } else if (*trial->complaint) {
        finding.detail = trial->complaint;
        finding.cure = "a program that brings its own CUPTI, as PyTorch does, may still be traced";
    } else {
        finding = (struct readiness){"cuda", "ready", trial->devices, NULL};
    }
    return finding;
}

static struct readiness judge_opencl(const struct trial *trial)
{
    struct readiness finding = {"opencl", "unavailable", NULL, NULL};
    if (!trial->finished) {
        finding.detail = "a driver crashed or hung while listing its devices";
        finding.cure = "check it with clinfo; OCL_ICD_VENDORS chooses among drivers";
    } else if (!trial->has_library) {
        finding.detail = "there is no OpenCL loader (libOpenCL.so.1)";
        finding.cure = "install ocl-icd-libopencl1 and a driver; pocl-opencl-icd needs no GPU";
    } else if (!trial->device_count) {
        finding.detail = "no driver offers a device";
        finding.cure = "install your vendor's driver, or pocl-opencl-icd, which needs no GPU";
    } else if (!trial->loads_probe) {
        finding.detail = LAYERLESS_CAUSE;
        finding.cure = LAYERLESS_CURE;
    } else {
        finding = (struct readiness){"opencl", "ready", trial->devices, NULL};
    }
    return finding;
}

static struct readiness judge_vulkan(const struct trial *trial)
{
    struct readiness finding = {"vulkan", "unavailable", NULL, NULL};
    if (!trial->finished) {
        finding.detail = "a driver crashed or hung while listing its devices";
        finding.cure = "check it with vulkaninfo; VK_ICD_FILENAMES chooses among drivers";
    } else if (!trial->has_library) {
        finding.detail = "there is no Vulkan loader (libvulkan.so.1)";
        finding.cure = "install libvulkan1 and a driver; mesa-vulkan-drivers needs no GPU";
    } else if (!trial->device_count) {
        finding.detail = "no driver offers a device";
        finding.cure = "install your vendor's driver, or mesa-vulkan-drivers, which needs no GPU";
    } else if (!trial->loads_probe) {
        finding.detail = "the loader leaves out Tutti's implicit layer";
        finding.cure =
            "unset VK_LOADER_LAYERS_DISABLE, VK_IMPLICIT_LAYER_PATH and " VULKAN_LAYER_SWITCH;
    } else {
        finding = (struct readiness){"vulkan", "ready", trial->devices, NULL};
    }
    return finding;
}

struct driver_check {
    enum wire_source source;
    void (*attempt)(const char *probe, struct trial *trial);
    struct readiness (*judge)(const struct trial *trial);
};

static _Noreturn void run_trial(const struct driver_check *check, const char *probe,
                                const char *socket, struct trial *trial)
{
    char *session = xformat("%x:%s", WIRE_RECORDED | WIRE_TRACES(check->source), socket);
    setenv(WIRE_SESSION_VARIABLE, session, true);
    setenv(WIRE_PROBE_VARIABLE, probe, true);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    alarm(DRIVER_PATIENCE_S);
    check->attempt(probe, trial);
    trial->finished = true;
    _exit(0);
}

static void check_driver(const struct driver_check *check, const char *probe, const char *socket,
                         void (*report)(const struct readiness *))
{
    struct trial *trial =
        mmap(NULL, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = trial == MAP_FAILED ? -1 : fork();
    if (child == 0)
        run_trial(check, probe, socket, trial);
    struct readiness finding = {wire_source_name(check->source), "unavailable", strerror(errno),
                                NULL};
    if (child > 0) {
        waitpid(child, NULL, 0);
        finding = check->judge(trial);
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
    static const struct driver_check drivers[] = {{WIRE_SOURCE_CUDA, try_cuda, judge_cuda},
                                                  {WIRE_SOURCE_OPENCL, try_opencl, judge_opencl},
                                                  {WIRE_SOURCE_VULKAN, try_vulkan, judge_vulkan}};
    if (!vulkan_manifest_write(
            mailbox.folder, &(struct record_options){.sources = 1U << WIRE_SOURCE_VULKAN}, &error))
        report(&(struct readiness){"recorder", "limited", error.message, NULL});
    const char *probe_name = mailbox_name_probe(&mailbox, probe);
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        check_driver(&drivers[i], probe_name, mailbox.path, report);
    mailbox_close(&mailbox);
    free(probe);
    return true;
}
