#include "probe/nvtx/annotations.h"

#include "tutti.h"

int annotate_push(const char *name)
{
    return event_begin_string_inline(CHANNEL_ANNOTATIONS, name);
}

int annotate_pop(void)
{
    return event_end_plain(CHANNEL_ANNOTATIONS);
}

uint64_t annotate_start(const char *name)
{
    return event_start(CHANNEL_ANNOTATIONS, text_of(name), NULL, 0);
}

void annotate_mark(const char *name)
{
    event_write_named(&(struct record){.type = WIRE_MARK, .name = text_of(name)});
}

void annotate_name(enum wire_object_kind kind, uint64_t handle, struct text name)
{
    struct wire_object object = {handle, kind};
    event_write_named(&(struct record){.type = WIRE_NAME, .name = name, BODY(object)});
}

static void set_counter(const char *name, double value)
{
    struct wire_value body = {.value = (uint64_t)double_bits(value)};
    event_write_named(&(struct record){.type = WIRE_COUNTER, .name = text_of(name), BODY(body)});
}

static void name_this_thread(const char *name)
{
    annotate_name(WIRE_OBJECT_THREAD, (uint64_t)syscall(SYS_gettid), text_of(name));
}

static const struct tutti_annotations_v1 table = {
    .range_push = annotate_push,
    .range_pop = annotate_pop,
    .range_start = annotate_start,
    .range_end = event_stop,
    .mark = annotate_mark,
    .counter = set_counter,
    .name_thread = name_this_thread,
};

EXPORTED const struct tutti_annotations_v1 *tutti_get_annotations_v1(void);

const struct tutti_annotations_v1 *tutti_get_annotations_v1(void)
{
    return session_traces(WIRE_SOURCE_NVTX) ? &table : NULL;
}

EXPORTED const struct tutti_capture_v1 *tutti_get_capture_v1(void);

const struct tutti_capture_v1 *tutti_get_capture_v1(void)
{
    static const struct tutti_capture_v1 requests = {gate_request_start, gate_request_stop};
    session_load_settings();
    return &requests;
}
