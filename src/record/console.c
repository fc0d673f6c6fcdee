#include "record/console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/console.h"
#include "record/console_lines.h"
#include "record/console_relay.h"
#include "record/console_terminal.h"

#define CONSOLE_DIAGNOSTIC(severity, name, ...) DIAGNOSTIC(severity, "console", name, __VA_ARGS__)

enum { BYTES_PER_PASS = 1 << 20, PATIENCE_MS = 5000 };

struct stream {
    struct line_splitter splitter;
    int program_end; /* -1 if it is not captured, and once the program has it */
    int relay; /* a socket, or -1; one relay may serve both streams */
    int failure; /* why it is not captured, until that is noted */
    uint32_t track;
};

struct console {
    struct stream streams[CONSOLE_STREAM_COUNT];
    bool is_merged, is_setup_noted;
    int64_t end;
    struct {
        struct relay_header header;
        char bytes[RELAY_CHUNK];
    } message;
};

/* A stream that we were started without is one that closes on exec. */
static bool is_open_for_program(int fd)
{
    return fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool have_one_destination(void)
{
    struct stat out, err;
    return is_open_for_program(STDOUT_FILENO) && is_open_for_program(STDERR_FILENO) &&
           fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino &&
           (!S_ISCHR(out.st_mode) || isatty(STDOUT_FILENO)); /* /dev/null has no order to keep */
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* For `count` streams from `first`, which all go where the first does. */
static void start_relay(struct console *console, struct relay_plan plan, size_t first, size_t count)
{
    plan.destination = STDOUT_FILENO + (int)first;
    plan.is_terminal = isatty(plan.destination);
    if (!is_open_for_program(plan.destination))
        return;
    bool has_all = true;
    for (size_t i = first; has_all && i < first + count; i++) {
        int ends[2] = {-1, -1};
        has_all =
            plan.is_terminal ? stand_in_open(plan.destination, ends) : pipe2(ends, O_CLOEXEC) == 0;
        plan.sources[i] = ends[0];
        console->streams[i].program_end = ends[1];
    }
    bool started = has_all && (console->streams[first].relay = relay_start(&plan)) >= 0;
    console->streams[first].failure = started ? 0 : errno;
    for (size_t i = first; i < first + count; i++) {
        close_if_open(&plan.sources[i]);
        if (!started)
            close_if_open(&console->streams[i].program_end);
    }
}

struct console *console_open(const struct record_options *options, const struct timebase *timebase)
{
    if (!options->captures_output)
        return NULL;
    struct console *console = NEW(struct console);
    console->end = INT64_MAX;
    for (size_t i = 0; i < CONSOLE_STREAM_COUNT; i++)
        console->streams[i].program_end = console->streams[i].relay = -1;
    struct relay_plan plan = {
        .sources = {-1, -1},
        .uses_counter = timebase->uses_counter,
        .drops = options->drop_when_full,
    };
    if (have_one_destination()) {
        /* Only a single pipe keeps their order to the byte, which a file or a parser may need. */
        console->is_merged = !isatty(STDOUT_FILENO);
        start_relay(console, plan, CONSOLE_STDOUT, console->is_merged ? 1 : 2);
    } else {
        start_relay(console, plan, CONSOLE_STDOUT, 1);
        start_relay(console, plan, CONSOLE_STDERR, 1);
    }
    return console;
}

void console_redirect(const struct console *console)
{
    for (int i = 0; console && i < CONSOLE_STREAM_COUNT; i++) {
        int fd = console->streams[console->is_merged ? CONSOLE_STDOUT : i].program_end;
        if (fd >= 0)
            dup2(fd, STDOUT_FILENO + i);
    }
}

void console_hand_over(struct console *console)
{
    for (size_t i = 0; console && i < CONSOLE_STREAM_COUNT; i++)
        close_if_open(&console->streams[i].program_end);
}

static void store_line(struct console *console, struct model *model, enum console_stream index)
{
    struct stream *stream = &console->streams[index];
    const char *source = console_stream_name(index);
    if (!stream->track)
        stream->track = model_add_named_track(model, 0, CONSOLE_ROW, source, 0);
    struct label label = {buffer_text(&stream->splitter.text), source, "", 0};
    model_instant(model, &(struct event){.track = stream->track,
                                         .label = model_passing_label(model, label),
                                         .kind = KIND_OTHER,
                                         .ts = stream->splitter.ts});
    if (stream->splitter.is_cut)
        model_diagnose(model, CONSOLE_DIAGNOSTIC(NOTE, "long_lines_split", .count = 1),
                       "lines of output longer than %d KiB are kept as several",
                       LONGEST_LINE / 1024);
}

static void take_message(struct console *console, struct model *model, struct timebase *timebase,
                         size_t size)
{
    const struct relay_header *header = &console->message.header;
    if (size < sizeof *header || header->stream >= CONSOLE_STREAM_COUNT)
        return;
    int64_t ts = MIN(timebase_convert(timebase, header->ticks), console->end);
    if (header->dropped)
        model_diagnose(model,
                       CONSOLE_DIAGNOSTIC(LOSS, "output_dropped", .count = (int64_t)header->dropped,
                                          .bearing = BEARS_ON_JUST_BEFORE, .timed = true, .ts = ts),
                       "bytes of output were passed on but not kept, since they came too fast; "
                       "--on-full wait keeps all");
    if (header->failure)
        model_diagnose(
            model,
            CONSOLE_DIAGNOSTIC(WARNING, "output_unwritten", .count = 1, .timed = true, .ts = ts),
            "the program's %s could not be written, which it was not told: %s",
            console_stream_name(header->stream), strerror(header->failure));
    struct view bytes = view_of(console->message.bytes, size - sizeof *header);
    while (line_splitter_next(&console->streams[header->stream].splitter, &bytes, ts))
        store_line(console, model, header->stream);
}

static void note_setup(struct console *console, struct model *model)
{
    console->is_setup_noted = true;
    for (unsigned i = 0; i < CONSOLE_STREAM_COUNT; i++)
        if (console->streams[i].failure)
            model_diagnose(model, CONSOLE_DIAGNOSTIC(LOSS, "output_uncaptured", .count = 1),
                           "the program's %s is not kept: %s", console_stream_name(i),
                           strerror(console->streams[i].failure));
    if (console->is_merged)
        model_diagnose(model, CONSOLE_DIAGNOSTIC(NOTE, "streams_merged", .count = 1),
                       "stdout and stderr go to one file, so both are kept as stdout");
}

/* 0 if nothing has come. It closes the socket at its end. */
static size_t receive(struct console *console, struct model *model, struct timebase *timebase,
                      int *relay)
{
    if (*relay < 0)
        return 0;
    ssize_t size = recv(*relay, &console->message, sizeof console->message, MSG_DONTWAIT);
    if (size > 0)
        take_message(console, model, timebase, (size_t)size);
    else if (!size || (errno != EAGAIN && errno != EINTR))
        close_if_open(relay);
    return (size_t)MAX(size, 0);
}

uint64_t console_drain(struct console *console, struct model *model, struct timebase *timebase)
{
    uint64_t all = 0;
    if (console && !console->is_setup_noted)
        note_setup(console, model);
    for (size_t i = 0; console && i < CONSOLE_STREAM_COUNT; i++)
        for (size_t size, taken = 0;
             taken < BYTES_PER_PASS &&
             (size = receive(console, model, timebase, &console->streams[i].relay));
             taken += size)
            all += size;
    return all;
}

static void await_relay(struct console *console, struct model *model, struct timebase *timebase,
                        int *relay)
{
    while (*relay >= 0) {
        if (receive(console, model, timebase, relay) || *relay < 0 ||
            poll(&(struct pollfd){*relay, POLLIN}, 1, PATIENCE_MS) != 0)
            continue;
        model_diagnose(model, CONSOLE_DIAGNOSTIC(LOSS, "output_unfinished", .count = 1),
                       "the last of the output may be missing, since its relay did not answer");
        close_if_open(relay);
    }
}

void console_finish(struct console *console, struct model *model, struct timebase *timebase,
                    int64_t end)
{
    if (!console)
        return;
    console->end = end;
    console_drain(console, model, timebase);
    for (size_t i = 0; i < CONSOLE_STREAM_COUNT; i++)
        if (console->streams[i].relay >= 0)
            shutdown(console->streams[i].relay, SHUT_WR);
    for (size_t i = 0; i < CONSOLE_STREAM_COUNT; i++)
        await_relay(console, model, timebase, &console->streams[i].relay);
    for (unsigned i = 0; i < CONSOLE_STREAM_COUNT; i++)
        if (line_splitter_last(&console->streams[i].splitter))
            store_line(console, model, i);
}

void console_free(struct console *console)
{
    console_hand_over(console);
    for (size_t i = 0; console && i < CONSOLE_STREAM_COUNT; i++) {
        close_if_open(&console->streams[i].relay);
        vec_free(&console->streams[i].splitter.text);
    }
    free(console);
}
