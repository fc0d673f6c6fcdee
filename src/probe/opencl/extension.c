/* Extension functions bypass the loader: a program asks each platform for their addresses, and
 * gets a wrapper that is tied to the address which that platform gave. */
#include "probe/opencl/command.h"
#include "probe/opencl/queue.h"

enum { PLATFORM_LIMIT = 4 };

static void run_create_command_buffer(struct call *call)
{
    call_traced(call);
    if (!call->result)
        return;
    remember_object((const void *)call->result)->queue = *ARGUMENT(call, 1, cl_command_queue *);
    event_write_value(WIRE_GRAPH, CHANNEL_OPENCL, 0, call->result);
}

static void run_record_command(struct call *call)
{
    call_traced(call);
    if (call->status != CL_SUCCESS)
        return;
    KEEP_ERRNO;
    char name[1024] = "";
    if (strcmp(call->function->name, "clCommandNDRangeKernelKHR") == 0)
        read_kernel_name(ARGUMENT(call, 3, cl_kernel), name, sizeof name);
    struct wire_value graph = {.value = call->arguments[0]};
    event_write(&(struct record){
        .type = WIRE_GRAPH_NODE, .channel = CHANNEL_OPENCL, .name = text_of(name), BODY(graph)});
}

/* PoCL gives a command buffer the times of a marker at its end, so one more marks its start. */
static void run_enqueue_command_buffer(struct call *call)
{
    const cl_command_queue *queues = ARGUMENT(call, 1, const cl_command_queue *);
    const struct known_object *buffer = known_object(ARGUMENT(call, 2, const void *));
    cl_command_queue queue = ARGUMENT(call, 0, cl_uint) && queues ? queues[0]
                             : buffer                             ? buffer->queue
                                                                  : NULL;
    const struct known_object *known = known_object(queue);
    run_command_on(call, queue, known && known->times_graphs_as_markers);
}

/* Revision 0.9.5 of cl_khr_command_buffer added an argument to most clCommand functions.
 * These are the larger counts; passing one word too many to an older driver is harmless. */
#define EXTENSION_FUNCTIONS(X) \
    X(clCreateCommandQueueWithPropertiesKHR, 4, OBJECT, .run = run_create_queue_with_properties) \
    X(clCreateCommandBufferKHR, 4, OBJECT, .run = run_create_command_buffer) \
    X(clFinalizeCommandBufferKHR, 1, STATUS, ) \
    X(clRetainCommandBufferKHR, 1, STATUS, ) \
    X(clReleaseCommandBufferKHR, 1, STATUS, ) \
    X(clGetCommandBufferInfoKHR, 5, STATUS, ) \
    X(clEnqueueCommandBufferKHR, 6, STATUS, .run = run_enqueue_command_buffer, \
      .describe = describe_graph) \
    X(clCommandBarrierWithWaitListKHR, 7, STATUS, .run = run_record_command) \
    X(clCommandCopyBufferKHR, 12, STATUS, .run = run_record_command) \
    X(clCommandCopyBufferRectKHR, 15, STATUS, .run = run_record_command) \
    X(clCommandCopyBufferToImageKHR, 12, STATUS, .run = run_record_command) \
    X(clCommandCopyImageKHR, 12, STATUS, .run = run_record_command) \
    X(clCommandCopyImageToBufferKHR, 12, STATUS, .run = run_record_command) \
    X(clCommandFillBufferKHR, 12, STATUS, .run = run_record_command) \
    X(clCommandFillImageKHR, 11, STATUS, .run = run_record_command) \
    X(clCommandSVMMemcpyKHR, 10, STATUS, .run = run_record_command) \
    X(clCommandSVMMemFillKHR, 11, STATUS, .run = run_record_command) \
    X(clCommandNDRangeKernelKHR, 12, STATUS, .run = run_record_command)

#define DEFINE(name, arity, form, ...) \
    static _Atomic word targets_##name[PLATFORM_LIMIT]; \
    DESCRIBE_FUNCTION(name, arity, form, __VA_ARGS__) \
    DEFINE_WRAPPER(wrap0_##name, name, arity, atomic_load(&targets_##name[0])) \
    DEFINE_WRAPPER(wrap1_##name, name, arity, atomic_load(&targets_##name[1])) \
    DEFINE_WRAPPER(wrap2_##name, name, arity, atomic_load(&targets_##name[2])) \
    DEFINE_WRAPPER(wrap3_##name, name, arity, atomic_load(&targets_##name[3]))
EXTENSION_FUNCTIONS(DEFINE)

#define LIST(name, ...) \
    {&function_##name, \
     targets_##name, \
     {(any_function)wrap0_##name, (any_function)wrap1_##name, (any_function)wrap2_##name, \
      (any_function)wrap3_##name}},

static const struct extension {
    const struct function *function;
    _Atomic word *targets;
    any_function wrappers[PLATFORM_LIMIT];
} extensions[] = {EXTENSION_FUNCTIONS(LIST)};

/* Whether the address is the loader's own entry, which leads through this layer anyway. */
static bool is_dispatched(const char *name)
{
    return strstr(name, "GLObjects") != NULL;
}

void run_get_extension_function(struct call *call)
{
    call_traced(call);
    const char *name = ARGUMENT(call, call->function->arity - 1, const char *);
    if (!call->result || !name)
        return;
    for (const struct extension *at = extensions; at < extensions + COUNT_OF(extensions); at++)
        for (size_t i = 0; i < PLATFORM_LIMIT && strcmp(at->function->name, name) == 0; i++) {
            word target = 0;
            if (atomic_compare_exchange_strong(&at->targets[i], &target, call->result) ||
                target == call->result) {
                call->result = (word)at->wrappers[i];
                return;
            }
        }
    if (strncmp(name, "clEnqueue", strlen("clEnqueue")) == 0 && !is_dispatched(name))
        event_report_problem(CHANNEL_OPENCL, WIRE_UNTRACED_FUNCTION, name);
}
