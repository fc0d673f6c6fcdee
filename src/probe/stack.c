#include "probe/stack.h"

#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "probe/os/calls.h"
#include "probe/python/stack.h"

enum { SMALLEST_STACK = 16 << 10, THREAD_BLOCK_ROOM = 8 << 10 };

/* The kernel keeps at least this much below the first stack free of other mappings. */
#define FIRST_STACK_ROOM ((uintptr_t)100 << 20)

static GUEST_THREAD_LOCAL size_t stack_size;
static GUEST_THREAD_LOCAL uintptr_t highest_guard;
static _Atomic uint32_t unloads;
static os_function *next_mprotect;

__attribute__((constructor)) static void find_mprotect(void)
{
    os_find("mprotect", &next_mprotect);
}

static bool has_unread_records(const struct wire_segment *segment)
{
    for (uint32_t i = 0; i < MIN(segment->ring_count, WIRE_RING_LIMIT); i++)
        if (segment->rings[i].consumed != segment->rings[i].published)
            return true;
    return false;
}

/* Without perf, a stack can be unwound only if the recorder has seen its libraries loaded. */
__attribute__((destructor)) static void let_mappings_be_read(void)
{
    static const struct timespec patience = {.tv_nsec = 500 * NS_PER_MS};
    struct wire_segment *segment = attachment ? attachment->segment : NULL;
    KEEP_ERRNO;
    if (!segment || !(settings.options & WIRE_MAPPINGS_UNWATCHED) ||
        segment->capture == WIRE_CAPTURE_ENDED ||
        !atomic_exchange(&attachment->has_new_stacks, false) || !has_unread_records(segment) ||
        atomic_exchange(&segment->awaits_reading, true))
        return;
    int failure = session_send(WIRE_DOORBELL, 0, "");
    BLOCK_SIGNALS;
    if (!failure || failure == EAGAIN)
        syscall(SYS_futex, &segment->awaits_reading, FUTEX_WAIT, true, &patience, NULL, 0);
}

/* Another library may now come to lie at the same addresses. */
OS_HOOK(dlclose, word library)
{
    static os_function *next;
    let_mappings_be_read();
    word result = os_next("dlclose", &next)(library, 0, 0, 0, 0, 0);
    unloads++;
    if (attachment && attachment->segment)
        attachment->segment->unloads = unloads;
    return result;
}

void stack_note_size(size_t size)
{
    stack_size = size;
}

/* A thread's stack ends at its control block, and the first at the kernel's random bytes. On any
 * other, such as a coroutine's, only the present page is sure to exist. */
static size_t readable_above(uintptr_t sp)
{
    uintptr_t in_first = getauxval(AT_RANDOM) - sp, in_own = (uintptr_t)pthread_self() - sp;
    if (sp > highest_guard && in_first < FIRST_STACK_ROOM)
        return in_first;
    if (sp > highest_guard && in_own < MAX(stack_size, SMALLEST_STACK) - THREAD_BLOCK_ROOM)
        return in_own;
    return SMALLEST_PAGE - sp % SMALLEST_PAGE;
}

/* A program may keep coroutines' stacks, with guard pages, within a frame of its own. */
OS_HOOK(mprotect, word start, word size, word access)
{
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    if (!(access & PROT_READ) && start - sp < readable_above(sp))
        highest_guard = start;
    /* An allocator comes here before the constructor, and dlsym would allocate. */
    return next_mprotect ? next_mprotect(start, size, access, 0, 0, 0)
                         : (word)syscall(SYS_mprotect, start, size, access);
}

/* Word by word: a sanitizer's memcpy would object to reading between the program's variables. */
static void copy_words(uint64_t *to, const volatile uint64_t *from, size_t size)
{
    for (size_t i = 0; i < size / sizeof *to; i++)
        to[i] = from[i];
}

static void write_copy(uint16_t channel, struct wire_stack stack)
{
    KEEP_ERRNO;
    struct writer *writer = writer_enter();
    if (!writer)
        return;
    enum record_rank rank = stack.use == WIRE_STACK_OF_ALLOCATION ? RANK_FACT : RANK_ORDINARY;
    /* A signal may find the frames half made. */
    if (stack.use != WIRE_STACK_OF_SAMPLE && (rank == RANK_FACT || !writer->ring.paused))
        python_stack_write(writer);
    size_t copied = MIN(readable_above(stack.sp), WIRE_STACK_LIMIT) / WIRE_UNIT * WIRE_UNIT;
    size_t size = sizeof(struct wire_head) + sizeof stack + copied;
    struct wire_head *head = ring_reserve(&writer->ring, size, rank);
    if (head) {
        *head = (struct wire_head){probe_ticks(), (uint16_t)(size / WIRE_UNIT), .channel = channel,
                                   .type = WIRE_STACK};
        stack.unloads = unloads;
        struct wire_stack *body = memcpy(head + 1, &stack, sizeof stack);
        copy_words((uint64_t *)(body + 1), (const uint64_t *)stack.sp, copied);
        ring_publish(&writer->ring, size);
        if (stack.use != WIRE_STACK_OF_SAMPLE && !attachment->has_new_stacks)
            attachment->has_new_stacks = true;
    }
    writer_leave(writer);
}

NOINLINE void stack_write(enum wire_stack_use use, uint16_t channel)
{
    const uint64_t *frame = __builtin_frame_address(0);
    write_copy(channel, (struct wire_stack){.pc = (uintptr_t)__builtin_return_address(0),
                                            .sp = (uintptr_t)__builtin_dwarf_cfa(),
                                            .fp = frame[0],
                                            .use = use});
}

bool stack_write_above_large_frame(enum wire_stack_use use, uint16_t channel, const uint64_t *frame)
{
#if defined(__x86_64__) /* where a frame's link is at its top */
    enum { MOST_LINKS = 4, LARGEST_FRAME = 72 << 10 };
    for (int links = 0; links < MOST_LINKS; links++) {
        uintptr_t size = frame[0] - (uintptr_t)frame;
        if (size % WIRE_UNIT || size > LARGEST_FRAME ||
            size + WIRE_UNIT > readable_above((uintptr_t)frame))
            break;
        frame = (const uint64_t *)frame[0];
        if (size > WIRE_STACK_LIMIT) {
            write_copy(channel,
                       (struct wire_stack){frame[1], (uintptr_t)(frame + 2), frame[0], .use = use});
            return true;
        }
    }
#else
    (void)use, (void)channel, (void)frame;
#endif
    return false;
}

void stack_write_sample(const ucontext_t *context, uint64_t weight)
{
    const mcontext_t *cpu = &context->uc_mcontext;
#if defined(__aarch64__)
    struct wire_stack stack = {cpu->pc, cpu->sp, cpu->regs[29], cpu->regs[30]};
#else
    struct wire_stack stack = {cpu->gregs[REG_RIP], cpu->gregs[REG_RSP], cpu->gregs[REG_RBP],
                               cpu->gregs[REG_RBX]};
#endif
    stack.weight = weight;
    stack.use = WIRE_STACK_OF_SAMPLE;
    write_copy(0, stack);
}
