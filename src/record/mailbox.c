#include "record/mailbox.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "record/vulkan/manifest.h"

#define LIST_SEPARATORS " :,"

enum { LONGEST_PARENT = 56 }; /* a socket's whole path has 107 bytes */

static char *make_private_folder(void)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm", getenv("XDG_RUNTIME_DIR"),
                                   "/var/tmp"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!parents[i] || parents[i][0] != '/' || strlen(parents[i]) > LONGEST_PARENT ||
            strpbrk(parents[i], LIST_SEPARATORS))
            continue;
        char *folder = xformat("%s/tutti-XXXXXX", parents[i]);
        if (mkdtemp(folder))
            return folder;
        free(folder);
    }
    return NULL;
}

/* Root's children may change their user, so there the folder cannot keep others out. The socket's
 * name does instead: it is random, unlisted, and not the one that /proc/net/unix shows. */
static bool listen_at(const char *folder, const char *path, int *fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int on = 1;
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    *fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return *fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0 &&
           bind(*fd, (struct sockaddr *)&address, sizeof address) == 0 &&
           rename(address.sun_path, path) == 0 && chmod(path, geteuid() == 0 ? 0666 : 0600) == 0;
}

static bool bind_secretly(struct mailbox *mailbox)
{
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return false;
    mailbox->path = xformat("%s/%016" PRIx64 "%016" PRIx64, mailbox->folder, secret[0], secret[1]);
    return listen_at(mailbox->folder, mailbox->path, &mailbox->fd) &&
           chmod(mailbox->folder, geteuid() == 0 ? 0711 : 0700) == 0;
}

bool mailbox_open(struct mailbox *mailbox, struct error *error)
{
    *mailbox = (struct mailbox){.fd = -1, .folder = make_private_folder()};
    if (!mailbox->folder)
        return fail(error,
                    "cannot make a temporary folder: %s; set TMPDIR to a short, writable path",
                    strerror(errno));
    if (bind_secretly(mailbox))
        return true;
    error_set(error, "cannot listen in %s: %s", mailbox->folder, strerror(errno));
    mailbox_close(mailbox);
    return false;
}

bool mailbox_open_side(struct mailbox *mailbox, struct error *error)
{
    mailbox->side_path = xformat("%s" WIRE_SIDE_SUFFIX, mailbox->path);
    return listen_at(mailbox->folder, mailbox->side_path, &mailbox->side_fd) ||
           fail(error, "cannot listen in %s: %s", mailbox->folder, strerror(errno));
}

const char *mailbox_name_probe(struct mailbox *mailbox, const char *probe)
{
    if (!strpbrk(probe, LIST_SEPARATORS))
        return probe;
    mailbox->probe_link = xformat("%s/probe.so", mailbox->folder);
    return symlink(probe, mailbox->probe_link) == 0 ? mailbox->probe_link : probe;
}

bool mailbox_enclose(struct mailbox *mailbox, const char *suffix, struct view bytes,
                     struct error *error)
{
    mailbox->enclosure = xformat("%s%s", mailbox->path, suffix);
    int fd = open(mailbox->enclosure, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written =
        fd >= 0 && file_write_at(fd, bytes.at, bytes.size, 0) && fchmod(fd, 0444) == 0;
    if (!is_written)
        error_set(error, "cannot write in %s: %s", mailbox->folder, strerror(errno));
    if (fd >= 0)
        close(fd);
    return is_written;
}

void mailbox_remove_files(const struct mailbox *mailbox)
{
    const char *const files[] = {mailbox->path, mailbox->side_path, mailbox->probe_link,
                                 mailbox->enclosure};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i])
            unlink(files[i]);
    if (mailbox->folder) {
        vulkan_manifest_remove(mailbox->folder);
        rmdir(mailbox->folder);
    }
}

void mailbox_close(struct mailbox *mailbox)
{
    mailbox_remove_files(mailbox);
    if (mailbox->fd >= 0)
        close(mailbox->fd);
    if (mailbox->side_path && mailbox->side_fd >= 0)
        close(mailbox->side_fd);
    free(mailbox->folder);
    free(mailbox->side_path);
    free(mailbox->path);
    free(mailbox->probe_link);
    free(mailbox->enclosure);
    *mailbox = (struct mailbox){.fd = -1};
}

static bool is_segment_size(size_t size)
{
    errno = EINVAL;
    return size >= WIRE_SMALLEST_SEGMENT && size <= WIRE_LARGEST_SEGMENT;
}

static void *map_memfd(int fd, size_t *size)
{
    struct stat status;
    if (fd < 0)
        errno = EMFILE; /* the kernel drops a descriptor that there is no room for */
    /* Unsealed, it could shrink under us, and reading it would raise SIGBUS. */
    int seals = fd < 0 ? -1 : fcntl(fd, F_GET_SEALS);
    if (seals < 0 || fstat(fd, &status) != 0 || !is_segment_size((size_t)status.st_size) ||
        !(seals & F_SEAL_SHRINK))
        return MAP_FAILED;
    *size = (size_t)status.st_size;
    return mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
}

static void *map_system_v(int id, pid_t sender, size_t *size)
{
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0 || !is_segment_size(status.shm_segsz) ||
        status.shm_cpid != sender)
        return MAP_FAILED;
    *size = status.shm_segsz;
    return shmat(id, NULL, 0);
}

/* Gives the descriptor that came with the message, or -1. */
static int read_control(struct msghdr *header, struct letter *letter)
{
    int fd = -1;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS)
            memcpy(&letter->pid, CMSG_DATA(part) + offsetof(struct ucred, pid), sizeof letter->pid);
        for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
             at += sizeof fd) {
            if (fd >= 0)
                close(fd);
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
        }
    }
    return fd;
}

bool mailbox_receive(int socket, struct letter *letter)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
    } control;
    *letter = (struct letter){0};
    struct iovec data = {&letter->message, sizeof letter->message};
    struct msghdr header = {.msg_iov = &data,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t size = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return false;
    int fd = read_control(&header, letter);
    letter->message.text[sizeof letter->message.text - 1] = '\0';

    if (size != sizeof letter->message || letter->message.magic != WIRE_MAGIC) {
        letter->message = (struct wire_message){.type = WIRE_UNATTACHED, .detail = EPROTO};
    } else if (letter->message.type == WIRE_HELLO) {
        void *mapped =
            letter->message.shm_id < 0
                ? map_memfd(fd, &letter->segment_size)
                : map_system_v(letter->message.shm_id, letter->pid, &letter->segment_size);
        letter->segment = mapped == MAP_FAILED ? NULL : mapped;
        letter->failure = letter->segment ? 0 : errno;
    }
    if (fd >= 0)
        close(fd);
    return true;
}
