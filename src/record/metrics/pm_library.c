#include "record/metrics/pm_library.h"

#include <dlfcn.h>
#include <glob.h>

#include "base/memory.h"
#include "record/launch.h"
#include "wire/cuda.h"

struct pm_library pm;

/* The error names the last one that was too old. */
static bool try_library(const char *path, struct error *error)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return false;
    bool is_whole = true;
#define LOAD(name, ...) \
    is_whole = is_whole && (pm.name = (__typeof__(pm.name))dlsym(library, "cupti" #name));
    PM_ABI_FUNCTIONS(LOAD, PM_ABI_FIELD)
    LOAD(GetVersion, void)
    LOAD(GetTimestamp, void)
    LOAD(GetResultString, void)
    if (is_whole && pm.GetVersion(&pm.version) == 0 && pm.version <= CUPTI_ABI_NEWEST)
        return true;
    dlclose(library);
    return fail(error, "%s is no CUPTI of CUDA 12.6 to 13; name one in " WIRE_CUPTI_VARIABLE, path);
}

static bool try_prefix(const char *prefix, struct error *error)
{
    glob_t found = {0};
    bool is_loaded = false;
    if (!prefix || !*prefix)
        return false;
    char *pattern = xformat("%s/{lib64,lib,extras/CUPTI/lib64,lib/python3*/site-packages/nvidia/*/"
                            "lib}/libcupti.so.{13,12}",
                            prefix);
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !is_loaded; i++)
        is_loaded = try_library(found.gl_pathv[i], error);
    globfree(&found);
    free(pattern);
    return is_loaded;
}

static bool try_beside(const char *program, struct error *error)
{
    struct launch launch = {0};
    struct error ignored;
    if (!program || !launch_find_program(&launch, program, &ignored))
        return false;
    char *prefix = xformat("%.*s..", (int)(basename(launch.path) - launch.path), launch.path);
    bool is_loaded = try_prefix(prefix, error);
    free(prefix);
    return is_loaded;
}

bool pm_load(const char *program, struct error *error)
{
    const char *chosen = getenv(WIRE_CUPTI_VARIABLE);
    const char *const prefixes[] = {getenv("VIRTUAL_ENV"), getenv("CUDA_HOME"), getenv("CUDA_PATH"),
                                    getenv("CONDA_PREFIX"), "/usr/local/cuda"};
    if (chosen && *chosen) {
        error_set(error, "%s, which " WIRE_CUPTI_VARIABLE " names, cannot be loaded", chosen);
        return try_library(chosen, error);
    }
    error_set(error, "there is no CUPTI; install the CUDA toolkit's, or name a libcupti.so "
                     "in " WIRE_CUPTI_VARIABLE);
    bool is_loaded = try_beside(program, error) || try_library("libcupti.so.13", error) ||
                     try_library("libcupti.so.12", error);
    for (size_t i = 0; i < COUNT_OF(prefixes) && !is_loaded; i++)
        is_loaded = try_prefix(prefixes[i], error);
    return is_loaded;
}

bool pm_succeeded(uint32_t result, struct error *error)
{
    const char *name = NULL;
    if (!result)
        return true;
    if (result == PM_ABI_ERROR_INSUFFICIENT_PRIVILEGES ||
        result == PM_ABI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        return fail(error, "the driver keeps them for root; run with CAP_SYS_ADMIN, or load it "
                           "with NVreg_RestrictProfilingToAdminUsers=0");
    if (pm.GetResultString(result, &name) != 0 || !name)
        name = "an unknown error";
    /* Counters that are taken show in any of these ways. */
    if (result == PM_ABI_ERROR_HARDWARE_BUSY || result == PM_ABI_ERROR_INVALID_OPERATION ||
        result == PM_ABI_ERROR_UNKNOWN)
        return fail(error,
                    "CUPTI gave %s, as it does when DCGM or another profiler holds them; stop "
                    "that, or run `dcgmi profile --pause`",
                    name);
    return fail(error, "CUPTI gave %s", name);
}
