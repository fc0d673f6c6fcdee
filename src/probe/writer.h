/* Each thread's writer. A signal handler that interrupts a write gets a second one. */
#pragma once

#include "probe/channel.h"
#include "probe/ring.h"

struct channel_state {
    uint32_t depth; /* of the spans that were written */
    uint32_t skipped; /* open spans within those, dropped or held, whose ends are not written */
    uint32_t inherited; /* open at the fork that made this process */
    uint32_t watched; /* the depth and skipped ones up to a range that opened a capture, or 0 */
    uint32_t held; /* how many of the skipped ones, the outermost, are in wire_held */
    bool declared;
};

struct writer {
    struct ring ring;
    const _Atomic uint32_t *capture;
    uint32_t seen_capture, epoch;
    volatile uintptr_t busy; /* in mid-write: about where the stack pointer was; else 0 */
    _Atomic bool claimed;
    uint32_t channels_used;
    uint64_t last_handle; /* of a started range */
    struct python_functions *python_functions; /* both NULL until they are needed */
    struct python_scratch *python_scratch;
    struct channel_state channels[WIRE_CHANNEL_LIMIT];
};

extern GUEST_THREAD_LOCAL struct writer *thread_writer;

/* The probe's constructor. A second call does nothing. */
void writer_start_process(void);
/* The part of that which a probe that was loaded late needs. */
void writer_watch_exits_and_forks(void);

struct writer *writer_enter_slowly(void);

/* Asking for the frame's address would cost the caller a frame. */
static ALWAYS_INLINE uintptr_t stack_pointer(void)
{
#ifdef __x86_64__
    uintptr_t pointer;
    __asm__("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)__builtin_frame_address(0);
#endif
}

/* The thread's writer, until writer_leave; NULL unless all is as it was at its last event. */
static ALWAYS_INLINE struct writer *writer_try_enter(void)
{
    struct writer *writer = thread_writer;

    if (UNLIKELY(!writer || writer->busy ||
                 writer->epoch != atomic_load_explicit(&attachment->epoch, memory_order_relaxed) ||
                 writer->seen_capture !=
                     atomic_load_explicit(writer->capture, memory_order_relaxed)))
        return NULL;
    writer->busy = stack_pointer();
    atomic_signal_fence(memory_order_seq_cst);
    return writer;
}

/* The same, but NULL only if nothing is being recorded. */
static inline struct writer *writer_enter(void)
{
    struct writer *writer = writer_try_enter();
    return LIKELY(writer) ? writer : writer_enter_slowly();
}

static ALWAYS_INLINE void writer_leave(struct writer *writer)
{
    atomic_signal_fence(memory_order_seq_cst);
    writer->busy = 0;
}
