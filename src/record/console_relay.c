#include "record/console_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "record/console_terminal.h"
#include "record/signals.h"

#define LARGEST_BACKLOG (16 * MIB)

enum { LAST_READS = 32, READER_PATIENCE_MS = 1000 };

/* Bytes that are taken from the front. */
struct queue {
    struct buffer bytes;
    size_t taken;
};

struct relay {
    struct relay_plan plan;
    int recorder; /* -1 once it wants no more */
    int arrivals; /* an epoll of the sources, since that lists them in the order that they spoke */
    int resizes;
    bool is_file, has_failed;
    uint32_t last_stream;
    uint64_t dropped;
    struct queue outgoing; /* to the destination */
    struct queue backlog; /* to the recorder: each message after its size */
};

static struct view queue_view(const struct queue *queue)
{
    return view_of(queue->bytes.items + queue->taken, queue->bytes.count - queue->taken);
}

static void queue_take(struct queue *queue, size_t size)
{
    queue->taken += size;
    size_t left = queue->bytes.count - queue->taken;
    if (!size || left > queue->taken)
        return;
    char *bytes = buffer_text(&queue->bytes);
    memmove(bytes, bytes + queue->taken, left);
    queue->bytes.count = left;
    queue->taken = 0;
}

static void leave_recorder(struct relay *relay)
{
    close(relay->recorder);
    relay->recorder = -1;
    vec_free(&relay->backlog.bytes);
    relay->backlog.taken = 0;
}

static void send_backlog(struct relay *relay, int flags)
{
    uint32_t size;
    for (struct view rest;
         rest = queue_view(&relay->backlog), view_copy(&rest, &size, sizeof size);) {
        if (send(relay->recorder, rest.at, size, flags | MSG_NOSIGNAL) >= 0)
            queue_take(&relay->backlog, sizeof size + size);
        else if (errno == EAGAIN)
            return;
        else if (errno != EINTR)
            leave_recorder(relay);
    }
}

static bool is_far_behind(const struct relay *relay)
{
    return queue_view(&relay->backlog).size >= LARGEST_BACKLOG;
}

static void keep(struct relay *relay, struct view output, int failure)
{
    if (relay->recorder < 0)
        return;
    if (output.size && relay->plan.drops && is_far_behind(relay)) {
        relay->dropped += output.size;
        return;
    }
    struct relay_header header = {clock_ticks(relay->plan.uses_counter), relay->dropped,
                                  relay->last_stream, failure};
    uint32_t size = (uint32_t)(sizeof header + output.size);
    buffer_add(&relay->backlog.bytes, &size, sizeof size);
    buffer_add(&relay->backlog.bytes, &header, sizeof header);
    buffer_add(&relay->backlog.bytes, output.at, output.size);
    relay->dropped = 0;
}

static void close_source(struct relay *relay, uint32_t stream)
{
    int *source = &relay->plan.sources[stream];
    if (*source >= 0) {
        epoll_ctl(relay->arrivals, EPOLL_CTL_DEL, *source, NULL);
        close(*source);
    }
    *source = -1;
}

static bool has_sources(const struct relay *relay)
{
    return relay->plan.sources[CONSOLE_STDOUT] >= 0 || relay->plan.sources[CONSOLE_STDERR] >= 0;
}

/* False if it has nothing more for now. */
static bool read_source(struct relay *relay, uint32_t stream)
{
    static char bytes[RELAY_CHUNK];
    int source = relay->plan.sources[stream];
    ssize_t size = source >= 0 ? read(source, bytes, sizeof bytes) : 0;
    if (size <= 0) {
        if (!size || (errno != EAGAIN && errno != EINTR))
            close_source(relay, stream);
        return false;
    }
    struct view output = view_of(bytes, (size_t)size);
    if (relay->plan.is_terminal && (*view_take(&output, 1).at & TIOCPKT_IOCTL))
        stand_in_pass_modes(source, relay->plan.destination);
    relay->last_stream = stream;
    if (output.size)
        keep(relay, output, 0);
    buffer_add(&relay->outgoing.bytes, output.at, output.size);
    return true;
}

static void read_arrivals(struct relay *relay)
{
    struct epoll_event events[CONSOLE_STREAM_COUNT];
    int count = epoll_wait(relay->arrivals, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++)
        read_source(relay, events[i].data.u32);
    /* A source that is found empty leaves the list, and so gives up its place in it. */
    epoll_wait(relay->arrivals, events, COUNT_OF(events), 0);
}

static void read_all_written(struct relay *relay)
{
    read_arrivals(relay);
    for (uint32_t stream = 0; stream < CONSOLE_STREAM_COUNT; stream++)
        for (int reads = 0; reads < LAST_READS && read_source(relay, stream);)
            reads++;
}

/* The program then finds its own end closed, as it would have found the destination. */
static void hang_up(struct relay *relay)
{
    read_all_written(relay);
    for (uint32_t stream = 0; stream < CONSOLE_STREAM_COUNT; stream++)
        close_source(relay, stream);
    queue_take(&relay->outgoing, queue_view(&relay->outgoing).size);
}

/* A pipe that polls as ready takes PIPE_BUF at once, and whole lines stay whole among other
 * writers' lines. */
static size_t size_to_write(const struct relay *relay, struct view rest)
{
    if (relay->is_file || rest.size <= PIPE_BUF)
        return rest.size;
    const char *end = memrchr(rest.at, '\n', PIPE_BUF);
    return end ? (size_t)(end + 1 - rest.at) : PIPE_BUF;
}

static void write_outgoing(struct relay *relay, int patience_ms)
{
    struct pollfd room = {relay->plan.destination, POLLOUT};
    for (struct view rest; (rest = queue_view(&relay->outgoing)).size;) {
        if (poll(&room, 1, patience_ms) != 1)
            return;
        ssize_t written = write(room.fd, rest.at, size_to_write(relay, rest));
        if (written >= 0) {
            queue_take(&relay->outgoing, (size_t)written);
        } else if (errno == EPIPE || errno == ECONNRESET ||
                   (relay->plan.is_terminal && errno == EIO)) {
            hang_up(relay);
        } else if (errno != EAGAIN && errno != EINTR) {
            if (!relay->has_failed)
                keep(relay, view_of("", 0), errno);
            relay->has_failed = true;
            queue_take(&relay->outgoing, rest.size);
        }
    }
}

static void finish_copy(struct relay *relay)
{
    if (relay->dropped)
        keep(relay, view_of("", 0), 0);
    send_backlog(relay, 0);
    if (relay->recorder >= 0)
        leave_recorder(relay);
}

/* The program had the signal too, but may have read the old size; so it gets another. */
static void follow_resize(struct relay *relay)
{
    struct signalfd_siginfo info;
    bool has_changed = false;
    if (read(relay->resizes, &info, sizeof info) != sizeof info || !relay->plan.is_terminal)
        return;
    for (size_t i = 0; i < CONSOLE_STREAM_COUNT; i++)
        has_changed |= stand_in_take_size(relay->plan.sources[i], relay->plan.destination);
    if (has_changed)
        kill(0, SIGWINCH);
}

static void relay_once(struct relay *relay)
{
    enum { ARRIVALS, DESTINATION, RECORDER, RESIZES };
    bool is_writing = queue_view(&relay->outgoing).size;
    bool may_read = !is_writing && (relay->plan.drops || !is_far_behind(relay));
    struct pollfd waits[] = {
        [ARRIVALS] = {may_read ? relay->arrivals : -1, POLLIN},
        [DESTINATION] = {relay->plan.destination, is_writing ? POLLOUT : 0},
        [RECORDER] = {relay->recorder,
                      queue_view(&relay->backlog).size ? POLLIN | POLLOUT : POLLIN},
        [RESIZES] = {relay->resizes, POLLIN},
    };
    if (poll(waits, COUNT_OF(waits), -1) <= 0)
        return;
    if (waits[DESTINATION].revents & (POLLERR | POLLHUP))
        hang_up(relay);
    if (waits[RESIZES].revents)
        follow_resize(relay);
    if (waits[ARRIVALS].revents)
        read_arrivals(relay);
    bool is_last = waits[RECORDER].revents & ~POLLOUT;
    if (is_last)
        read_all_written(relay);
    write_outgoing(relay, is_last ? READER_PATIENCE_MS : 0);
    if (is_last)
        finish_copy(relay);
    else
        send_backlog(relay, MSG_DONTWAIT);
}

/* It must hold open nothing else of the user's, of the program's or of the recorder's. */
static void close_the_rest(const struct relay *relay)
{
    const int *sources = relay->plan.sources;
    int highest = MAX(MAX(sources[0], sources[1]), MAX(relay->plan.destination, relay->recorder));
    for (int fd = 0; fd < highest; fd++)
        if (fd != sources[0] && fd != sources[1] && fd != relay->plan.destination &&
            fd != relay->recorder)
            close(fd);
    file_close_from(highest + 1);
}

static _Noreturn void run_relay(struct relay *relay)
{
    close_the_rest(relay);
    signals_disguise("output-relay");
    /* It stops and goes on with the program's group, but no signal to that group ends it. */
    sigset_t blocked, resize;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTSTP);
    sigdelset(&blocked, SIGTTOU);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    relay->resizes = signalfd(-1, &resize, SFD_NONBLOCK);

    struct stat status;
    relay->is_file = fstat(relay->plan.destination, &status) == 0 && S_ISREG(status.st_mode);
    relay->arrivals = epoll_create1(0);
    for (uint32_t stream = 0; stream < CONSOLE_STREAM_COUNT; stream++) {
        int source = relay->plan.sources[stream];
        if (source >= 0 && (fcntl(source, F_SETFL, O_NONBLOCK) != 0 ||
                            epoll_ctl(relay->arrivals, EPOLL_CTL_ADD, source,
                                      &(struct epoll_event){EPOLLIN, {.u32 = stream}}) != 0))
            _exit(1);
    }
    if (send(relay->recorder, "", 1, MSG_NOSIGNAL) != 1)
        _exit(1);
    while (has_sources(relay) || queue_view(&relay->outgoing).size)
        relay_once(relay);
    close(relay->plan.destination);
    finish_copy(relay);
    _exit(0);
}

/* As a grandchild, so that the recorder's only descendants are the program's. */
int relay_start(const struct relay_plan *plan)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){MIB}, sizeof(int));
    pid_t middle = fork();
    if (middle == 0) {
        if (fork() == 0)
            run_relay(&(struct relay){*plan, ends[1]});
        _exit(0);
    }
    close(ends[1]);
    if (middle > 0)
        waitpid(middle, NULL, 0);
    if (read(ends[0], &(char){0}, 1) == 1)
        return ends[0];
    close(ends[0]);
    errno = EAGAIN;
    return -1;
}
