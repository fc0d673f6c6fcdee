#include "probe/python/pytorch/ranks.h"

#include "wire/ranks.h"

static uint16_t channel;

/* The name comes first, and then keys and their numbers in turn. */
static void read_facts(object *const *given, size_t count, struct probe_args *args)
{
#define KEY_NAME(name) #name,
    static const char *const names[WIRE_KEY_COUNT] = {WIRE_KEYS(KEY_NAME)};
    uint64_t values[WIRE_KEY_COUNT] = {[WIRE_KEY_kind] = WIRE_MESSAGE};
    for (size_t i = 1; i + 1 < count && args->count + 2 < COUNT_OF(args->items); i += 2) {
        const char *name = python_text(given[i]);
        enum wire_key key = WIRE_KEY_COUNT - 1;
        while (key && strcmp(names[key], name) != 0)
            key--;
        values[key] = (uint64_t)py.PyLong_AsLong(given[i + 1]);
        if (key != WIRE_KEY_kind)
            args_add(args, key, (int64_t)values[key]);
    }
    py.PyErr_Clear();
    args_add(args, WIRE_KEY_kind, (int64_t)values[WIRE_KEY_kind]);
    if (values[WIRE_KEY_kind] == WIRE_COLLECTIVE)
        args_add(args, WIRE_KEY_group,
                 ranks_combine(values[WIRE_KEY_communicator], values[WIRE_KEY_sequence]));
}

static object *enter(object *self, object *const *given, size_t count)
{
    (void)self;
    struct probe_args args = {0};
    read_facts(given, count, &args);
    uint64_t ticks = probe_ticks();
    event_begin_at(ticks, channel, text_of(python_text(given[0])), args.items, args.count);
    return py.Py_BuildValue("K", (unsigned long long)ticks);
}

static object *leave(void)
{
    event_end_plain(channel);
    return python_none();
}

static object *complete(object *self, object *const *given, size_t count)
{
    (void)self;
    struct probe_args args = {0};
    read_facts(given, count, &args);
    event_write(&(struct record){.type = WIRE_MARK,
                                 .channel = channel,
                                 .name = text_of(python_text(given[0])),
                                 .args = args.items,
                                 .arg_count = args.count});
    return python_none();
}

static object *set_rank(object *self, object *const *given)
{
    (void)self;
    struct wire_rank rank = {py.PyLong_AsLong(given[0]), py.PyLong_AsLong(given[1])};
    event_write(&(struct record){.type = WIRE_RANK, .channel = channel, BODY(rank)});
    return python_none();
}

bool pytorch_ranks_add_functions(object *probe)
{
    static struct python_method methods[] = {PYTHON_METHOD("enter", enter, WITH_ARRAY),
                                             PYTHON_METHOD("leave", leave, WITHOUT_ARGUMENTS),
                                             PYTHON_METHOD("complete", complete, WITH_ARRAY),
                                             PYTHON_METHOD("set_rank", set_rank, WITH_ARRAY),
                                             {0}};
    static const char domain[] = "torch.distributed";
    channel = channel_of_domain(domain, strlen(domain));
    return py.PyModule_AddFunctions(probe, methods) == 0;
}
