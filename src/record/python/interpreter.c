/* The GIL says who can have run: its holder, and after one switch the holder before. After more,
 * or without a GIL, any thread may have. Those that have been still for a while then get only a
 * peek at their innermost frames, in turns if they are many, and now and then one is read whole. */
#include "record/python/interpreter.h"

#include "base/clock.h"
#include "record/python/stack_reader.h"
#include "record/python/thread_ids.h"

#define STAYS_WARM (20 * NS_PER_MS)
#define LIST_GOES_STALE NS_PER_S

enum { MOST_THREADS = 1 << 16, ATTEMPTS = 16, PEEKS_PER_ROUND = 12 };

struct python_thread {
    uint64_t state; /* the address of its PyThreadState */
    struct thread_id id;
    int64_t told_tid; /* under which the recorder has its stack; 0 if it has none */
    struct read_stack stack;
    struct footprint footprint;
    int64_t changed_at;
    bool is_due, needs_peek, is_in_doubt;
};

struct gil {
    uint64_t holder, is_locked, switches;
};

_Static_assert(offsetof(struct gil, switches) == PYTHON_GIL_SWITCHES, "as in CPython");

struct interpreter {
    struct python_home home;
    uint32_t discovery;
    struct stack_reader reader;
    struct read_stack fresh;
    struct footprint footprint, list_footprint;
    uint64_t address, first_thread;
    struct gil gil;
    struct map threads; /* by state */
    VEC(struct peek *) peeks; /* of this round */
    int64_t last_tick, listed_at;
    bool list_is_in_doubt;
    uint64_t rounds;
};

struct interpreter *interpreter_create(const struct python_home *home, uint32_t discovery,
                                       size_t depth)
{
    struct interpreter *interpreter = NEW(struct interpreter);
    *interpreter = (struct interpreter){*home, discovery};
    interpreter->reader = (struct stack_reader){{&interpreter->home.layout, remote_read}, depth};
    return interpreter;
}

static void free_thread(void *value)
{
    struct python_thread *thread = value;
    vec_free(&thread->stack.packed);
    vec_free(&thread->footprint);
    free(thread);
}

void interpreter_free(struct interpreter *interpreter)
{
    if (!interpreter)
        return;
    map_free(&interpreter->threads, free_thread);
    stack_reader_free(&interpreter->reader);
    vec_free(&interpreter->fresh.packed);
    vec_free(&interpreter->footprint);
    vec_free(&interpreter->list_footprint);
    vec_free(&interpreter->peeks);
    free(interpreter);
}

static void tell(struct interpreter *interpreter, struct sampling_round *round, enum news_type type,
                 int64_t tid, struct view packed)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC_RAW) - round->origin;
    struct news news = {interpreter->discovery, type, now, {tid}, packed.size};
    buffer_add(&round->news, &news, sizeof news);
    buffer_add(&round->news, packed.at, packed.size);
}

static void tell_of_leaving(struct interpreter *interpreter, struct sampling_round *round,
                            struct python_thread *thread)
{
    if (thread->told_tid)
        tell(interpreter, round, NEWS_STACK, thread->told_tid, view_of(NULL, 0));
    thread->told_tid = 0;
}

static bool is_own_thread(const struct interpreter *interpreter, uint64_t state)
{
    uint64_t owner;
    return python_read_word(&interpreter->reader.memory, state + PYTHON_THREAD_INTERPRETER,
                            &owner) &&
           owner == interpreter->address;
}

/* A list that changed under us is read again at the next tick, and no thread is forgotten. */
static void list_threads(struct interpreter *interpreter, struct sampling_round *round)
{
    struct map listed = {0};
    uint64_t state = interpreter->first_thread;
    remote_begin(&round->remote, interpreter->home.pid, &interpreter->list_footprint);
    while (state && listed.count < MOST_THREADS && !map_get(&listed, state) &&
           is_own_thread(interpreter, state)) {
        struct python_thread *thread = map_remove(&interpreter->threads, state);
        if (!thread)
            thread = xmemdup(&(struct python_thread){state, .is_due = true}, sizeof *thread);
        map_put(&listed, state, thread);
        python_read_word(&interpreter->reader.memory, state + PYTHON_THREAD_NEXT, &state);
    }
    remote_keep_footprint(&round->remote);
    map_each (slot, &interpreter->threads) {
        if (state) {
            map_put(&listed, slot->key, slot->value);
        } else {
            tell_of_leaving(interpreter, round, slot->value);
            free_thread(slot->value);
        }
    }
    map_free(&interpreter->threads, NULL);
    interpreter->threads = listed;
    interpreter->list_is_in_doubt = state;
    interpreter->listed_at = state ? -LIST_GOES_STALE : round->tick;
}

static bool read_stack(struct interpreter *interpreter, struct sampling_round *round,
                       struct python_thread *thread)
{
    struct read_stack *fresh = &interpreter->fresh;
    pid_t pid = interpreter->home.pid;
    remote_begin(&round->remote, pid, &thread->footprint);
    if (!is_own_thread(interpreter, thread->state)) {
        *fresh = (struct read_stack){{fresh->packed.items, 0, fresh->packed.capacity}};
        return true;
    }
    return stack_reader_read(&interpreter->reader, thread->state, fresh) &&
           (!fresh->packed.count ||
            thread_id_read(&thread->id, &interpreter->reader.memory, pid, thread->state));
}

static bool is_same(const struct read_stack *a, const struct read_stack *b)
{
    return a->packed.count == b->packed.count && a->is_cut == b->is_cut &&
           (!a->packed.count || memcmp(a->packed.items, b->packed.items, a->packed.count) == 0);
}

static void sample_thread(struct interpreter *interpreter, struct sampling_round *round,
                          struct python_thread *thread)
{
    thread->needs_peek = thread->is_in_doubt = false;
    for (int attempt = 0; attempt < ATTEMPTS && thread->is_due; attempt++)
        thread->is_due = !read_stack(interpreter, round, thread);
    if (thread->is_due) {
        tell(interpreter, round, NEWS_NO_STACK, thread->told_tid, view_of(NULL, 0));
        interpreter->list_is_in_doubt = true;
        interpreter->listed_at = -LIST_GOES_STALE;
        return;
    }
    remote_keep_footprint(&round->remote);
    struct read_stack old = thread->stack;
    const struct read_stack *stack = &thread->stack;
    thread->stack = interpreter->fresh;
    interpreter->fresh = old;
    int64_t tid = stack->packed.count ? thread->id.tid : 0;
    bool has_changed = tid != thread->told_tid || !is_same(&old, stack);
    if (has_changed || old.peek.hash != stack->peek.hash)
        thread->changed_at = round->tick;
    if (tid != thread->told_tid)
        tell_of_leaving(interpreter, round, thread);
    if (tid && has_changed)
        tell(interpreter, round, stack->is_cut ? NEWS_CUT_STACK : NEWS_STACK, tid,
             buffer_view(&stack->packed));
    else if (tid)
        tell(interpreter, round, NEWS_SAME_STACK, tid, view_of(NULL, 0));
    thread->told_tid = tid;
}

static void peek_in_turn(struct interpreter *interpreter, struct sampling_round *round)
{
    uint64_t turn = interpreter->rounds, turns = 1 + interpreter->threads.count / PEEKS_PER_ROUND;
    interpreter->peeks.count = 0;
    map_each (slot, &interpreter->threads) {
        struct python_thread *thread = slot->value;
        if (turn++ % turns || !thread->needs_peek || thread->is_due || !thread->stack.peek.size)
            continue;
        thread->needs_peek = false;
        *vec_push(&interpreter->peeks) = &thread->stack.peek;
    }
    remote_peek(&round->remote, interpreter->home.pid, interpreter->peeks.items,
                interpreter->peeks.count);
}

static void mark_due(struct interpreter *interpreter, int64_t tick, struct gil gil)
{
    /* From 3.11 a peek sees callers too, and misses little. */
    uint64_t rounds_per_check = interpreter->home.layout.minor < 11 ? 3 : 10;
    uint64_t turn = interpreter->rounds, turns = interpreter->threads.count * rounds_per_check;
    bool any_may_have_run =
        interpreter->home.layout.is_free_threaded || gil.switches - interpreter->gil.switches > 1;
    map_each (slot, &interpreter->threads) {
        struct python_thread *thread = slot->value;
        thread->needs_peek |= any_may_have_run;
        thread->is_in_doubt |= any_may_have_run;
        thread->is_due |= thread->state == gil.holder || thread->state == interpreter->gil.holder;
        thread->is_due |= any_may_have_run && tick - thread->changed_at < STAYS_WARM;
        thread->is_due |= (turn += rounds_per_check) % turns == 0 && thread->is_in_doubt;
    }
    interpreter->list_is_in_doubt |= any_may_have_run || gil.switches != interpreter->gil.switches;
    interpreter->gil = gil;
}

static void sample_threads(struct interpreter *interpreter, struct sampling_round *round,
                           struct gil gil)
{
    interpreter->rounds++;
    mark_due(interpreter, round->tick, gil);
    peek_in_turn(interpreter, round);
    map_each (slot, &interpreter->threads) {
        struct python_thread *thread = slot->value;
        thread->is_due |= thread->is_in_doubt && !thread->stack.peek.size;
        if (thread->is_due)
            sample_thread(interpreter, round, thread);
    }
}

void interpreter_sample(struct interpreter *interpreter, struct sampling_round *round)
{
    const struct python_home *home = &interpreter->home;
    const struct python_memory *memory = &interpreter->reader.memory;
    uint64_t address, first = 0;
    struct gil gil = {0};
    interpreter->reader.memory.context = &round->remote;
    remote_begin(&round->remote, home->pid, &interpreter->footprint);
    if (!python_read_word(memory, home->runtime + home->layout.main_interpreter, &address))
        return;
    if (address && (!python_read_word(memory, address + home->layout.first_thread, &first) ||
                    !remote_read(&round->remote,
                                 python_gil_holder_address(&home->layout, home->runtime, address),
                                 &gil, sizeof gil)))
        return;
    remote_keep_footprint(&round->remote);

    bool is_stale = first != interpreter->first_thread || address != interpreter->address;
    interpreter->address = address;
    interpreter->first_thread = first;
    if (!interpreter->last_tick || interpreter->last_tick + round->period <= round->resumed_at)
        interpreter->last_tick = round->tick - round->period;
    if (is_stale ||
        (interpreter->list_is_in_doubt && round->tick - interpreter->listed_at >= LIST_GOES_STALE))
        list_threads(interpreter, round);
    sample_threads(interpreter, round, gil);
    int64_t periods = (round->tick - interpreter->last_tick) / round->period;
    struct news tick = {interpreter->discovery, NEWS_TICK, round->tick, {periods}};
    buffer_add(&round->news, &tick, sizeof tick);
    interpreter->last_tick = round->tick;
}
