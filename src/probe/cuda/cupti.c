#include "probe/cuda/cupti.h"

#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

struct cupti cupti;

struct search {
    cupti_listener *listener;
    bool is_over; /* another copy would do no better, or would collide with this one */
    char complaint[400]; /* about the first that was found */
};

const char *cupti_error_name(uint32_t result)
{
    const char *name = NULL;
    return cupti.GetResultString(result, &name) == 0 && name ? name : "an unknown error";
}

bool cupti_succeeded(uint32_t result, const char *what)
{
    char text[200];
    if (!result)
        return true;
    snprintf(text, sizeof text, "%s, because of %s", what, cupti_error_name(result));
    event_report_problem(CHANNEL_CUDA, WIRE_CUDA_LIMITED, text);
    return false;
}

static bool load_functions(void *library)
{
    bool is_whole = true;
#define LOAD(name, ...) cupti.name = (__typeof__(cupti.name))dlsym(library, "cupti" #name);
#define REQUIRE(name, ...) is_whole = is_whole && cupti.name;
    CUPTI_FUNCTIONS(LOAD)
    CUPTI_OPTIONAL_FUNCTIONS(LOAD)
    CUPTI_SAMPLING_FUNCTIONS(LOAD)
    CUPTI_SAMPLING_FUNCTIONS(REQUIRE)
    cupti.can_sample = is_whole;
    is_whole = true;
    CUPTI_FUNCTIONS(REQUIRE)
    cupti.version = 0;
    if (cupti.GetVersion)
        cupti.GetVersion(&cupti.version);
    return is_whole && cupti.version >= CUPTI_ABI_OLDEST && cupti.version <= CUPTI_ABI_NEWEST;
}

static void try_library(struct search *search, const char *path)
{
    void *library = search->is_over ? NULL : dlopen(path, RTLD_LAZY);
    if (!library)
        return;
    bool is_known = load_functions(library);
    uint32_t result = !is_known ? 0
                      : cupti.has_rival
                          ? CUPTI_ABI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                          : cupti.Subscribe(&cupti.subscriber, search->listener, NULL);
    bool is_taken = result == CUPTI_ABI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    size_t room = *search->complaint && !is_taken ? 0 : sizeof search->complaint;
    search->is_over = is_known && (!result || is_taken);
    if (result)
        cupti.subscriber = NULL;
    if (!is_known)
        snprintf(search->complaint, room,
                 "%.200s has version %u; name one of CUDA 12 or 13 in " WIRE_CUPTI_VARIABLE, path,
                 cupti.version);
    else if (is_taken)
        snprintf(search->complaint, room,
                 "CUPTI serves one tool, and another came first; run without torch.profiler, "
                 "Nsight or the like");
    else if (result)
        snprintf(search->complaint, room,
                 "%.200s gave %s; name one that fits the driver in " WIRE_CUPTI_VARIABLE, path,
                 cupti_error_name(result));
}

/* Both for a toolkit's folder and for the folders of NVIDIA's wheels. */
static void try_folder(struct search *search, const char *folder, size_t length)
{
    static const char *const places[] = {"",
                                         "/lib64",
                                         "/lib",
                                         "/extras/CUPTI/lib64",
                                         "/../extras/CUPTI/lib64",
                                         "/../../cuda_cupti/lib"};
    char path[PATH_MAX];
    for (size_t i = 0; folder && i < COUNT_OF(places); i++)
        for (int version = 13; version >= 12; version--) {
            snprintf(path, sizeof path, "%.*s%s/libcupti.so.%d", (int)length, folder, places[i],
                     version);
            try_library(search, path);
        }
}

static void try_wheels(struct search *search, const char *prefix, size_t length, const char *rest)
{
    char pattern[PATH_MAX];
    glob_t found = {0};
    if (!prefix)
        return;
    snprintf(pattern, sizeof pattern,
             "%.*s%s/lib/python3*/*-packages/nvidia/*/lib/libcupti.so.1[23]", (int)length, prefix,
             rest);
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        try_library(search, found.gl_pathv[i]);
    globfree(&found);
}

/* A package that is imported later gets the copy that we have loaded in place of its own, and fails
 * if that is older. */
static void try_pythons_packages(struct search *search)
{
    const char *program =
        (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    const char *name = program ? strrchr(program, '/') : NULL;
    if (!dlsym(RTLD_DEFAULT, "Py_IsInitialized"))
        return;
    if (name) {
        try_wheels(search, program, (size_t)(name - program), "/..");
        try_wheels(search, program, (size_t)(name - program), "/../local");
    }
    try_wheels(search, getenv("VIRTUAL_ENV"), PATH_MAX / 2, "");
    try_wheels(search, getenv("HOME"), PATH_MAX / 2, "/.local");
}

struct loaded {
    const char *cupti, *runtime;
};

static int notice_library(struct dl_phdr_info *library, size_t size, void *found)
{
    (void)size;
    struct loaded *loaded = found;
    if (!loaded->cupti && strstr(library->dlpi_name, "/libcupti") &&
        strchr(".-", strstr(library->dlpi_name, "/libcupti")[strlen("/libcupti")]))
        loaded->cupti = library->dlpi_name;
    if (!loaded->runtime && strstr(library->dlpi_name, "/libcudart.so"))
        loaded->runtime = library->dlpi_name;
    return 0;
}

const char *cupti_loaded_path(void)
{
    struct loaded loaded = {0};
    dl_iterate_phdr(notice_library, &loaded);
    return loaded.cupti;
}

static void search_everywhere(struct search *search)
{
    struct loaded loaded = {0};
    dl_iterate_phdr(notice_library, &loaded);
    const char *only = loaded.cupti ? loaded.cupti : getenv(WIRE_CUPTI_VARIABLE);
    if (only && *only) {
        try_library(search, only);
        if (!*search->complaint)
            snprintf(search->complaint, sizeof search->complaint, "%.300s cannot be loaded", only);
        return;
    }
    if (loaded.runtime)
        try_folder(search, loaded.runtime, (size_t)(strrchr(loaded.runtime, '/') - loaded.runtime));
    try_pythons_packages(search);
    try_library(search, "libcupti.so.13");
    try_library(search, "libcupti.so.12");
    const char *const homes[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                                 "/usr/local/cuda"};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        try_folder(search, homes[i], PATH_MAX / 2);
}

static struct search last_search;

EXPORTED const char *complaint(void) __asm__(WIRE_CUDA_COMPLAINT_FUNCTION);

const char *complaint(void)
{
    if (cupti.subscriber)
        return "";
    return *last_search.complaint ? last_search.complaint
                                  : "there is no CUPTI; install the CUDA toolkit's, or name a "
                                    "libcupti.so in " WIRE_CUPTI_VARIABLE;
}

bool cupti_subscribe(cupti_listener *listener)
{
    last_search = (struct search){listener};
    search_everywhere(&last_search);
    dlerror();
    if (!cupti.subscriber)
        event_report_problem(CHANNEL_CUDA, WIRE_CUDA_UNTRACED, complaint());
    return cupti.subscriber;
}
