/* OpenACC, through the callbacks of its profiling interface. */
#include "probe/libraries/openacc.h"

#include "probe/event.h"
#include "probe/libraries/text.h"

#define HAS(object, field) \
    ((const char *)(&(object)->field + 1) - (const char *)(object) <= (object)->valid_bytes)
#define TITLE(name, number, title) [number] = (title),

enum { NAME_ROOM = 160, LINE_ROOM = 12 };

static const char *const range_titles[OPENACC_EVENT_COUNT] = {OPENACC_RANGES(TITLE)};
static const char *const mark_titles[OPENACC_EVENT_COUNT] = {OPENACC_MARKS(TITLE)};

struct description {
    char name[NAME_ROOM];
    struct probe_arg args[9];
    size_t arg_count;
};

static void add_text(struct description *out, enum wire_key key, const char *text)
{
    if (text && *text)
        out->args[out->arg_count++] = (struct probe_arg){key, WIRE_TEXT, 0, text};
}

static void add_number(struct description *out, enum wire_key key, int64_t number)
{
    if (number >= 0)
        out->args[out->arg_count++] = (struct probe_arg){key, WIRE_INT, (uint64_t)number, NULL};
}

/* As in "parallel solver.c:42", so that each construct has its own line in a summary. */
static void describe_place(struct description *out, const char *title,
                           const struct openacc_place *place)
{
    char *at = stpcpy(out->name, title);
    if (HAS(place, async))
        add_number(out, WIRE_KEY_async, place->async);
    if (!HAS(place, line_no))
        return;
    add_text(out, WIRE_KEY_function, place->func_name);
    if (!place->src_file || !*place->src_file)
        return;
    add_text(out, WIRE_KEY_file, place->src_file);
    const char *file = basename(place->src_file);
    *at++ = ' ';
    at = mempcpy(at, file, strnlen(file, (size_t)(out->name + NAME_ROOM - LINE_ROOM - at)));
    if (place->line_no > 0) {
        add_number(out, WIRE_KEY_line, place->line_no);
        *at++ = ':';
        at = put_number(at, (uint64_t)place->line_no);
    }
    *at = '\0';
}

static void describe_event(struct description *out, const struct openacc_event *event)
{
    int type = event->event_type;
    if (HAS(event, implicit) && event->implicit)
        add_number(out, WIRE_KEY_implicit, 1);
    if (type == OPENACC_enqueue_launch && HAS(event, vector_length)) {
        add_text(out, WIRE_KEY_kernel, event->kernel_name);
        add_number(out, WIRE_KEY_gangs, (int64_t)event->num_gangs);
        add_number(out, WIRE_KEY_workers, (int64_t)event->num_workers);
        add_number(out, WIRE_KEY_vector_length, (int64_t)event->vector_length);
    }
    bool is_copy = type == OPENACC_enqueue_upload || type == OPENACC_enqueue_download;
    if ((is_copy || (type >= OPENACC_create && type <= OPENACC_free)) && HAS(event, bytes)) {
        add_text(out, WIRE_KEY_variable, event->var_name);
        add_number(out, WIRE_KEY_bytes, (int64_t)event->bytes);
    }
}

static const char *title_of_construct(const struct openacc_event *event)
{
    static const char *const titles[] = {OPENACC_COMPUTE_CONSTRUCTS(TITLE)};
    size_t construct = HAS(event, parent_construct) ? (size_t)event->parent_construct : SIZE_MAX;
    return construct < COUNT_OF(titles) && titles[construct]
               ? titles[construct]
               : range_titles[OPENACC_compute_construct];
}

static void on_start_or_mark(const struct openacc_place *place, const struct openacc_event *event,
                             const void *api)
{
    (void)api;
    int type = place->event_type;
    const char *title = type == OPENACC_compute_construct ? title_of_construct(event)
                        : range_titles[type]              ? range_titles[type]
                                                          : mark_titles[type];
    struct description description = {0};
    describe_place(&description, title, place);
    describe_event(&description, event);
    struct text name = text_of(description.name);
    if (range_titles[type])
        event_begin(CHANNEL_OPENACC, name, description.args, description.arg_count);
    else
        event_write(&(struct record){.type = WIRE_MARK,
                                     .channel = CHANNEL_OPENACC,
                                     .name = name,
                                     .args = description.args,
                                     .arg_count = description.arg_count});
}

static void on_end(const struct openacc_place *place, const struct openacc_event *event,
                   const void *api)
{
    (void)place, (void)event, (void)api;
    event_end_plain(CHANNEL_OPENACC);
}

void openacc_register(openacc_registrar *add, openacc_registrar *remove, void *look_up)
{
    (void)remove, (void)look_up;
    KEEP_ERRNO;
    for (int type = 0; session_traces(WIRE_SOURCE_OPENACC) && type < OPENACC_EVENT_COUNT; type++) {
        if (range_titles[type] || mark_titles[type])
            add(type, on_start_or_mark, OPENACC_REGISTER);
        if (range_titles[type])
            add(type + 1, on_end, OPENACC_REGISTER);
    }
}
