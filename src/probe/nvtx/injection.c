/* NVTX, through its injection protocol. Each library that uses NVTX hands us its own tables. */
#include "probe/nvtx/abi.h"
#include "probe/nvtx/annotations.h"
#include "probe/nvtx/categories.h"
#include "probe/nvtx/library_ranges.h"
#include "probe/nvtx/message.h"

/* A domain's handle is its channel; the default domain's is NULL. */
static uint16_t channel_of(const void *domain)
{
    uintptr_t channel = (uintptr_t)domain;
    return channel >= CHANNEL_FIRST_DOMAIN && channel < WIRE_CHANNEL_LIMIT ? (uint16_t)channel
                                                                           : CHANNEL_ANNOTATIONS;
}

struct attributes {
    uint16_t channel;
    struct message message;
    struct probe_arg args[4];
    size_t arg_count;
};

static void add_arg(struct attributes *out, enum wire_key key, enum wire_arg_type type,
                    uint64_t value)
{
    out->args[out->arg_count++] = (struct probe_arg){key, type, value, NULL};
}

static void read_payload(struct attributes *out, const struct nvtx_abi_event *event)
{
    switch (event->payload_type) {
    case NVTX_ABI_PAYLOAD_UINT64:
        add_arg(out, WIRE_KEY_payload, WIRE_UINT, event->payload.u64);
        break;
    case NVTX_ABI_PAYLOAD_INT64:
        add_arg(out, WIRE_KEY_payload, WIRE_INT, event->payload.u64);
        break;
    case NVTX_ABI_PAYLOAD_DOUBLE:
        add_arg(out, WIRE_KEY_payload, WIRE_REAL, event->payload.u64);
        break;
    case NVTX_ABI_PAYLOAD_UINT32:
        add_arg(out, WIRE_KEY_payload, WIRE_UINT, event->payload.u32);
        break;
    case NVTX_ABI_PAYLOAD_INT32:
        add_arg(out, WIRE_KEY_payload, WIRE_INT, (uint64_t)(int64_t)event->payload.i32);
        break;
    case NVTX_ABI_PAYLOAD_FLOAT:
        add_arg(out, WIRE_KEY_payload, WIRE_REAL, (uint64_t)double_bits(event->payload.f32));
        break;
    default:
        event_report_problem(out->channel, WIRE_STRUCTURED_PAYLOAD, NULL);
    }
}

/* The structure has had one layout since NVTX began, so a size that was left unset is no harm. */
static ALWAYS_INLINE void read_attributes(struct attributes *out, const void *domain,
                                          const struct nvtx_abi_event *event)
{
    static const struct nvtx_abi_event no_event = {.message_type = NVTX_ABI_MESSAGE_ASCII};
    event = event ? event : &no_event;
    out->channel = channel_of(domain);
    out->arg_count = 0;
    message_from_attributes(&out->message, event->message_type, event->message);
    if (event->color_type == NVTX_ABI_COLOR_ARGB)
        add_arg(out, WIRE_KEY_color, WIRE_UINT, event->color | 0xff000000);
    if (event->category) {
        add_arg(out, WIRE_KEY_category, WIRE_INT, event->category);
        const char *name = category_name(out->channel, event->category);
        if (name)
            out->args[out->arg_count++] =
                (struct probe_arg){WIRE_KEY_category_name, WIRE_TEXT, 0, name};
    }
    if (event->payload_type)
        read_payload(out, event);
}

static NOINLINE int push_with_attributes(const void *domain, const struct nvtx_abi_event *event)
{
    struct attributes read;
    read_attributes(&read, domain, event);
    int depth = read.arg_count
                    ? event_begin(read.channel, read.message.text, read.args, read.arg_count)
                    : event_begin_plain(read.channel, read.message.text);
    message_release(&read.message);
    return depth;
}

static int push(const void *domain, const struct nvtx_abi_event *event)
{
    bool is_plain = event && !event->color_type && !event->category && !event->payload_type;
    if (is_plain && event->message_type == NVTX_ABI_MESSAGE_ASCII)
        return event_begin_string_inline(channel_of(domain), event->message);
    if (is_plain && event->message_type == NVTX_ABI_MESSAGE_REGISTERED && event->message)
        return event_begin_string_inline(channel_of(domain),
                                         ((const struct text *)event->message)->bytes);
    return push_with_attributes(domain, event);
}

static int pop(const void *domain)
{
    return event_end_plain(channel_of(domain));
}

/* These two take the place of push and pop if the calls of cuBLAS and cuDNN are to get stacks. */
static int push_timed(const void *domain, const struct nvtx_abi_event *event)
{
    int depth = push(domain, event);
    library_range_began(channel_of(domain));
    return depth;
}

static int pop_timed(const void *domain)
{
    library_range_ends(channel_of(domain), __builtin_frame_address(0));
    return pop(domain);
}

static uint64_t start(const void *domain, const struct nvtx_abi_event *event)
{
    struct attributes read;
    read_attributes(&read, domain, event);
    uint64_t handle = event_start(read.channel, read.message.text, read.args, read.arg_count);
    message_release(&read.message);
    return handle;
}

static void stop(const void *domain, uint64_t handle)
{
    (void)domain;
    event_stop(handle);
}

static void mark(const void *domain, const struct nvtx_abi_event *event)
{
    struct attributes read;
    read_attributes(&read, domain, event);
    struct record record = {.type = WIRE_MARK, .channel = read.channel, .name = read.message.text};
    record.args = read.args;
    record.arg_count = read.arg_count;
    event_write_named(&record);
    message_release(&read.message);
}

#define WIDE_EVENT(wide) \
    (&(struct nvtx_abi_event){.message_type = NVTX_ABI_MESSAGE_WIDE, .message = (wide)})

/* The same three calls in the default domain, with attributes or with a wide string. */
#define IN_DEFAULT_DOMAIN(result_type, returns, function) \
    static result_type function##_default(const struct nvtx_abi_event *event) \
    { \
        returns function(NULL, event); \
    } \
    static result_type function##_wide(const wchar_t *name) \
    { \
        returns function(NULL, WIDE_EVENT(name)); \
    }

IN_DEFAULT_DOMAIN(int, return, push)
IN_DEFAULT_DOMAIN(uint64_t, return, start)
IN_DEFAULT_DOMAIN(void, , mark)

static const void *domain_named(struct text name)
{
    if (!name.length)
        return NULL;
    uintptr_t channel = channel_of_domain(name.bytes, MIN(name.length, WIRE_TEXT_LIMIT));
    if (channel == CHANNEL_ANNOTATIONS)
        event_report_problem(CHANNEL_ANNOTATIONS, WIRE_TOO_MANY_DOMAINS, NULL);
    return (const void *)channel;
}

static const void *create_domain(const char *name)
{
    return domain_named(text_of(name));
}

static const void *create_domain_wide(const wchar_t *name)
{
    struct message message;
    message_from_wide(&message, name);
    const void *domain = domain_named(message.text);
    message_release(&message);
    return domain;
}

static const void *register_string(const void *domain, const char *text)
{
    (void)domain;
    return message_register(text_of(text));
}

static const void *register_string_wide(const void *domain, const wchar_t *text)
{
    (void)domain;
    struct message message;
    message_from_wide(&message, text);
    const void *handle = message_register(message.text);
    message_release(&message);
    return handle;
}

/* Defines a function that takes a narrow `name` last, and its twin that takes a wide one. */
#define NAMING(function, action, ...) \
    static void function(__VA_ARGS__, const char *narrow) \
    { \
        struct text name = text_of(narrow); \
        action; \
    } \
    static void function##_wide(__VA_ARGS__, const wchar_t *wide) \
    { \
        struct message message; \
        message_from_wide(&message, wide); \
        struct text name = message.text; \
        action; \
        message_release(&message); \
    }

/* Programs often pass pthread_self() where NVTX asks for the kernel's id. */
static uint64_t kernel_thread_id(uint32_t given)
{
    return given == (uint32_t)pthread_self() ? (uint64_t)syscall(SYS_gettid) : given;
}

#define NAMING_OBJECT(function, kind) \
    NAMING(function, annotate_name(WIRE_OBJECT_##kind, (uintptr_t)object, name), const void *object)

NAMING(name_category, category_set_name(channel_of(domain), category, name), const void *domain,
       uint32_t category)
NAMING(name_default_category, category_set_name(CHANNEL_ANNOTATIONS, category, name),
       uint32_t category)
NAMING(name_thread, annotate_name(WIRE_OBJECT_THREAD, kernel_thread_id(thread), name),
       uint32_t thread)
NAMING(name_numbered_device, annotate_name(WIRE_OBJECT_DEVICE, (uint32_t)device, name), int device)
NAMING_OBJECT(name_device, DEVICE)
NAMING_OBJECT(name_context, CONTEXT)
NAMING_OBJECT(name_stream, STREAM)
NAMING_OBJECT(name_memory, MEMORY)
NAMING_OBJECT(name_sampler, SAMPLER)
NAMING_OBJECT(name_program, PROGRAM)
NAMING_OBJECT(name_event, EVENT)

static const void *name_resource(const void *domain, const struct nvtx_abi_resource *resource)
{
    static const enum wire_object_kind opencl_kinds[] = {
        WIRE_OBJECT_DEVICE,  WIRE_OBJECT_CONTEXT, WIRE_OBJECT_STREAM, WIRE_OBJECT_MEMORY,
        WIRE_OBJECT_SAMPLER, WIRE_OBJECT_PROGRAM, WIRE_OBJECT_EVENT,
    };
    if (!resource)
        return NULL;
    int32_t type = resource->identifier_type;
    struct wire_object object = {resource->identifier, WIRE_OBJECT_OTHER};
    if (type >= NVTX_ABI_RESOURCE_CL_DEVICE && type <= NVTX_ABI_RESOURCE_CL_EVENT)
        object.kind = opencl_kinds[type - NVTX_ABI_RESOURCE_CL_DEVICE];
    else if (type == NVTX_ABI_RESOURCE_NATIVE_THREAD ||
             (type == NVTX_ABI_RESOURCE_POSIX_THREAD && object.handle == pthread_self()))
        object =
            (struct wire_object){kernel_thread_id((uint32_t)object.handle), WIRE_OBJECT_THREAD};

    struct message message;
    message_from_attributes(&message, resource->message_type, resource->message);
    event_write_named(&(struct record){
        .type = WIRE_NAME, .channel = channel_of(domain), .name = message.text, BODY(object)});
    message_release(&message);
    static const char any_handle; /* a name outlives its resource */
    return &any_handle;
}

/* Each library that uses NVTX asks for itself, so NVIDIA's can be had without the program's. */
static bool is_wanted(const void *asker)
{
    Dl_info library;
    if (session_traces(WIRE_SOURCE_NVTX))
        return true;
    return dladdr(asker, &library) &&
           ((session_traces(WIRE_SOURCE_BLAS) && strstr(library.dli_fname, "libcublas")) ||
            (session_traces(WIRE_SOURCE_DNN) && strstr(library.dli_fname, "libcudnn")));
}

static nvtx_abi_function timed_if_needed(nvtx_abi_function function)
{
    if (!settings.numbers[WIRE_FIRST_THRESHOLD + WIRE_STACK_OF_LIBRARY_CALL])
        return function;
    return function == (nvtx_abi_function)push  ? (nvtx_abi_function)push_timed
           : function == (nvtx_abi_function)pop ? (nvtx_abi_function)pop_timed
                                                : function;
}

EXPORTED int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));

int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
#define CALLBACK(module, name, slot, function) \
    {NVTX_ABI_##module, slot, (nvtx_abi_function)function},
    static const struct {
        enum nvtx_abi_module module;
        unsigned slot;
        nvtx_abi_function function;
    } callbacks[] = {NVTX_ABI_CALLBACKS(CALLBACK)};

    const struct nvtx_abi_callbacks *table = get_table(NVTX_ABI_CALLBACKS_TABLE);
    if (!is_wanted((const void *)get_table) || !table || table->size < sizeof *table)
        return 0;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++) {
        nvtx_abi_function **slots = NULL;
        unsigned count = 0;
        if (table->get_module(callbacks[i].module, &slots, &count) && callbacks[i].slot < count &&
            slots[callbacks[i].slot])
            *slots[callbacks[i].slot] = timed_if_needed(callbacks[i].function);
    }
    return 1;
}
