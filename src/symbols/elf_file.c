#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

bool elf_file_open(struct elf_file *file, const char *path)
{
    *file = (struct elf_file){0};
    /* Opening a device or a pipe could do something, or wait. */
    if (stat(path, &file->status) != 0 || !S_ISREG(file->status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    file->elf = fstat(fd, &file->status) == 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    file->path = xstrdup(path);
    bool is_usable = elf_kind(file->elf) == ELF_K_ELF && elf_cntl(file->elf, ELF_C_FDDONE) == 0;
    close(fd);
    if (!is_usable)
        elf_file_close(file);
    return is_usable;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    free(file->path);
    *file = (struct elf_file){0};
}

bool elf_file_is_intact(const struct elf_file *file)
{
    struct stat now;
    const struct stat *then = &file->status;
    if (!file->path || stat(file->path, &now) != 0 || now.st_ino != then->st_ino ||
        now.st_dev != then->st_dev)
        return true; /* a mapping outlasts its file's name */
    return now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

struct view elf_file_build_id(const struct elf_file *file)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    return view_of(size > 0 ? bytes : "", size > 0 ? (size_t)size : 0);
}

Elf_Scn *elf_file_section(const struct elf_file *file, unsigned type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

struct debug_search {
    struct view build_id;
    const char *link;
    GElf_Word checksum; /* of the linked file */
    struct elf_file *found;
};

static bool is_same_build(const struct debug_search *search)
{
    struct view own = elf_file_build_id(search->found);
    if (search->build_id.size)
        return own.size == search->build_id.size && !memcmp(own.at, search->build_id.at, own.size);
    size_t size = 0;
    const char *bytes = elf_rawfile(search->found->elf, &size);
    return search->link && crc32_z(0, (const Bytef *)bytes, size) == search->checksum;
}

/* Frees the path. */
static bool try_path(const struct debug_search *search, char *path)
{
    if (elf_file_open(search->found, path) &&
        !(is_same_build(search) && elf_file_section(search->found, SHT_SYMTAB)))
        elf_file_close(search->found);
    free(path);
    return search->found->elf;
}

static bool try_folder(const struct debug_search *search, const char *folder, const char *path)
{
    struct buffer by_id = {0};
    for (size_t i = 0; i < search->build_id.size; i++)
        buffer_format(&by_id, i ? "%02x" : "%02x/", (uint8_t)search->build_id.at[i]);
    const char *name = strrchr(path, '/') + 1, *link = search->link ? search->link : name;
    bool found = try_path(search, xformat("%s/.build-id/%s.debug", folder, buffer_text(&by_id))) ||
                 try_path(search, xformat("%s/%s", folder, link)) ||
                 try_path(search, xformat("%s/%s.debug", folder, name)) ||
                 try_path(search, xformat("%s%.*s%s", folder, (int)(name - path), path, link));
    vec_free(&by_id);
    return found;
}

bool elf_file_find_debug(const struct elf_file *file, const char *path, char *const *folders,
                         struct elf_file *debug)
{
    struct debug_search search = {elf_file_build_id(file), .found = debug};
    search.link = dwelf_elf_gnu_debuglink(file->elf, &search.checksum);
    if (*path != '/')
        return false;
    for (; folders && *folders; folders++)
        if (try_folder(&search, *folders, path))
            return true;
    int own_folder = (int)(strrchr(path, '/') - path);
    return (search.link &&
            (try_path(&search, xformat("%.*s/%s", own_folder, path, search.link)) ||
             try_path(&search, xformat("%.*s/.debug/%s", own_folder, path, search.link)))) ||
           try_folder(&search, SYSTEM_DEBUG_FOLDER, path);
}
