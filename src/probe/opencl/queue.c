#include "probe/opencl/queue.h"

#include "base/hash.h"

enum { PROBE_WINDOW = 16, CLOCK_PERIOD_MS = 100 };

static struct known_object objects[4096];

static struct known_object *slot_for(const void *handle, size_t attempt)
{
    return &objects[(hash_mix(0, (uintptr_t)handle) + attempt) % COUNT_OF(objects)];
}

struct known_object *known_object(const void *handle)
{
    for (size_t attempt = 0; handle && attempt < PROBE_WINDOW; attempt++) {
        const void *there = atomic_load(&slot_for(handle, attempt)->handle);
        if (there == handle || !there)
            return there ? slot_for(handle, attempt) : NULL;
    }
    return NULL;
}

struct known_object *remember_object(const void *handle)
{
    struct known_object *object = NULL;
    for (size_t attempt = 0; !object && attempt < PROBE_WINDOW; attempt++) {
        const void *there = NULL;
        if (atomic_compare_exchange_strong(&slot_for(handle, attempt)->handle, &there, handle) ||
            there == handle)
            object = slot_for(handle, attempt);
    }
    object = object ? object : slot_for(handle, PROBE_WINDOW - 1);
    object->handle = handle;
    memset((char *)object + sizeof object->handle, 0, sizeof *object - sizeof object->handle);
    return object;
}

cl_int answer_query(const void *answer, size_t size, size_t capacity, void *value, size_t *size_out)
{
    if (value && capacity < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, answer, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

void queue_read_clock(cl_command_queue queue)
{
    struct known_object *known = known_object(queue);
    cl_device_id device = known ? known->device : NULL;
    int64_t now = device ? clock_ns(CLOCK_MONOTONIC_COARSE) : 0;
    if (!device || now < known->next_clock_reading)
        return;
    known->next_clock_reading = now + CLOCK_PERIOD_MS * NS_PER_MS;

    cl_ulong device_ns = 0, host_ns;
    struct wire_clock reading = {.stream = (word)queue, .ticks_before = probe_ticks()};
    if (below.clGetDeviceAndHostTimer(device, &device_ns, &host_ns) != CL_SUCCESS || !device_ns) {
        known->device = NULL;
        return;
    }
    reading.device_ns = device_ns;
    event_write(&(struct record){
        .type = WIRE_CLOCK, .channel = CHANNEL_OPENCL, .ticks = probe_ticks(), BODY(reading)});
}

void run_create_context(struct call *call)
{
    call_traced(call);
    if (call->result)
        event_write_value(WIRE_CONTEXT, CHANNEL_OPENCL, 0, call->result);
}

static void learn_platform(struct known_object *known, cl_device_id device)
{
    cl_platform_id platform = NULL;
    char version[256] = "", name[256] = "";
    below.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    if (!platform)
        return;
    below.clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    below.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    /* An older driver's table ends before the timer function, and calling it would crash. */
    if (below.clGetDeviceAndHostTimer && strncmp(version, "OpenCL 2.1", strlen("OpenCL 2.1")) >= 0)
        known->device = device;
    known->times_graphs_as_markers = strcmp(name, "Portable Computing Language") == 0;
}

static struct known_object *announce_queue(const struct call *call, cl_bitfield asked)
{
    KEEP_ERRNO;
    cl_command_queue queue = (cl_command_queue)call->result;
    cl_device_id device = ARGUMENT(call, 1, cl_device_id);
    struct known_object *known = remember_object(queue);
    known->profiling_hidden = !(asked & CL_QUEUE_PROFILING_ENABLE);
    known->in_order = !(asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    learn_platform(known, device);

    char name[256] = "";
    below.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    struct wire_stream stream = {call->result, call->arguments[0], (word)device, known->in_order};
    event_write(&(struct record){
        .type = WIRE_STREAM, .channel = CHANNEL_OPENCL, .name = text_of(name), BODY(stream)});
    queue_read_clock(queue);
    return known;
}

void run_create_queue(struct call *call)
{
    cl_bitfield asked = call->arguments[2];
    call->arguments[2] |= CL_QUEUE_PROFILING_ENABLE;
    call_traced(call);
    if (call->result)
        announce_queue(call, asked);
}

void run_create_queue_with_properties(struct call *call)
{
    const cl_queue_properties *given = ARGUMENT(call, 2, const cl_queue_properties *);
    cl_queue_properties changed[COUNT_OF(objects->properties) + 2] = {0};
    size_t count = 0, flags_at = SIZE_MAX;
    for (; given && given[count]; count += 2)
        if (given[count] == CL_QUEUE_PROPERTIES)
            flags_at = count;
    cl_bitfield asked = given && flags_at != SIZE_MAX ? given[flags_at + 1] : 0;

    bool changes = count < COUNT_OF(objects->properties) && !(asked & CL_QUEUE_ON_DEVICE);
    if (changes) {
        for (size_t i = 0; i < count; i++)
            changed[i] = given[i];
        flags_at = MIN(flags_at, count);
        changed[flags_at] = CL_QUEUE_PROPERTIES;
        changed[flags_at + 1] = asked | CL_QUEUE_PROFILING_ENABLE;
        call->arguments[2] = (word)changed;
    }
    call_traced(call);
    if (!call->result)
        return;
    struct known_object *known = announce_queue(call, asked);
    known->profiling_hidden &= changes;
    if (changes && given) {
        known->property_count = (uint8_t)(count + 1);
        memcpy(known->properties, given, (count + 1) * sizeof *given);
    }
}

static cl_int get_queue_info_unchanged(cl_command_queue queue, cl_command_queue_info name,
                                       size_t capacity, void *value, size_t *size_out)
{
    const struct known_object *known = known_object(queue);
    size_t size;
    if (known && name == CL_QUEUE_PROPERTIES_ARRAY &&
        below.clGetCommandQueueInfo(queue, name, 0, NULL, &size) == CL_SUCCESS && size)
        return answer_query(known->properties, known->property_count * sizeof *known->properties,
                            capacity, value, size_out);
    cl_int status = below.clGetCommandQueueInfo(queue, name, capacity, value, size_out);
    if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value)
        *(cl_bitfield *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static bool hides_profiling(cl_command_queue queue)
{
    const struct known_object *known = known_object(queue);
    return known && known->profiling_hidden;
}

void run_get_queue_info(struct call *call)
{
    if (hides_profiling(ARGUMENT(call, 0, cl_command_queue)))
        call->target = (any_function)get_queue_info_unchanged;
    call_traced(call);
}

static cl_int refuse_profiling_info(void)
{
    return CL_PROFILING_INFO_NOT_AVAILABLE;
}

void run_get_profiling_info(struct call *call)
{
    cl_event event = ARGUMENT(call, 0, cl_event);
    cl_command_queue queue = NULL;
    if (event)
        below.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    if (hides_profiling(queue))
        call->target = (any_function)refuse_profiling_info;
    call_traced(call);
}
