#include "probe/opencl/loader.h"

#include <link.h>

#include "probe/opencl/layer.h"

/* Loaders export nothing that tells of layers, but one that has them names their variable. */
static bool names_layers(const struct dl_phdr_info *library)
{
    static const char variable[] = "OPENCL_LAYERS";
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) &&
            memmem((const void *)(library->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                   variable, sizeof variable))
            return true;
    }
    return false;
}

static int find_layerless(struct dl_phdr_info *library, size_t size, void *path_out)
{
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (!slash || strncmp(slash, "/libOpenCL", strlen("/libOpenCL")) != 0 || names_layers(library))
        return 0;
    *(const char **)path_out = library->dlpi_name;
    return 1;
}

void loader_notice_lookup(const char *name)
{
    static _Atomic bool reported;
    if (strcmp(name, "OCL_ICD_VENDORS") != 0)
        return;
    KEEP_ERRNO;
    const char *path;
    if (session_traces(WIRE_SOURCE_OPENCL) && dl_iterate_phdr(find_layerless, (void *)&path) &&
        !atomic_exchange(&reported, true))
        event_report_problem(CHANNEL_OPENCL, WIRE_LAYERLESS_LOADER, path);
}
