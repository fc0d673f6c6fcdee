#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/system_calls.h"

static bool transfer(int fd, char *bytes, size_t size, uint64_t offset, bool writing)
{
    while (size) {
        errno = 0;
        ssize_t done = writing ? pwrite(fd, bytes, size, (off_t)offset)
                               : pread(fd, bytes, size, (off_t)offset);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        size -= (size_t)done;
        offset += (uint64_t)done;
    }
    return true;
}

bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return transfer(fd, bytes, size, offset, false);
}

bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return transfer(fd, (char *)bytes, size, offset, true);
}

bool file_first_line(const char *path, char *line, size_t capacity)
{
    FILE *file = fopen(path, "re");
    bool found = file && fgets(line, (int)capacity, file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    if (file)
        fclose(file);
    return found;
}

int file_create_beside(const char *path, char **name)
{
    const char *slash = strrchr(path, '/');
    int folder_size = slash ? (int)(slash - path + 1) : 0;
    *name = xformat("%.*s.tutti-%x-%llx", folder_size, path, (unsigned)getpid(),
                    (unsigned long long)clock_ns(CLOCK_REALTIME));
    int fd = open(*name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat replaced;
    if (fd >= 0 && stat(path, &replaced) == 0 && S_ISREG(replaced.st_mode))
        fchmod(fd, replaced.st_mode & 0777);
    if (fd < 0) {
        int cause = errno;
        replace_string(name, NULL);
        errno = cause;
    }
    return fd;
}

bool file_is_input(const char *input, const char *path)
{
    struct stat a, b;
    return (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           S_ISREG(a.st_mode) && stat(path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool file_is_terminal(const char *path)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISCHR(status.st_mode)
                 ? open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    bool is_terminal = fd >= 0 && isatty(fd);
    if (fd >= 0)
        close(fd);
    return is_terminal;
}

const char *file_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int file_create_scratch(uint64_t expected_size)
{
    int fd = -1;
    if (expected_size > 64 * MIB)
        fd = open(file_temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return fd >= 0 ? fd : memfd_create("tutti-scratch", MFD_CLOEXEC);
}

bool file_is_on_network(int fd)
{
    static const uint32_t magics[] = {
        0x6969, /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* CephFS */
        0xaad7aaea, /* PanFS */
        0x18031977, /* WekaFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB 2 */
        0x65735546, /* FUSE, which serves the object stores */
    };
    struct statfs system;
    bool is_known = fstatfs(fd, &system) == 0;
    for (size_t i = 0; is_known && i < COUNT_OF(magics); i++)
        if ((uint32_t)system.f_type == magics[i])
            return true;
    return false;
}

void file_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
    for (long fd = first, end = MIN(sysconf(_SC_OPEN_MAX), 1 << 20); fd < end; fd++)
        close((int)fd);
}
