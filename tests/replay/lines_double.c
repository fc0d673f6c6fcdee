/* The double's reading of cubins. */
#include <dlfcn.h>
#include <elf.h>

#include "../programs/cases.h"
#include "sampling_double.h"

enum { MOST_LINES = 1 << 12 };

static struct line {
    uint64_t crc, offset;
    const char *function, *folder, *file;
    uint32_t number;
} lines[MOST_LINES];
static _Atomic size_t line_count;

void double_add_line(const struct double_pc *pc, const char *folder, const char *file,
                     uint32_t line)
{
    MUST(line_count < MOST_LINES);
    lines[line_count] = (struct line){pc->crc, pc->offset, pc->function, folder, file, line};
    line_count++;
}

static void *real_function(const char *name)
{
    const char *path = getenv("CUPTI_FOR_LINES");
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_DEEPBIND) : NULL;
    MUST(library || !path);
    return library ? dlsym(library, name) : NULL;
}

/* The real one does not cover the whole file either. */
static uint64_t crc_of(const uint8_t *cubin, size_t size)
{
    uint32_t crc = 0;
    MUST(cubin && size >= sizeof(Elf64_Ehdr));
    for (size_t i = 0; i < sizeof(Elf64_Ehdr); i++)
        crc = crc * 31 + cubin[i];
    return crc;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *call)
{
    __typeof__(cuptiGetCubinCrc) *real = real_function(__func__);
    MUST(call->size == CUpti_GetCubinCrcParamsSize);
    if (real)
        return real(call);
    call->cubinCrc = crc_of(call->cubin, call->cubinSize);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetSassToSourceCorrelation(CUpti_GetSassToSourceCorrelationParams *call)
{
    __typeof__(cuptiGetSassToSourceCorrelation) *real = real_function(__func__);
    MUST(call->size == CUpti_GetSassToSourceCorrelationParamsSize && call->functionName);
    if (real)
        return real(call);
    uint64_t crc = crc_of(call->cubin, call->cubinSize);
    for (const struct line *line = lines; line < lines + line_count; line++)
        if (line->crc == crc && line->offset == call->pcOffset &&
            strcmp(line->function, call->functionName) == 0) {
            call->lineNumber = line->number;
            call->fileName = strdup(line->file);
            call->dirName = strdup(line->folder);
            return CUPTI_SUCCESS;
        }
    return CUPTI_ERROR_UNKNOWN;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
