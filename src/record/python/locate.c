#include "record/python/locate.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/python/remote.h"
#include "symbols/elf_file.h"

enum { RUNTIME, VERSION, ANY_VERSION, SINCE_3_10, SINCE_3_9, SINCE_3_8, LANDMARK_COUNT };

static const char *const landmarks[LANDMARK_COUNT] = {
    "_PyRuntime", "Py_Version", "Py_GetVersion", "Py_NewRef", "PyFrame_GetCode", "PyConfig_Clear"};

/* As for the dynamic linker, the first file that defines a symbol has it. */
static void find_symbols(const struct elf_file *file, unsigned table, uint64_t bias,
                         uint64_t *found)
{
    Elf_Scn *section = elf_file_section(file, table);
    GElf_Shdr header;
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int index = 0; data && gelf_getsym(data, index, &symbol); index++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF || name[*name == '_'] != 'P')
            continue;
        for (size_t i = 0; i < LANDMARK_COUNT; i++)
            if (!found[i] && strcmp(name, landmarks[i]) == 0)
                found[i] = bias + symbol.st_value;
    }
}

/* This outlasts the stripping of a program that exports nothing. */
static uint64_t runtime_section(const struct elf_file *file, uint64_t bias)
{
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(file->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".PyRuntime") == 0)
            return bias + header.sh_addr;
    }
    return 0;
}

static uint64_t bias_of(const struct elf_file *file, uint64_t start)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD)
            return start - (segment.p_vaddr - segment.p_offset);
    return start;
}

/* Frees the path. */
static void search_file(char *path, uint64_t start, uint64_t *found)
{
    struct elf_file file;
    if (elf_file_open(&file, path)) {
        uint64_t bias = bias_of(&file, start);
        find_symbols(&file, SHT_DYNSYM, bias, found);
        if (!found[RUNTIME] || !found[ANY_VERSION])
            find_symbols(&file, SHT_SYMTAB, bias, found);
        if (!found[RUNTIME])
            found[RUNTIME] = runtime_section(&file, bias);
        elf_file_close(&file);
    }
    free(path);
}

static bool begins_with(const char *text, const char *start)
{
    return *start && strncmp(text, start, strlen(start)) == 0;
}

static bool search_process(pid_t pid, const char *hint, uint64_t *found)
{
    char maps[48], link[48], program[PATH_MAX] = "", *line = NULL;
    size_t capacity = 0;
    snprintf(maps, sizeof maps, "/proc/%d/maps", pid);
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    FILE *file = readlink(link, program, sizeof program - 1) > 0 ? fopen(maps, "re") : NULL;
    while (file && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        char *path = strchr(line, '/'), *rest;
        uint64_t start = strtoull(line, &rest, 16);
        if (!path || strtoull(strchr(rest, ' ') + strlen(" r--p "), NULL, 16))
            continue;
        const char *name = strrchr(path, '/') + 1;
        if (strcmp(path, program) == 0)
            search_file(xstrdup(link), start, found);
        else if (begins_with(name, "libpython") || begins_with(name, "python") ||
                 begins_with(name, hint))
            search_file(xformat("/proc/%d/root%s", pid, path), start, found);
    }
    free(line);
    return file && fclose(file) == 0;
}

/* Before 3.11 only the functions that it has tell which it is. */
static uint64_t version_by_functions(const uint64_t *found)
{
    enum { FINAL = 0xf0 };
    uint64_t minor = found[SINCE_3_10] ? 10 : found[SINCE_3_9] ? 9 : found[SINCE_3_8] ? 8 : 0;
    return minor ? 3 << 24 | minor << 16 | FINAL : 0;
}

enum python_finding python_locate(pid_t pid, const char *hint, struct python_home *home)
{
    uint64_t found[LANDMARK_COUNT] = {0}, runtime[PYTHON_OFFSET_COUNT] = {0};
    if (!search_process(pid, hint, found))
        return errno == EACCES || errno == EPERM ? PYTHON_UNREADABLE : PYTHON_ABSENT;
    *home = (struct python_home){pid, found[RUNTIME], version_by_functions(found)};
    if (!home->runtime)
        return found[ANY_VERSION] ? PYTHON_OF_UNKNOWN_VERSION : PYTHON_ABSENT;
    if (!remote_read_directly(pid, home->runtime, runtime, sizeof runtime) ||
        (found[VERSION] &&
         !remote_read_directly(pid, found[VERSION], &home->version, sizeof home->version)))
        return errno == ESRCH || errno == EFAULT ? PYTHON_ABSENT : PYTHON_UNREADABLE;
    if (!found[VERSION] && memcmp(runtime, PYTHON_OFFSETS_COOKIE, sizeof *runtime) == 0)
        home->version = runtime[1];
    return python_layout_of(home->version, runtime, &home->layout) ? PYTHON_FOUND
                                                                   : PYTHON_OF_UNKNOWN_VERSION;
}
