#include "probe/session.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/system_calls.h"
#include "probe/gate.h"
#include "probe/segment.h"
#include "wire/ranks.h"

enum { UNSTARTED, STARTED, DONE, REFUSED };

enum { SHM_ACKNOWLEDGE_MS = 5000 };

struct settings settings;
struct attachment *attachment;

static uint32_t last_epoch;
/* Its first page stays mapped in forks. */
static struct wire_segment *last_segment;

/* For kernels, such as gVisor's, that cannot wipe on fork. */
static void forget_attachment(void)
{
    if (attachment->state != UNSTARTED)
        memset(attachment, 0, sizeof *attachment);
}

static bool create_attachment(void)
{
    attachment = guest_map(sizeof *attachment, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (attachment && syscall(SYS_madvise, attachment, sizeof *attachment, MADV_WIPEONFORK) != 0)
        pthread_atfork(NULL, NULL, forget_attachment);
    return attachment;
}

static const char *keep_variable(const char *name)
{
    const char *value = wire_lookup(environ, name);
    return value ? guest_copy_text(value, strlen(value)) : NULL;
}

static bool is_left_out(void)
{
    const char *wanted = wire_lookup(environ, WIRE_RANKS_VARIABLE);
    return wanted && settings.rank.rank >= 0 && !ranks_list_has(wanted, settings.rank.rank);
}

static void send_left_out(unsigned options)
{
    settings.options = options & WIRE_USE_COUNTER; /* for the message's ticks */
    session_send(WIRE_LEFT_OUT, 0, "");
    settings.options = 0;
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
    if (!attachment && !create_attachment())
        return;
    if (settings.numbers[WIRE_RANGE_NAME])
        gate_range_prefix = settings.numbers[WIRE_RANGE_PREFIX];
    settings.socket = at + 1;
    settings.environment = wire_environment(session, probe, options);
    settings.rank = ranks_recognise(environ);
    if (is_left_out())
        send_left_out(options);
    else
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
    char *end = mempcpy(address.sun_path, settings.socket, strlen(settings.socket));
    if (message->type == WIRE_PYTHON_MODULE &&
        end + sizeof WIRE_SIDE_SUFFIX <= (char *)(&address + 1))
        memcpy(end, WIRE_SIDE_SUFFIX, sizeof WIRE_SIDE_SUFFIX);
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

/* A System V segment would vanish with this process if the recorder had not mapped it yet. */
static void await_recorder(const struct wire_segment *segment)
{
    for (int waited = 0; !atomic_load(&segment->heartbeat) && waited < SHM_ACKNOWLEDGE_MS; waited++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
}

/* Gives 0, or an errno. */
static int create_segment(void)
{
    struct wire_message hello = {.type = WIRE_HELLO, .rank = settings.rank};
    struct new_segment made;
    int failure = segment_create(&made) ? 0 : errno;
    hello.shm_id = made.shm_id;
    if (!failure)
        failure = send_message(&hello, program_invocation_short_name, made.fd);
    if (made.fd >= 0)
        syscall(SYS_close, made.fd);
    if (made.segment && failure) {
        syscall(SYS_munmap, made.segment, made.size);
    } else if (made.segment) {
        if (made.shm_id >= 0)
            await_recorder(made.segment);
        segment_adopt(&made);
        last_segment = made.segment;
    }
    return failure;
}

bool session_attach(void)
{
    session_load_settings();
    if (!settings.options)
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

bool session_join(void)
{
    memset(settings.numbers, 0, sizeof settings.numbers);
    read_settings();
    if (settings.options && attachment->state == REFUSED)
        atomic_store(&attachment->state, UNSTARTED);
    return session_attach();
}

void session_leave(void)
{
    if (!attachment)
        return;
    settings.options = 0;
    /* Pairs with set_up_writer: a thread either is counted here, or finds the session refused. */
    for (bool is_quiet = false; !is_quiet; syscall(SYS_sched_yield)) {
        atomic_store(&attachment->state, REFUSED);
        is_quiet = !atomic_load(&attachment->threads_setting_up) && attachment->state == REFUSED;
    }
    atomic_store(&attachment->epoch, 0);
    if (attachment->segment) {
        for (uint32_t i = 0; i < MIN(attachment->segment->ring_count, WIRE_RING_LIMIT); i++)
            atomic_store(&attachment->writers[i], NULL);
        segment_retire();
    }
}
