#include "record/parsed.h"

static const uint8_t body_sizes[WIRE_TYPE_END] = {
    [WIRE_THREAD_BEGIN] = sizeof(struct wire_thread),
    [WIRE_THREAD_END] = sizeof(struct wire_thread),
    [WIRE_CHANNEL] = sizeof(struct wire_channel),
    [WIRE_START] = sizeof(struct wire_value),
    [WIRE_STOP] = sizeof(struct wire_value),
    [WIRE_COUNTER] = sizeof(struct wire_value),
    [WIRE_STALL] = sizeof(struct wire_value),
    [WIRE_PROBLEM] = sizeof(struct wire_value),
    [WIRE_NAME] = sizeof(struct wire_object),
    [WIRE_GATE] = sizeof(struct wire_gate_news),
    [WIRE_RANK] = sizeof(struct wire_rank),
    [WIRE_NCCL] = sizeof(struct wire_nccl),
    [WIRE_CONTEXT] = sizeof(struct wire_value),
    [WIRE_STREAM] = sizeof(struct wire_stream),
    [WIRE_MEMORY_CREATED] = sizeof(struct wire_value),
    [WIRE_GRAPH] = sizeof(struct wire_value),
    [WIRE_GRAPH_NODE] = sizeof(struct wire_value),
    [WIRE_REGION] = sizeof(struct wire_region),
    [WIRE_CLOCK] = sizeof(struct wire_clock),
    [WIRE_LAUNCH] = sizeof(struct wire_launch),
    [WIRE_COMPLETE] = sizeof(struct wire_completion),
    [WIRE_SYNC] = sizeof(struct wire_value),
    [WIRE_HOST_EVENT] = sizeof(struct wire_value),
    [WIRE_SIGNAL] = sizeof(struct wire_value),
    [WIRE_ALLOCATION] = sizeof(struct wire_allocation),
    [WIRE_VULKAN] = sizeof(struct wire_vulkan),
    [WIRE_VULKAN_VALUES] = sizeof(struct wire_vulkan),
    [WIRE_PIPELINE] = sizeof(struct wire_pipeline),
    [WIRE_STACK] = sizeof(struct wire_stack),
    [WIRE_OS_CALL] = sizeof(struct wire_os_call),
    [WIRE_OS_RETURN] = sizeof(struct wire_os_call),
    [WIRE_OS_RELEASE] = sizeof(struct wire_os_call),
    [WIRE_PYTHON_FUNCTION] = sizeof(struct wire_python_function),
    [WIRE_CUDA_FACT] = sizeof(struct wire_cuda_fact),
    [WIRE_CUDA_ACTIVITY] = sizeof(struct wire_cuda_activity),
};

static ALWAYS_INLINE const char *take_text(struct view *bytes, size_t units)
{
    struct view text = view_take(bytes, units * WIRE_UNIT);
    if (text.size && text.at[text.size - 1])
        bytes->bad = true;
    return text.size && !bytes->bad ? text.at : "";
}

/* The commonest sizes are spelt out, since a copy of a constant size is several times faster. */
static ALWAYS_INLINE void take_body(struct parsed *record, struct view *bytes)
{
    size_t size = body_sizes[record->head.type];
    if (size == WIRE_UNIT)
        view_copy(bytes, &record->body, WIRE_UNIT);
    else if (size == 2 * WIRE_UNIT)
        view_copy(bytes, &record->body, 2 * WIRE_UNIT);
    else if (size)
        view_copy(bytes, &record->body, size);
}

static ALWAYS_INLINE bool next_arg(struct view *args, struct wire_arg *arg, const char **text)
{
    if (!args->size || !view_copy(args, arg, sizeof *arg))
        return false;
    *text = take_text(args, arg->text_units);
    args->bad |= arg->key >= WIRE_KEY_COUNT || arg->type > WIRE_TEXT;
    return !args->bad;
}

bool parsed_from(struct parsed *record, struct recording *recording, const char *at, size_t size)
{
    struct view bytes = view_of(at, size);
    if (!view_copy(&bytes, &record->head, sizeof record->head) || !record->head.type ||
        record->head.type >= WIRE_TYPE_END || record->head.channel >= WIRE_CHANNEL_LIMIT)
        return false;
    record->ts = timebase_convert(&recording->timebase, record->head.ticks);
    record->name = take_text(&bytes, record->head.name_units);
    take_body(record, &bytes);
    record->args.at = bytes.at;
    record->args.size = bytes.size;
    record->args.bad = false;

    struct wire_arg arg;
    const char *text;
    bool is_raw = record->head.type == WIRE_CUDA_ACTIVITY || record->head.type == WIRE_STACK ||
                  record->head.type == WIRE_PYTHON_STACK ||
                  record->head.type == WIRE_VULKAN_VALUES || record->head.type == WIRE_PIPELINE;
    while (!is_raw && next_arg(&bytes, &arg, &text))
        ;
    return !bytes.bad;
}

void parsed_read_args(const struct parsed *record, struct recording *recording,
                      struct parsed_args *args)
{
    struct view bytes = record->args;
    struct wire_arg arg;
    const char *text;
    args->count = args->color = 0;
    args->kind = KIND_OTHER;
    /* Half of the room is left for the arguments that the recorder adds. */
    while (args->count < PARSED_ARG_LIMIT / 2 && next_arg(&bytes, &arg, &text)) {
        if (arg.key == WIRE_KEY_color)
            args->color = (uint32_t)arg.value;
        if (arg.key == WIRE_KEY_kind)
            args->kind = arg.value == WIRE_COLLECTIVE ? KIND_COLLECTIVE : KIND_MESSAGE;
        if (arg.key == WIRE_KEY_color || arg.key == WIRE_KEY_waits_for || arg.key == WIRE_KEY_kind)
            continue;
        if (arg.key == WIRE_KEY_pending_ns)
            arg.value =
                (uint64_t)MAX(record->ts - timebase_convert(&recording->timebase, arg.value), 0);
        struct arg *stored = &args->items[args->count++];
        *stored =
            (struct arg){labels_key(&recording->labels, arg.key), ARG_INT, (int64_t)arg.value};
        if (arg.type == WIRE_TEXT)
            *stored = (struct arg){stored->key, ARG_TEXT, model_string(recording->model, text)};
        else if (arg.type == WIRE_REAL)
            stored->type = ARG_REAL;
        else if (arg.type == WIRE_UINT && arg.value > INT64_MAX)
            stored->type = ARG_UINT;
    }
}

bool parsed_next_text(struct view *args, const char **text)
{
    struct wire_arg arg;
    return next_arg(args, &arg, text);
}

bool parsed_next_wait(struct view *args, uint64_t *handle)
{
    struct wire_arg arg;
    const char *text;
    while (next_arg(args, &arg, &text))
        if (arg.key == WIRE_KEY_waits_for) {
            *handle = arg.value;
            return true;
        }
    return false;
}
