#include "probe/cuda/cubins.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_KEPT_BYTES (1024 * MIB)

enum { BUCKETS = 256 };

/* A copy, since the driver only lends its own. It is never freed: samples come after an unload. */
struct cubin {
    struct cubin *next;
    uint64_t crc;
    size_t size;
    _Atomic bool is_ambiguous;
    _Alignas(16) char bytes[];
};

static struct cubin *_Atomic buckets[BUCKETS];
static _Atomic size_t kept_bytes;

static struct cubin *find(uint64_t crc)
{
    struct cubin *cubin = buckets[crc % BUCKETS];
    while (cubin && cubin->crc != crc)
        cubin = cubin->next;
    return cubin;
}

static bool may_have_lines(const struct cupti_module *module)
{
    static const char section[] = ".debug_line";
    return module->pCubin && memmem(module->pCubin, module->cubinSize, section, sizeof section);
}

static void add(const struct cupti_module *module, uint64_t crc)
{
    size_t size = module->cubinSize;
    bool has_room = atomic_fetch_add(&kept_bytes, size) + size <= MOST_KEPT_BYTES;
    struct cubin *cubin = has_room ? guest_alloc(sizeof *cubin + size) : NULL;
    if (!cubin) {
        event_report_problem(CHANNEL_CUDA, WIRE_CUDA_LIMITED,
                             "PC samples of later modules have no source lines, for want of memory "
                             "to keep their code in");
        return;
    }
    cubin->crc = crc;
    cubin->size = size;
    memcpy(cubin->bytes, module->pCubin, size);
    while (!atomic_compare_exchange_weak(&buckets[crc % BUCKETS], &cubin->next, cubin))
        ;
}

void cubin_keep(const struct cupti_module *module)
{
    struct cupti_cubin_crc sum = {sizeof sum, module->cubinSize, module->pCubin};
    if (!may_have_lines(module) || cupti.GetCubinCrc(&sum))
        return;
    /* The CRC covers a few dozen bytes, and is all that samples and CUPTI's tables go by. */
    struct cubin *known = find(sum.cubinCrc);
    if (!known)
        add(module, sum.cubinCrc);
    else if ((known->size != module->cubinSize ||
              memcmp(known->bytes, module->pCubin, known->size) != 0) &&
             !atomic_exchange(&known->is_ambiguous, true))
        event_report_problem(CHANNEL_CUDA, WIRE_CUDA_LIMITED,
                             "CUPTI cannot tell two similar modules apart, so their PC samples "
                             "have no source lines; load only one of them");
}

uint32_t cubin_find_line(const struct cupti_pc *pc, char *path, size_t room)
{
    const struct cubin *cubin = find(pc->cubinCrc);
    if (!cubin || cubin->is_ambiguous || !pc->functionName)
        return 0;
    struct cupti_source_line found = {sizeof found, cubin->bytes, pc->functionName, cubin->size,
                                      .pcOffset = pc->pcOffset};
    if (cupti.GetSassToSourceCorrelation(&found))
        return 0;
    const char *file = found.fileName ? found.fileName : "";
    const char *folder = found.dirName && *file != '/' ? found.dirName : "";
    snprintf(path, room, "%s%s%s", folder, *folder ? "/" : "", file);
    uint32_t line = *file ? found.lineNumber : 0;
    free(found.fileName);
    free(found.dirName);
    return line;
}
