#include "probe/writer.h"

#include <sys/prctl.h>

#include "probe/event.h"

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
    struct wire_value tid = {.value = (uint64_t)syscall(SYS_gettid)};
    struct record record = {.type = type, .flags = flags, .name = text_of(name), BODY(tid)};
    return record_write_undeclared(writer, &record, true);
}

static void release_writer(struct writer **slot)
{
    struct writer *writer = *slot;
    if (is_current(writer) && !writer->busy) {
        writer->busy = true;
        write_thread_record(writer, WIRE_THREAD_END, 0);
        *slot = NULL;
        atomic_store(&writer->claimed, false);
    }
}

/* Only frees the rings for other threads: no event depends on this running. */
static void on_thread_exit(void *unused)
{
    (void)unused;
    KEEP_ERRNO;
    BLOCK_SIGNALS;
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

static struct writer *find_free_writer(void)
{
    uint32_t count = atomic_load(&attachment->segment->ring_count);
    for (uint32_t i = 0; i < MIN(count, WIRE_RING_LIMIT); i++) {
        struct writer *writer = atomic_load(&attachment->writers[i]);
        if (writer && !writer->claimed && !atomic_exchange(&writer->claimed, true))
            return writer;
    }
    return create_writer();
}

/* `before_fork` is the writer that this thread had in the parent process, if any. */
static struct writer *claim_writer(const struct writer *before_fork, bool in_handler)
{
    struct writer *writer = find_free_writer();
    if (!writer)
        return NULL;
    memset(writer->channels, 0, writer->channels_used * sizeof *writer->channels);
    writer->channels_used = before_fork ? before_fork->channels_used : 0;
    for (uint32_t i = 0; i < writer->channels_used; i++) {
        const struct channel_state *old = &before_fork->channels[i];
        writer->channels[i].inherited = old->inherited + old->depth + old->skipped;
    }
    bool drops = in_handler || (settings.options & WIRE_DROP_WHEN_FULL);
    writer->ring.policy = drops ? RING_DROPS : RING_WAITS;
    writer->ring.open_spans = 0;
    writer->seen_capture = WIRE_CAPTURE_ENDED;
    writer->busy = false;
    ring_set_paused(&writer->ring, false);
    ring_held(&writer->ring)->count = 0;
    if (!write_thread_record(writer, WIRE_THREAD_BEGIN, in_handler ? WIRE_IN_HANDLER : 0)) {
        atomic_store(&writer->claimed, false);
        return NULL;
    }
    if (has_thread_exit_key && !in_handler)
        pthread_setspecific(thread_exit_key, writer);
    return writer;
}

static struct writer **slot_for_caller(void)
{
    return is_current(thread_writer) && thread_writer->busy ? &handler_writer : &thread_writer;
}

static NOINLINE struct writer *set_up_writer(void)
{
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    if (!session_attach())
        return NULL;
    struct writer **slot = slot_for_caller();
    if (!is_current(*slot))
        *slot = claim_writer(*slot, slot == &handler_writer);
    if (!*slot)
        attachment->segment->lost++;
    return *slot;
}

struct writer *writer_enter_slowly(void)
{
    session_load_settings();
    if (!settings.options)
        return NULL;
    if (atomic_load(&attachment->epoch) && attachment->segment->capture == WIRE_CAPTURE_ENDED)
        return NULL;
    struct writer *writer = *slot_for_caller();
    if (!is_current(writer) && !(writer = set_up_writer()))
        return NULL;
    if (writer->busy) {
        attachment->segment->lost++; /* a handler within a handler, both in mid-write */
        return NULL;
    }
    writer->busy = true;
    atomic_signal_fence(memory_order_seq_cst);

    uint32_t capture = atomic_load(writer->capture);
    if (capture != writer->seen_capture) {
        writer->seen_capture = capture;
        ring_set_paused(&writer->ring, !wire_is_recording(capture));
        if (wire_is_recording(capture))
            event_begin_held(writer);
    }
    return writer;
}

/* Attaches at once, so that every program has its row even if it records nothing. */
__attribute__((constructor)) static void start_probe(void)
{
    KEEP_ERRNO;
    BLOCK_SIGNALS;
    if (session_attach())
        has_thread_exit_key = pthread_key_create(&thread_exit_key, on_thread_exit) == 0;
}
