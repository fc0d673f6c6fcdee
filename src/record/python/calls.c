#include "record/python/calls.h"

/* Its label and stack are made when a call of it is first stored. */
struct traced_function {
    const char *key; /* its names and file, each with its NUL */
    uint32_t first_line, label, stack;
    size_t rule;
};

enum { MODULE, ALIAS, FILE_NAME, TEXT_COUNT };

bool python_declare_function(struct process *process, struct ring_reader *ring,
                             const struct parsed *record)
{
    const struct wire_python_function *body = &record->body.python_function;
    const char *texts[TEXT_COUNT];
    struct view args = record->args;
    for (size_t i = 0; i < TEXT_COUNT; i++)
        if (!parsed_next_text(&args, &texts[i]))
            return false;
    if (body->number >= WIRE_PYTHON_FUNCTION_LIMIT)
        return false;

    struct buffer key = {0};
    bool is_new;
    buffer_add_with_end(&key, record->name);
    buffer_add_with_end(&key, texts[MODULE]);
    buffer_add_with_end(&key, texts[FILE_NAME]);
    buffer_add(&key, &body->first_line, sizeof body->first_line);
    uint32_t index = interner_add(&process->function_keys, key.items, key.count, &is_new);
    vec_free(&key);
    if (is_new) {
        struct python_names names = {texts[MODULE], texts[ALIAS], record->name};
        *vec_push(&process->functions) = (struct traced_function){
            process->function_keys.entries.items[index].bytes, (uint32_t)body->first_line,
            .rule = selection_match(&process->recording->selection, &names)};
    }
    if (!ring->functions)
        ring->functions = xcalloc(WIRE_PYTHON_FUNCTION_LIMIT, sizeof *ring->functions);
    ring->functions[body->number] = index + 1;
    return true;
}

static void describe(struct recording *recording, struct traced_function *function)
{
    const struct python_rules *rules = recording->selection.rules;
    const char *name = function->key, *module = name + strlen(name) + 1;
    const char *domain = function->rule < rules->count ? rules->items[function->rule].domain : NULL;
    char *title = xformat("%s%s%s", module, *module ? "." : "", name);
    const char *dot = strrchr(name, '.');
    struct location location = python_location(dot ? dot + 1 : name, module + strlen(module) + 1,
                                               function->first_line, function->first_line);
    function->label = model_label(recording->model, (struct label){title, "python", domain});
    function->stack = model_stack(recording->model, 0, &location);
    recording->selection.outcomes[function->rule] = RULE_STORED;
    free(title);
}

static size_t stored_depth(const struct python_calls *calls)
{
    return calls->nest ? calls->nest->open.count : 0;
}

/* Begins the outermost `depth` of the thread's calls, as far as they have not been. */
static NOINLINE void store_begins(struct process *process, struct thread *thread, size_t depth)
{
    struct recording *recording = process->recording;
    struct python_calls *calls = &thread->python_calls;
    if (!calls->nest)
        calls->nest = nest_create(recording->model,
                                  model_add_named_track(recording->model, task_track(thread->task),
                                                        "python", "Python functions", 0));
    while (stored_depth(calls) < depth) {
        const struct python_call *call = &calls->open.items[stored_depth(calls)];
        struct traced_function *function = &process->functions.items[call->function - 1];
        if (!function->label)
            describe(recording, function);
        nest_begin(calls->nest, call->ts, function->label, KIND_PYTHON, 0);
        vec_last(&calls->nest->open).stack = function->stack;
    }
}

static ALWAYS_INLINE void end_innermost(struct process *process, struct thread *thread, int64_t ts,
                                        unsigned flags)
{
    struct python_calls *calls = &thread->python_calls;
    if (ts - vec_last(&calls->open).ts >= process->recording->options->python.threshold)
        store_begins(process, thread, calls->open.count);
    if (calls->open.count-- == stored_depth(calls))
        nest_end(calls->nest, ts, flags);
}

/* A return without its call is from before a fork or a late start. Calls without their returns
 * were left by a switch of stacks, as greenlet makes. */
static NOINLINE void end_unmatched(struct process *process, struct thread *thread,
                                   uint32_t function, int64_t ts)
{
    struct python_calls *calls = &thread->python_calls;
    size_t depth = calls->open.count;
    while (depth && calls->open.items[depth - 1].function != function)
        depth--;
    while (depth && calls->open.count >= depth)
        end_innermost(process, thread, ts, calls->open.count > depth ? ROW_UNFINISHED : 0);
}

const char *python_take_calls(struct process *process, const struct ring_reader *ring,
                              const char *at, const char *end)
{
    struct thread *thread = ring->thread;
    struct python_calls *calls = &thread->python_calls;
    for (; at < end; at += WIRE_UNIT) {
        __builtin_prefetch(at + 1024);
        const volatile struct wire_head *head = (const volatile void *)at;
        uint8_t type = head->type;
        uint32_t function = ring->functions[head->channel % WIRE_PYTHON_FUNCTION_LIMIT];
        if ((type != WIRE_PYTHON_CALL && type != WIRE_PYTHON_RETURN) || !function)
            break;
        int64_t ts = timebase_convert(&process->recording->timebase, head->ticks);
        if (type == WIRE_PYTHON_CALL)
            *vec_push(&calls->open) = (struct python_call){ts, function};
        else if (LIKELY(calls->open.count && vec_last(&calls->open).function == function))
            end_innermost(process, thread, ts, 0);
        else
            end_unmatched(process, thread, function, ts);
    }
    return at;
}

void python_look_after_calls(struct process *process, int64_t now)
{
    /* A return is stamped before it is published, and its thread may be held up in between. */
    int64_t latest = now - process->recording->options->python.threshold - 50 * NS_PER_MS;
    if (!process->functions.count)
        return;
    vec_each (thread, &process->threads) {
        const struct python_calls *calls = &(*thread)->python_calls;
        size_t depth = stored_depth(calls);
        while (depth < calls->open.count && calls->open.items[depth].ts <= latest)
            depth++;
        if (depth > stored_depth(calls))
            store_begins(process, *thread, depth);
    }
}

size_t python_end_calls(struct process *process, struct thread *thread, int64_t ts, unsigned flags)
{
    struct python_calls *calls = &thread->python_calls;
    if (calls->open.count) /* however brief, they show where the thread was */
        store_begins(process, thread, calls->open.count);
    size_t unfinished = calls->nest ? nest_close(calls->nest, ts, flags) : 0;
    vec_free(&calls->open);
    calls->nest = NULL;
    return unfinished;
}

void python_functions_free(struct process *process)
{
    vec_free(&process->functions);
    interner_free(&process->function_keys);
}
