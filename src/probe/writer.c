#include "probe/writer.h"

#include <limits.h>
#include <sys/prctl.h>

#include "probe/event.h"
#include "probe/sampler.h"

GUEST_THREAD_LOCAL struct writer *thread_writer;
static GUEST_THREAD_LOCAL struct writer *handler_writer;

static pthread_key_t thread_exit_key;
static bool has_thread_exit_key;

static bool is_current(const struct writer *writer)
{
    return writer && writer->epoch == atomic_load(&attachment->epoch);
}

static bool write_thread_record(struct writer *writer, enum wire_type type, unsigned flags)
{
    char name[16] = "";
    syscall(SYS_prctl, PR_GET_NAME, name, 0, 0, 0);
    struct wire_thread thread = {(uint64_t)syscall(SYS_gettid), (uint64_t)pthread_self()};
    struct record record = {.type = type, .flags = flags, .name = text_of(name), BODY(thread)};
    return record_write_undeclared(writer, &record);
}

static void release_writer(struct writer **slot)
{
    struct writer *writer = *slot;
    if (is_current(writer) && !writer->busy) {
        writer->busy = (uintptr_t)__builtin_frame_address(0);
        write_thread_record(writer, WIRE_THREAD_END, 0);
        *slot = NULL;
        atomic_store(&writer->claimed, false);
    }
}

/* Only frees the rings for other threads: no event depends on this running. It waits for the
 * last rounds of destructors, since the program's own may still end ranges. */
static void on_thread_exit(void *writer)
{
    static GUEST_THREAD_LOCAL int rounds;
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(thread_exit_key, writer);
        return;
    }
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    sampler_stop_thread();
    release_writer(&handler_writer);
    release_writer(&thread_writer);
}

static struct writer *create_writer(void)
{
    uint32_t index = atomic_load(&attachment->segment->ring_count);
    do
        if (index >= WIRE_RING_LIMIT)
            return NULL;
    while (!atomic_compare_exchange_weak(&attachment->segment->ring_count, &index, index + 1));

    struct ring ring;
    struct writer *writer = ring_create(&ring, index) ? guest_alloc(sizeof *writer) : NULL;
    if (!writer)
        return NULL;
    writer->ring = ring;
    writer->capture = &attachment->segment->capture;
    writer->epoch = atomic_load(&attachment->epoch);
    writer->claimed = true;
    /* A handle names its process and ring, so a fork ignores those of its parent. */
    writer->last_handle = (uint64_t)writer->epoch << HANDLE_EPOCH_SHIFT | (uint64_t)index << 40;
    atomic_store(&attachment->writers[index], writer);
    return writer;
}

static struct writer *find_free_writer(bool drops)
{
    uint32_t count = atomic_load(&attachment->segment->ring_count);
    for (uint32_t i = 0; i < MIN(count, WIRE_RING_LIMIT); i++) {
        struct writer *writer = atomic_load(&attachment->writers[i]);
        if (!writer || writer->claimed || atomic_exchange(&writer->claimed, true))
            continue;
        if (!drops || !ring_is_crowded(&writer->ring))
            return writer;
        atomic_store(&writer->claimed, false);
    }
    return create_writer();
}

/* `before_fork` is the writer that this thread had in the parent, or in an earlier recording. */
static struct writer *claim_writer(const struct writer *before_fork, bool in_handler)
{
    bool drops = in_handler || (settings.options & WIRE_DROP_WHEN_FULL);
    struct writer *writer = find_free_writer(drops);
    if (!writer)
        return NULL;
    memset(writer->channels, 0, writer->channels_used * sizeof *writer->channels);
    writer->channels_used = before_fork ? before_fork->channels_used : 0;
    for (uint32_t i = 0; i < writer->channels_used; i++) {
        const struct channel_state *old = &before_fork->channels[i];
        writer->channels[i].inherited = old->inherited + old->depth + old->skipped;
    }

    writer->ring.policy = drops ? RING_DROPS : RING_WAITS;
    writer->ring.open_spans = 0;
    writer->seen_capture = WIRE_CAPTURE_ENDED;
    writer->busy = 0;
    ring_set_paused(&writer->ring, false);
    writer->ring.held->count = 0;
    if (!write_thread_record(writer, WIRE_THREAD_BEGIN, in_handler ? WIRE_IN_HANDLER : 0)) {
        atomic_store(&writer->claimed, false);
        return NULL;
    }
    if (has_thread_exit_key && !in_handler)
        pthread_setspecific(thread_exit_key, writer);
    return writer;
}

/* A handler that leaves by longjmp abandons the write that it interrupted. One that is still
 * running has at least the kernel's signal frame between it and that write, or its own stack. */
static bool is_in_mid_write(struct writer *writer)
{
    enum { SMALLEST_SIGNAL_FRAME = 1024 };
    if (!is_current(writer) || !writer->busy)
        return false;
    stack_t alternate;
    if ((uintptr_t)&alternate + SMALLEST_SIGNAL_FRAME < writer->busy ||
        syscall(SYS_sigaltstack, NULL, &alternate) != 0 || (alternate.ss_flags & SS_ONSTACK))
        return true;
    writer->busy = 0;
    return false;
}

static struct writer **slot_for_caller(void)
{
    return is_in_mid_write(thread_writer) ? &handler_writer : &thread_writer;
}

static NOINLINE struct writer *set_up_writer(void)
{
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    struct writer *writer = NULL;
    atomic_fetch_add(&attachment->threads_setting_up, 1);
    if (session_attach()) {
        struct writer **slot = slot_for_caller();
        if (!is_current(*slot))
            *slot = claim_writer(*slot, slot == &handler_writer);
        if (!(writer = *slot))
            session_count_loss();
    }
    atomic_fetch_sub(&attachment->threads_setting_up, 1);
    return writer;
}

struct writer *writer_enter_slowly(void)
{
    session_load_settings();
    if (!settings.options)
        return NULL;
    const struct wire_segment *segment = attachment->segment;
    if (segment && segment->capture == WIRE_CAPTURE_ENDED)
        return NULL;
    struct writer *writer = *slot_for_caller();
    if (!is_current(writer) && !(writer = set_up_writer()))
        return NULL;
    if (is_in_mid_write(writer)) {
        session_count_loss(); /* a handler within a handler, both in mid-write */
        return NULL;
    }
    writer->busy = (uintptr_t)__builtin_frame_address(0);
    atomic_signal_fence(memory_order_seq_cst);

    uint32_t capture = atomic_load(writer->capture);
    if (capture != writer->seen_capture) {
        writer->seen_capture = capture;
        bool was_paused = writer->ring.paused;
        ring_set_paused(&writer->ring, !wire_is_recording(capture));
        if (was_paused && !writer->ring.paused)
            held_resume(writer);
    }
    return writer;
}

/* A signal handler may fork in the middle of a write, which the child then goes on with. */
static void on_fork_in_child(void)
{
    KEEP_ERRNO;
    if (thread_writer)
        ring_stand_in(&thread_writer->ring);
    if (handler_writer)
        ring_stand_in(&handler_writer->ring);
}

void writer_watch_exits_and_forks(void)
{
    static bool is_watching;
    if (is_watching)
        return;
    is_watching = true;
    has_thread_exit_key = pthread_key_create(&thread_exit_key, on_thread_exit) == 0;
    pthread_atfork(NULL, NULL, on_fork_in_child);
}

/* Attaches at once, so that every program has its row even if it records nothing. */
__attribute__((constructor)) void writer_start_process(void)
{
    static _Atomic bool has_started;
    if (atomic_exchange(&has_started, true))
        return;
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    if (!session_attach())
        return;
    writer_watch_exits_and_forks();
    struct writer *writer = settings.options & WIRE_FOLLOW_THREADS ? writer_enter() : NULL;
    if (writer)
        writer_leave(writer);
    sampler_start_process();
}
