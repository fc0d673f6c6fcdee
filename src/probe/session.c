#include "probe/session.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { UNSTARTED, STARTED, DONE, REFUSED };

enum { SHM_ACKNOWLEDGE_MS = 5000 };

struct settings settings;
struct attachment *attachment;

static uint32_t last_epoch;
static size_t page_size;
static bool maps_on_demand;
/* Its first page stays mapped in forks. */
static struct wire_segment *last_segment;

/* The segment's first unused page, from which mremap can map what follows with no descriptor. */
struct frontier {
    char *page;
    uint32_t offset;
};

/* For kernels, such as gVisor's, that cannot wipe on fork. */
static void forget_attachment(void)
{
    if (attachment->state != UNSTARTED)
        memset(attachment, 0, sizeof *attachment);
}

static const char *keep_variable(const char *name)
{
    const char *value = wire_lookup(environ, name);
    return value ? guest_copy_text(value, strlen(value)) : NULL;
}

static void read_settings(void)
{
    const char *session = keep_variable(WIRE_SESSION_VARIABLE);
    const char *probe = keep_variable(WIRE_PROBE_VARIABLE);
    if (!session || !probe)
        return;
    const char *at = session;
    for (uint64_t *number = settings.numbers; *at && *at != ':'; at++)
        if (*at != ',')
            *number = *number * 16 + (unsigned)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
        else if (++number == settings.numbers + WIRE_NUMBER_COUNT)
            return;
    unsigned options = (unsigned)settings.numbers[WIRE_OPTIONS];
    if (!*at || strlen(at) > sizeof((struct sockaddr_un){0}).sun_path)
        return;
    attachment = guest_map(sizeof *attachment, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!attachment)
        return;
    if (syscall(SYS_madvise, attachment, sizeof *attachment, MADV_WIPEONFORK) != 0)
        pthread_atfork(NULL, NULL, forget_attachment);
    page_size = getauxval(AT_PAGESZ);
    settings.socket = at + 1;
    settings.environment = wire_environment(session, probe, options);
    settings.options = options;
}

void session_load_settings(void)
{
    static _Atomic int state;
    if (LIKELY(atomic_load_explicit(&state, memory_order_acquire) == DONE))
        return;
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    int expected = UNSTARTED;
    if (atomic_compare_exchange_strong(&state, &expected, STARTED)) {
        read_settings();
        atomic_store(&state, DONE);
    }
    while (atomic_load(&state) != DONE)
        syscall(SYS_sched_yield);
}

static int send_message(struct wire_message *message, const char *text, int passed_fd)
{
    message->magic = WIRE_MAGIC;
    message->ticks = probe_ticks();
    size_t length = strlen(text), kept = MIN(length, sizeof message->text - 1);
    memcpy(message->text, text + length - kept, kept);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, settings.socket, strlen(settings.socket));
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct iovec data = {message, sizeof *message};
    struct msghdr header = {
        .msg_name = &address, .msg_namelen = sizeof address, .msg_iov = &data, .msg_iovlen = 1};
    if (passed_fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &passed_fd, sizeof passed_fd);
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }

    long fd = syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    int flags = MSG_NOSIGNAL | (message->type == WIRE_DOORBELL ? MSG_DONTWAIT : 0);
    int failure;
    do
        failure = syscall(SYS_sendmsg, fd, &header, flags) < 0 ? errno : 0;
    while (failure == EINTR);
    syscall(SYS_close, fd);
    return failure;
}

int session_send(enum wire_message_type type, int detail, const char *text)
{
    KEEP_ERRNO;
    return send_message(&(struct wire_message){.type = type, .detail = detail}, text, -1);
}

bool session_recorder_has_died(void)
{
    const struct wire_segment *segment = attachment->segment;
    if (!segment || segment->process_pid != syscall(SYS_getpid))
        return false; /* its pid is of another namespace */
    /* Unlike kill, a pidfd also tells of a death that nobody has waited for. */
    struct pollfd recorder = {(int)syscall(SYS_pidfd_open, segment->recorder_pid, 0), POLLIN, 0};
    if (recorder.fd < 0)
        return syscall(SYS_kill, segment->recorder_pid, 0) != 0 && errno == ESRCH;
    bool died = syscall(SYS_ppoll, &recorder, 1, &(struct timespec){0}, NULL, 0) == 1;
    syscall(SYS_close, recorder.fd);
    return died;
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

static struct wire_segment *map_memfd(size_t size, int *fd)
{
    /* Growing a file past this limit raises SIGXFSZ, even if it is only memory. */
    if (soft_limit(RLIMIT_FSIZE) < size)
        return NULL;
    *fd = (int)syscall(SYS_memfd_create, "tutti", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0 || syscall(SYS_ftruncate, *fd, size) != 0 ||
        syscall(SYS_fcntl, *fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return NULL;
    return guest_map(size, MAP_SHARED | MAP_NORESERVE, *fd);
}

static struct wire_segment *map_system_v(size_t size, int32_t *id)
{
    *id = (int32_t)syscall(SYS_shmget, IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return NULL;
    long address = syscall(SYS_shmat, *id, NULL, 0);
    KEEP_ERRNO;
    syscall(SYS_shmctl, *id, IPC_RMID, NULL); /* it now lasts as long as someone has it mapped */
    return address == -1 ? NULL : (void *)address;
}

/* A System V segment would vanish with this process if the recorder had not mapped it yet. */
static void await_recorder(const struct wire_segment *segment)
{
    for (int waited = 0; !atomic_load(&segment->heartbeat) && waited < SHM_ACKNOWLEDGE_MS; waited++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
}

static size_t whole_pages(size_t size)
{
    return (size + page_size - 1) & ~(page_size - 1);
}

static char *map_again(char *page, size_t size)
{
    long address = syscall(SYS_mremap, page, 0, size, MREMAP_MAYMOVE);
    return address == -1 ? NULL : (char *)address;
}

/* Keeps only the header mapped, where the system can map the rest later. Unused address space
 * would count against a limit that the program sets, and mlockall would fill it. */
static void adopt_segment(struct wire_segment *segment, size_t size, struct frontier *first)
{
    first->offset = (uint32_t)whole_pages(sizeof *segment);
    first->page = (char *)segment + first->offset;
    char *trial = map_again(first->page, page_size);
    maps_on_demand = trial;
    if (trial) {
        syscall(SYS_munmap, trial, page_size);
        syscall(SYS_munmap, first->page + page_size, size - first->offset - page_size);
    }
    attachment->frontier = first;
    attachment->segment = last_segment = segment;
    attachment->segment_size = size;
}

/* Gives 0, or an errno. */
static int create_segment(void)
{
    size_t size = WIRE_LARGEST_SEGMENT;
    for (uint64_t room = soft_limit(RLIMIT_AS) / 16; size > room && size > WIRE_SMALLEST_SEGMENT;)
        size /= 2;
    struct wire_message hello = {.type = WIRE_HELLO, .shm_id = -1};
    int fd = -1;
    struct wire_segment *segment = map_memfd(size, &fd);
    if (!segment)
        segment = map_system_v(size, &hello.shm_id);
    int failure = segment ? 0 : errno;

    if (segment) {
        syscall(SYS_madvise, (char *)segment + page_size, size - page_size, MADV_DONTFORK);
        syscall(SYS_madvise, segment, size, MADV_DONTDUMP);
        segment->capture = WIRE_CAPTURE_FIRST;

        failure = send_message(&hello, program_invocation_short_name, hello.shm_id < 0 ? fd : -1);
    }
    if (fd >= 0)
        syscall(SYS_close, fd);
    if (segment && failure) {
        syscall(SYS_munmap, segment, size);
    } else if (segment) {
        if (hello.shm_id >= 0)
            await_recorder(segment);
        static struct frontier first;
        adopt_segment(segment, size, &first);
    }
    return failure;
}

bool session_attach(void)
{
    session_load_settings();
    if (!attachment)
        return false;
    int state = UNSTARTED;
    if (atomic_compare_exchange_strong(&attachment->state, &state, STARTED)) {
        int failure = create_segment();
        bool may_pass = failure == EMFILE || failure == ENFILE || failure == ETOOMANYREFS;
        if (!failure)
            atomic_store(&attachment->epoch, ++last_epoch);
        else if (may_pass || session_send(WIRE_UNATTACHED, failure, program_invocation_short_name))
            session_count_loss();
        state = !failure ? DONE : may_pass ? UNSTARTED : REFUSED;
        atomic_store(&attachment->state, state);
        if (state == REFUSED)
            settings.options = 0;
    }
    for (; state == STARTED; state = atomic_load(&attachment->state))
        syscall(SYS_sched_yield);
    return state == DONE;
}

void session_count_loss(void)
{
    if (last_segment)
        last_segment->lost++;
}

struct reservation session_reserve(size_t size, bool optional)
{
    size_t limit = attachment->segment_size - (optional ? attachment->segment_size / 4 : 0);
    const struct frontier *now = atomic_load(&attachment->frontier);
    struct frontier *next = NULL;
    size = whole_pages(size);
    while (now && now->offset + size < limit) {
        char *bytes = maps_on_demand ? map_again(now->page, size + page_size) : now->page;
        next = next || !bytes ? next : guest_alloc(sizeof *next);
        if (bytes && next) {
            uint32_t offset = now->offset;
            *next = (struct frontier){bytes + size, offset + (uint32_t)size};
            if (atomic_compare_exchange_strong(&attachment->frontier, &now, next))
                return (struct reservation){bytes, offset};
        }
        if (bytes && maps_on_demand)
            syscall(SYS_munmap, bytes, size + page_size);
        if (!bytes || !next)
            break;
    }
    return (struct reservation){0};
}
