/* Programs whose kernels have PC samples: replay_samples CASE. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/cases.h"
#include "calls.h"
#include "sampling_double.h"

#define WAIT_UNTIL(condition) \
    for (int tries = 0; !(condition); usleep(1000)) \
    MUST(++tries < 30000)

enum { WAIT = 36, BARRIER = 2, MADE_CUBIN_SIZE = 128 };

static void tell(CUpti_CallbackId event, CUcontext context, void *descriptor)
{
    double_call(CUPTI_CB_DOMAIN_RESOURCE, event,
                &(CUpti_ResourceData){context, .resourceDescriptor = descriptor});
}

static CUcontext create_context(uint32_t device)
{
    CUcontext context = double_context(device);
    tell(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context, NULL);
    return context;
}

/* The driver only lends the bytes, so they are wiped afterwards. */
static uint64_t load(CUcontext context, char *cubin, size_t size)
{
    CUpti_GetCubinCrcParams sum = {CUpti_GetCubinCrcParamsSize, size, cubin};
    MUST(cuptiGetCubinCrc(&sum) == CUPTI_SUCCESS);
    tell(CUPTI_CBID_RESOURCE_MODULE_LOADED, context, &(CUpti_ModuleResourceData){1, size, cubin});
    explicit_bzero(cubin, size);
    return sum.cubinCrc;
}

static uint64_t load_made(CUcontext context, const char *head, const char *sections)
{
    char cubin[MADE_CUBIN_SIZE] = {0};
    snprintf(cubin, sizeof cubin, "%-64s%s", head, sections);
    return load(context, cubin, sizeof cubin);
}

static CUcontext start(void)
{
    double_add_reason(WAIT, "smsp__pcsamp_warps_issue_stalled_wait");
    double_add_reason(BARRIER, "smsp__pcsamp_warps_issue_stalled_barrier");
    double_inject();
    CUcontext context = create_context(0);
    launch(1, "kernel");
    return context;
}

static struct double_pc pc_of(uint64_t crc, char *function, uint64_t offset, uint32_t count)
{
    return (struct double_pc){crc, offset, function, 1, {{WAIT, count}}};
}

static void sample(CUcontext context, char *function, uint32_t count, bool is_late)
{
    struct double_pc pc = pc_of(0, function, 0, count);
    double_add_pc(context, &pc, is_late);
}

static void sample_line(CUcontext context, uint64_t crc, char *function, uint32_t line)
{
    struct double_pc pc = pc_of(crc, function, 16ULL * line, line);
    double_add_line(&pc, "/src", "made.cu", line);
    double_add_pc(context, &pc, false);
}

static char *text_after(const char *line, const char *key)
{
    static char texts[1 << 17], *next = texts; /* the tool reads them as late as at exit */
    const char *found = strstr(line, key);
    MUST(found);
    found += strlen(key);
    size_t size = strcspn(found, " \n");
    char *text = next;
    next += size + 1;
    MUST(next <= texts + sizeof texts);
    return memcpy(text, found, size);
}

static uint64_t number_after(const char *line, const char *key)
{
    return strtoull(text_after(line, key), NULL, 10);
}

static void play_pc(CUcontext context, uint64_t crc, char *line, bool is_late)
{
    struct double_pc pc = {crc, number_after(line, "pc="), text_after(line, "function=")};
    for (char *at = strrchr(line, '='); *at != '\n'; pc.stall_count++) {
        pc.stalls[pc.stall_count].pcSamplingStallReasonIndex = (uint32_t)strtoul(at + 1, &at, 10);
        pc.stalls[pc.stall_count].samples = (uint32_t)strtoul(at + 1, &at, 10);
    }
    double_add_line(&pc, "", text_after(line, "file="), (uint32_t)number_after(line, "line="));
    double_add_pc(context, &pc, is_late);
}

/* captured TEXT CUBIN: what tests/gpu/cupti_counters printed, and the code that it ran. */
CASE(captured)
{
    static char cubin[1 << 16], line[1024];
    FILE *text = fopen(arguments[0], "r"), *code = fopen(arguments[1], "r");
    MUST(text && code);
    while (fgets(line, sizeof line, text) && strstr(line, "buffer=") != line)
        if (strstr(line, "reason=") == line)
            double_add_reason((uint32_t)number_after(line, "reason="), text_after(line, "name="));
    double_inject();
    CUcontext context = create_context(0);
    uint64_t crc = load(context, cubin, fread(cubin, 1, sizeof cubin, code));
    launch(1, "chase_then_multiply");
    bool is_given = false, is_late = false; /* the first buffer only previews the second */
    while (fgets(line, sizeof line, text)) {
        if (strstr(line, "buffer=") == line) {
            is_given = true;
            is_late = strstr(line, "after_disabling");
            if (!is_late)
                double_remark(context, (struct double_remarks){number_after(line, "dropped="),
                                                               number_after(line, "not_user=")});
        } else if (is_given && strstr(line, "pc=") == line) {
            play_pc(context, crc, line, is_late);
        }
    }
    fclose(text);
    fclose(code);
}

CASE(two_devices)
{
    CUcontext first = start(), second = create_context(3);
    sample(first, "_Z5firstPf", 10, false);
    sample(second, "second", 20, false);
    sample(second, "second", 1, true);
    tell(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, second, NULL);
    MUST(!double_is_sampled(second));
    tell(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, second, NULL); /* handles are reused */
    sample(second, "again", 5, true);
}

CASE(modules)
{
    CUcontext context = start();
    sample_line(context, load_made(context, "first", ".debug_line"), "unloaded", 7);
    tell(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, context, &(CUpti_ModuleResourceData){1});
    sample(context, "straggler", 1, false);
    uint64_t second = load_made(context, "second", ".debug_line");
    MUST(double_is_drained(context));
    load_made(context, "second", ".debug_line");
    sample_line(context, second, "loaded_twice", 8);
    sample_line(context, load_made(context, "third", ".text"), "bare", 9);
}

CASE(similar_modules)
{
    CUcontext context = start();
    load_made(context, "same", "one .debug_line");
    sample_line(context, load_made(context, "same", "two .debug_line"), "either", 7);
}

/* many READY LATE: as many instructions, with three samples each. */
CASE(many)
{
    CUcontext context = start();
    uint64_t ready = strtoull(arguments[0], NULL, 10), late = strtoull(arguments[1], NULL, 10);
    for (uint64_t i = 0; i < ready + late; i++)
        double_add_pc(context, &(struct double_pc){0, 16 * i, "long", 2, {{WAIT, 1}, {BARRIER, 2}}},
                      i >= ready);
}

CASE(dropping)
{
    CUcontext context = start();
    double_remark(context, (struct double_remarks){.dropped = 1234});
    sample(context, "kept", 10, false);
}

CASE(overflowing)
{
    CUcontext context = start();
    double_remark(context, (struct double_remarks){.is_full = true});
    WAIT_UNTIL(double_is_sampled(context));
    sample(context, "afterwards", 10, false);
}

CASE(dead_at_exit)
{
    CUcontext context = start();
    double_remark(context, (struct double_remarks){.is_dead = true});
    sample(context, "kept", 10, false);
    sample(context, "lost", 10, true);
}

/* The tool has passed on one drain's samples once it has begun the next. */
CASE(killed)
{
    CUcontext context = start();
    sample(context, "kept", 10, false);
    WAIT_UNTIL(double_is_drained(context));
    sample(context, "kept", 0, false);
    WAIT_UNTIL(double_is_drained(context));
    sample(context, "lost", 10, true);
    raise(SIGKILL);
}

CASE(forked)
{
    int status;
    CUcontext context = start();
    sample(context, "once", 10, true);
    if (fork() == 0) {
        tell(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
        exit(0);
    }
    MUST(wait(&status) > 0 && status == 0);
}

MAIN(LISTED(captured), LISTED(two_devices), LISTED(modules), LISTED(similar_modules), LISTED(many),
     LISTED(dropping), LISTED(overflowing), LISTED(dead_at_exit), LISTED(killed), LISTED(forked))
