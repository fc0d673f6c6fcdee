#include "record/cpu/perf.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "record/cpu/event_counts.h"
#include "record/cpu/perf_records.h"

#define LARGEST_RING (16 * MIB)
#define ALL_RINGS (128 * MIB)
#define SMALLEST_RING (64 * KIB)
#define TIME_HELD (48 * NS_PER_MS)

enum { LARGEST_STACK = 65528, READS_LOST = 1 << 4 /* PERF_FORMAT_LOST, since Linux 6.0 */ };

struct perf {
    struct perf_event_attr event;
    pid_t running; /* the process that was running already, or 0 */
    VEC(pid_t) threads; /* -1 for all of the machine's */
    VEC(int) fds;
    VEC(int) samplers; /* those that take samples, where others tell of all else */
    struct perf_queue queue;
    struct event_counts counts;
    int64_t clock_offset; /* from perf's time to the report's */
    int64_t collected_at;
    int64_t lost;
};

static struct perf_event_attr describe(const struct sampling_options *options,
                                       struct perf_access access, bool awaits_exec)
{
    bool by_cycles = options->cycles && access.counts_cycles;
    struct perf_event_attr event = {
        .type = by_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = by_cycles ? (int)PERF_COUNT_HW_CPU_CYCLES : (int)PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)(by_cycles ? options->cycles : options->period),
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
        .read_format = READS_LOST,
        .disabled = true,
        .inherit = options->scope == SAMPLE_TREE,
        .exclude_kernel = !access.sees_kernel,
        .exclude_hv = true,
        .exclude_idle = true,
        .mmap = true,
        .comm = true,
        .enable_on_exec = awaits_exec,
        .task = true,
        .watermark = true,
        .sample_id_all = true,
        .exclude_callchain_kernel = true,
        .mmap2 = true,
        .comm_exec = true,
        .use_clockid = true,
        .context_switch = true,
        .build_id = true,
        .clockid = CLOCK_MONOTONIC_RAW,
    };
    if (options->unwinding == UNWIND_BY_FRAME_POINTERS) {
        event.sample_type |= PERF_SAMPLE_CALLCHAIN;
    } else {
        event.sample_type |= PERF_SAMPLE_REGS_USER;
        event.sample_type |= options->unwinding == UNWIND_BY_TABLES ? PERF_SAMPLE_STACK_USER : 0;
        event.sample_regs_user = PERF_REGISTERS;
    }
    return event;
}

/* Does without what an older kernel does not know. */
static int open_event(struct perf_event_attr *event, pid_t pid, int cpu)
{
    int fd;
    while ((fd = perf_event_open(event, pid, cpu)) < 0 && errno == EINVAL && event->build_id) {
        event->build_id = event->read_format != 0;
        event->read_format = 0;
    }
    return fd;
}

static void close_events(struct perf *perf)
{
    perf_queue_free(&perf->queue);
    vec_each (fd, &perf->fds)
        close(*fd);
    perf->fds.count = perf->samplers.count = 0;
}

static int add_event(struct perf *perf, struct perf_event_attr *event, pid_t thread, int cpu,
                     int *first)
{
    int fd = open_event(event, thread, cpu);
    if (fd < 0)
        return errno == ESRCH || errno == ENODEV ? 0 : errno; /* a thread or a CPU has gone */
    *vec_push(&perf->fds) = fd;
    if (!event->task)
        *vec_push(&perf->samplers) = fd;
    if (*first >= 0)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *first) == 0 ? 0 : errno;
    if (perf_queue_map(&perf->queue, *first = fd))
        return 0;
    return errno == EPERM || errno == ENOMEM ? ENOBUFS : errno;
}

/* Samples have an event of their own, which is off between captures while mappings still come. */
static int add_pair(struct perf *perf, pid_t thread, int cpu, int *first)
{
    struct perf_event_attr news = perf->event;
    news.type = PERF_TYPE_SOFTWARE;
    news.config = PERF_COUNT_SW_DUMMY;
    int failure = add_event(perf, &news, thread, cpu, first);
    perf->event.read_format = news.read_format;
    perf->event.build_id = news.build_id;
    struct perf_event_attr samples = perf->event;
    samples.mmap = samples.mmap2 = samples.comm = samples.comm_exec = samples.task = false;
    samples.context_switch = samples.build_id = false;
    return failure ? failure : add_event(perf, &samples, thread, cpu, first);
}

/* An event that is inherited must name a CPU. Those of one CPU share a ring. Gives an errno, or
 * ENOBUFS if the rings are too large. */
static int open_events(struct perf *perf, size_t ring_size)
{
    struct perf_event_attr *event = &perf->event;
    bool copies_stacks = event->sample_type & PERF_SAMPLE_STACK_USER;
    event->sample_stack_user = copies_stacks ? (uint32_t)MIN(ring_size / 4, LARGEST_STACK) : 0;
    event->wakeup_watermark = (uint32_t)(ring_size / 4);
    perf->queue.ring_size = ring_size;
    perf->queue.stack_size = event->sample_stack_user;
    perf->queue.register_count = (size_t)__builtin_popcountll(PERF_REGISTERS);
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int first = -1;
        vec_each (thread, &perf->threads) {
            int failure = perf->running ? add_event(perf, event, *thread, cpu, &first)
                                        : add_pair(perf, *thread, cpu, &first);
            if (failure)
                return failure;
        }
    }
    return perf->fds.count ? 0 : ESRCH;
}

static size_t wanted_ring_size(const struct sampling_options *options)
{
    size_t sample_size = options->unwinding == UNWIND_BY_TABLES ? LARGEST_STACK : KIB;
    size_t wanted = sample_size * (size_t)(TIME_HELD / options->period), size = MIB;
    size_t most = MIN(LARGEST_RING, ALL_RINGS / (size_t)sysconf(_SC_NPROCESSORS_CONF));
    while (size < wanted && 2 * size <= most)
        size *= 2;
    return size;
}

static void list_threads(struct perf *perf)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/task", perf->running);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            *vec_push(&perf->threads) = (pid_t)strtol(entry->d_name, NULL, 10);
    if (folder)
        closedir(folder);
}

struct perf *perf_open(const struct sampling_options *options, struct perf_access access, pid_t pid,
                       bool is_running, struct error *error)
{
    bool is_system_wide = options->scope == SAMPLE_SYSTEM;
    struct perf *perf = NEW(struct perf);
    perf->event = describe(options, access, !is_running && !is_system_wide);
    perf->running = is_running ? pid : 0;
    if (is_running && !is_system_wide)
        list_threads(perf);
    else
        *vec_push(&perf->threads) = is_system_wide ? -1 : pid;

    int failure = ENOBUFS;
    for (size_t size = wanted_ring_size(options); failure == ENOBUFS && size >= SMALLEST_RING;
         size /= 2) {
        close_events(perf);
        failure = open_events(perf, size);
    }
    if (failure) {
        if (failure == ENOBUFS)
            error_set(
                error,
                "perf's buffers cannot be locked; raise ulimit -l, or kernel.perf_event_mlock_kb");
        else if (is_running && (failure == EACCES || failure == EPERM))
            error_set(error,
                      "it is another user's, or forbids being watched; that needs CAP_PERFMON");
        else
            perf_access_explain(failure, is_system_wide, error);
        perf_close(perf);
        return NULL;
    }
    perf_queue_start(&perf->queue, perf->fds.items, perf->fds.count);
    for (int cpu = 0; is_system_wide && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
        event_counts_watch(&perf->counts, &perf->event, -1, cpu);
    vec_each (thread, &perf->threads)
        if (!is_system_wide)
            event_counts_watch(&perf->counts, &perf->event, *thread, -1);
    vec_each (fd, &perf->fds)
        if (!perf->event.enable_on_exec)
            ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
    return perf;
}

/* A time namespace moves our clock, but not perf's. */
static int64_t namespace_offset(void)
{
    char line[128], *at = line + strlen("monotonic");
    if (!file_first_line("/proc/self/timens_offsets", line, sizeof line) ||
        strncmp(line, "monotonic", strlen("monotonic")) != 0)
        return 0;
    int64_t seconds = strtoll(at, &at, 10);
    return seconds * NS_PER_S + strtoll(at, NULL, 10);
}

void perf_begin(struct recording *recording)
{
    struct perf *perf = recording->perf;
    struct model *model = recording->model;
    const struct perf_event_attr *event = &perf->event;
    perf->clock_offset = namespace_offset() - recording->timebase.origin_raw_ns;
    model_set_meta(model, "sampler", event->exclude_kernel ? "perf, user mode only" : "perf");
    model_set_meta(model, "sample_period", "%" PRIu64 " %s", (uint64_t)event->sample_period,
                   perf_samples_cycles(perf) ? "cycles" : "ns");
    if (event->sample_stack_user && event->sample_stack_user < LARGEST_STACK)
        model_diagnose(model, DIAGNOSTIC(NOTE, "cpu", "small_buffers", .count = 1),
                       "little memory may be locked, so stacks are cut at %s; raise ulimit -l",
                       format_bytes(event->sample_stack_user).text);
    if (!perf->running)
        return;
    int64_t now = timebase_now(&recording->timebase);
    struct image *image = perf_discover(recording, perf->running, now);
    image_track(image);
    vec_each (thread, &perf->threads)
        if (*thread > 0)
            perf_adopt_thread(image, *thread, now);
}

static void count_lost(struct recording *recording, int64_t count, int64_t ts)
{
    recording->perf->lost += count;
    model_diagnose(recording->model,
                   DIAGNOSTIC(LOSS, "cpu", "samples_lost", .count = count,
                              .bearing = BEARS_ON_JUST_BEFORE, .timed = true, .ts = ts),
                   "samples or switches were lost because the kernel's buffer was full; lower "
                   "--sample-frequency, or raise ulimit -l");
}

static void collect(struct recording *recording)
{
    recording->perf->collected_at = timebase_now(&recording->timebase);
    perf_queue_collect(&recording->perf->queue);
}

bool perf_foresee_mappings(struct image *image, int64_t until)
{
    struct recording *recording = image->recording;
    struct perf *perf = recording->perf;
    bool has_news = false;
    if (until >= perf->collected_at)
        collect(recording);
    for (size_t i = perf->queue.taken; i < perf->queue.sorted.count; i++) {
        struct perf_record *record = perf->queue.sorted.items[i];
        int64_t ts = (int64_t)record->origin.time + perf->clock_offset;
        if (ts > until)
            break;
        if (record->header.type == PERF_RECORD_MMAP2 && record->origin.pid == image->pid &&
            !record->was_foreseen) {
            perf_record_apply(recording, record, ts, 0);
            has_news = record->was_foreseen = true;
        }
    }
    return has_news;
}

int64_t perf_foresee_exit(struct image *image, int64_t now)
{
    struct perf *perf = image->recording->perf;
    if (image->has_ended)
        return image->ended_at;
    collect(image->recording);
    int64_t last_exit = now;
    for (size_t i = perf->queue.taken; i < perf->queue.sorted.count; i++) {
        const struct perf_record *record = perf->queue.sorted.items[i];
        if (record->header.type == PERF_RECORD_LOST)
            return now;
        if (record->header.type == PERF_RECORD_EXIT && record->origin.pid == image->pid)
            last_exit = (int64_t)record->origin.time + perf->clock_offset;
    }
    return MIN(last_exit, now);
}

void perf_advance(struct recording *recording, int64_t horizon)
{
    struct perf *perf = recording->perf;
    collect(recording);
    uint64_t latest = (uint64_t)(horizon - perf->clock_offset);
    for (struct perf_record *record; (record = perf_queue_next(&perf->queue, latest));
         free(record)) {
        int64_t ts = MAX((int64_t)record->origin.time + perf->clock_offset, 0);
        if (record->header.type == PERF_RECORD_LOST)
            count_lost(recording, (int64_t)record->body[1], ts);
        else
            perf_record_apply(recording, record, ts, (int64_t)perf->event.sample_period);
    }
    recording->cpus.reached = MAX(recording->cpus.reached, horizon);
    event_counts_read(&perf->counts, recording, timebase_now(&recording->timebase), false);
}

void perf_finish(struct recording *recording, int64_t end)
{
    struct perf *perf = recording->perf;
    perf_advance(recording, end);
    event_counts_read(&perf->counts, recording, end, true);
    /* The kernel tells of a loss with its next record, and there may be none. */
    int64_t lost = 0, reading[2];
    vec_each (fd, &perf->fds)
        if (perf->event.read_format && read(*fd, reading, sizeof reading) == sizeof reading)
            lost += reading[1];
    if (lost > perf->lost)
        count_lost(recording, lost - perf->lost, end);
}

void perf_close(struct perf *perf)
{
    if (!perf)
        return;
    close_events(perf);
    event_counts_free(&perf->counts);
    vec_free(&perf->fds);
    vec_free(&perf->samplers);
    vec_free(&perf->threads);
    free(perf);
}

void perf_set_sampling(struct perf *perf, bool is_on)
{
    vec_each (fd, &perf->samplers)
        ioctl(*fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool perf_samples_cycles(const struct perf *perf)
{
    return perf->event.type == PERF_TYPE_HARDWARE;
}
