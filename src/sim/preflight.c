#include "sim/preflight.h"

#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/interner.h"
#include "sim/dump.h"

struct linkage {
    struct interner needed, imports, exports;
    bool has_kernels;
};

static void read_section(struct linkage *linkage, Elf *elf, Elf_Scn *section,
                         const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    GElf_Sym symbol;
    for (int i = 0; header->sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            interner_keep(&linkage->needed, elf_strptr(elf, header->sh_link, entry.d_un.d_val));
    for (int i = 0; header->sh_type == SHT_DYNSYM && gelf_getsym(data, i, &symbol); i++)
        interner_keep(symbol.st_shndx == SHN_UNDEF ? &linkage->imports : &linkage->exports,
                      elf_strptr(elf, header->sh_link, symbol.st_name));
}

/* A script adds nothing. */
static void linkage_add(struct linkage *linkage, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t names = 0;
    GElf_Shdr header;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        linkage->has_kernels |= name && strcmp(name, ".nv_fatbin") == 0;
        if (header.sh_type == SHT_DYNAMIC || header.sh_type == SHT_DYNSYM)
            read_section(linkage, elf, section, &header);
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
}

static void linkage_free(struct linkage *linkage)
{
    interner_free(&linkage->needed);
    interner_free(&linkage->imports);
    interner_free(&linkage->exports);
}

static bool needs(const struct linkage *linkage, const char *prefix)
{
    vec_each (name, &linkage->needed.entries)
        if (strncmp(name->bytes, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static bool check_libraries(const struct linkage *linkage, const char *program, struct error *error)
{
    static const char *const closed[][2] = {
        {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},
        {"libcufft", "cuFFT"},       {"libcusparse", "cuSPARSE"},
        {"libcusolver", "cuSOLVER"}, {"libcurand", "cuRAND's host library"},
        {"libnccl", "NCCL"},         {"libtorch_cuda", "PyTorch"}};
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if (needs(linkage, closed[i][0]))
            return fail(error, NEEDS_DRIVER, closed[i][1]);
    bool is_shared = needs(linkage, "libcudart.so");
    if (linkage->has_kernels && !is_shared)
        return fail(error, HAS_STATIC_RUNTIME, program);
    return !is_shared || needs(linkage, "libcudart.so.12") || needs(linkage, "libcudart.so.13") ||
           fail(error, "the simulator stands in for CUDA 12 and 13; rebuild %s with one of those",
                program);
}

static bool is_of_cuda(const char *name)
{
    name += strncmp(name, "__", 2) == 0 ? 2 : 0;
    return strncmp(name, "cu", 2) == 0 &&
           isupper((unsigned char)name[strncmp(name, "cuda", 4) == 0 ? 4 : 2]);
}

bool preflight_check(const char *program, const char *stand_in, struct buffer *missing,
                     struct error *error)
{
    struct linkage linkage = {0}, offered = {0};
    char *runtime =
        xformat("%.*s/libcudart.so.13", (int)(strrchr(stand_in, '/') - stand_in), stand_in);
    linkage_add(&linkage, program);
    linkage_add(&offered, stand_in);
    linkage_add(&offered, runtime);
    free(runtime);
    bool can_run = check_libraries(&linkage, program, error);
    vec_each (name, &linkage.imports.entries)
        if (is_of_cuda(name->bytes) &&
            interner_find(&offered.exports, name->bytes, name->size) == INTERNER_ABSENT)
            buffer_format(missing, "%s%s", missing->count ? ", " : "", name->bytes);
    linkage_free(&linkage);
    linkage_free(&offered);
    return can_run;
}
