#include "probe/opencl/layer.h"

#include "probe/opencl/command.h"
#include "probe/opencl/functions.h"
#include "probe/opencl/memory.h"
#include "probe/opencl/queue.h"
#include "probe/opencl/sync.h"
#include "probe/stack.h"

/* From cl_layer.h, which older distributions lack. */
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100 };

cl_icd_dispatch below;

void call_forward(struct call *call)
{
    const struct function *function = call->function;
    word *arguments = call->arguments;
    word *status_argument = &arguments[function->arity ? function->arity - 1 : 0];
    cl_int own_status = CL_SUCCESS;
    bool lends_status = function->result == RETURNS_OBJECT && !*status_argument;
    if (lends_status)
        *status_argument = (word)&own_status;

        /* A function ignores the arguments beyond its own. */
#define PASS(index) arguments[index]
    call->result = ((word(*)(PARAMETERS_15))call->target)(EACH_15(PASS));

    call->status = function->result == RETURNS_OBJECT   ? *(cl_int *)*status_argument
                   : function->result == RETURNS_STATUS ? (cl_int)call->result
                                                        : CL_SUCCESS;
    if (lends_status)
        *status_argument = 0;
}

void call_traced(struct call *call)
{
    event_begin_plain(CHANNEL_OPENCL,
                      (struct text){call->function->name, call->function->name_length});
    uint64_t began = stack_before_call(WIRE_STACK_OF_DEVICE_CALL);
    call_forward(call);
    stack_after_call(WIRE_STACK_OF_DEVICE_CALL, CHANNEL_OPENCL, began);
    struct probe_arg arg = {WIRE_KEY_correlation, WIRE_INT, call->correlation, NULL};
    if (call->status != CL_SUCCESS)
        arg = (struct probe_arg){WIRE_KEY_result, WIRE_INT, (uint64_t)(int64_t)call->status, NULL};
    bool written;
    event_end(CHANNEL_OPENCL, &arg, arg.value != 0, &written);
    call->cause_flag = written ? WIRE_HAS_CALL : 0;
}

word call_run(const struct function *function, any_function target, const word *arguments)
{
    struct call call = {.function = function, .target = target};
    memcpy(call.arguments, arguments, sizeof call.arguments);
    (function->run ? function->run : call_traced)(&call);
    return call.result;
}

#define ZERO(index) 0
#define DEFINE(name, arity, form, ...) \
    _Static_assert(sizeof((below.name(EACH_##arity(ZERO)), 1)), "the table has its arity"); \
    DESCRIBE_FUNCTION(name, arity, form, __VA_ARGS__) \
    DEFINE_WRAPPER(wrap_##name, name, arity, below.name)
OPENCL_FUNCTIONS(DEFINE)

EXPORTED cl_int clGetLayerInfo(cl_uint name, size_t capacity, void *value, size_t *size_out);
EXPORTED cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                            const cl_icd_dispatch **dispatch_out);

cl_int clGetLayerInfo(cl_uint name, size_t capacity, void *value, size_t *size_out)
{
    static const cl_uint version = LAYER_API_VERSION_100;
    if (name == LAYER_API_VERSION)
        return answer_query(&version, sizeof version, capacity, value, size_out);
    return name == LAYER_NAME ? answer_query("Tutti", sizeof "Tutti", capacity, value, size_out)
                              : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                   const cl_icd_dispatch **dispatch_out)
{
    static cl_icd_dispatch ours;
    static _Atomic bool taken;
    if (!target || !entries_out || !dispatch_out || !session_traces(WIRE_SOURCE_OPENCL))
        return CL_INVALID_VALUE;
    /* There is one table of what lies below, so a second loader in the process goes without us. */
    if (atomic_exchange(&taken, true)) {
        event_report_problem(CHANNEL_OPENCL, WIRE_UNTRACED_FUNCTION, "a second OpenCL loader");
        return CL_INVALID_VALUE;
    }
    *entries_out = (cl_uint)MIN(entries, sizeof below / sizeof(any_function));
    memcpy(&below, target, *entries_out * sizeof(any_function));
    ours = below;
#define INSTALL(name, ...) \
    if (below.name) \
        ours.name = (__typeof__(ours.name))(any_function)wrap_##name;
    OPENCL_FUNCTIONS(INSTALL)
    gate_note_device();
    *dispatch_out = &ours;
    return CL_SUCCESS;
}
