/* Finding a program, and telling whether a preloaded library will reach it.
 * Header-only and free of allocation, because the probe runs it between vfork and exec. */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum hook_barrier {
    BARRIER_NONE,
    BARRIER_STATIC,
    BARRIER_PRIVILEGED,
    BARRIER_32_BIT,
};

static inline bool executable_stat(const char *path, struct stat *status)
{
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, 0) == 0;
}

/* Searches as execvp does. A name with a slash is taken as it is. */
static inline bool executable_find(const char *name, const char *search, char path[PATH_MAX])
{
    size_t name_size = strlen(name) + 1;
    if (name_size > PATH_MAX)
        return false;
    if (strchr(name, '/')) {
        memcpy(path, name, name_size);
        return true;
    }
    for (const char *folder = search ? search : "/bin:/usr/bin";; folder++) {
        size_t size = strcspn(folder, ":");
        struct stat status;
        if (size + 1 + name_size <= PATH_MAX) {
            memcpy(path, folder, size);
            path[size] = '/';
            memcpy(path + (size ? size + 1 : 0), name, name_size);
            if (executable_stat(path, &status) && S_ISREG(status.st_mode) &&
                syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
                return true;
        }
        folder += size;
        if (!*folder)
            return false;
    }
}

/* The dynamic loader can be run as a program: it has no interpreter, but it has a soname. */
static inline bool executable_has_soname(int fd, const Elf64_Phdr *dynamic)
{
    Elf64_Dyn entry;
    for (uint64_t at = 0; at < dynamic->p_filesz && at < 64 * sizeof entry; at += sizeof entry)
        if (syscall(SYS_pread64, fd, &entry, sizeof entry, dynamic->p_offset + at) ==
                sizeof entry &&
            entry.d_tag == DT_SONAME)
            return true;
    return false;
}

static inline enum hook_barrier executable_elf_barrier(int fd)
{
    Elf64_Ehdr header;
    if (syscall(SYS_pread64, fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return BARRIER_NONE;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return BARRIER_32_BIT;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        uint64_t offset = header.e_phoff + (uint64_t)i * header.e_phentsize;
        if (syscall(SYS_pread64, fd, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && executable_has_soname(fd, &segment)))
            return BARRIER_NONE;
    }
    return BARRIER_STATIC;
}

static inline enum hook_barrier executable_barrier(const char *path)
{
    struct stat status;
    if (!executable_stat(path, &status) || !S_ISREG(status.st_mode) || !(status.st_mode & 0111))
        return BARRIER_NONE;
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
        (getuid() != 0 && syscall(SYS_getxattr, path, "security.capability", NULL, 0) > 0))
        return BARRIER_PRIVILEGED;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return BARRIER_NONE;
    enum hook_barrier barrier = executable_elf_barrier(fd);
    syscall(SYS_close, fd);
    return barrier;
}
