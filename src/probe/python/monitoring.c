#include "probe/python/trace.h"

static object *monitoring, *disable;
static int tool;

static NOINLINE object *on_unusual(object *code, enum wire_type type, enum call_outcome outcome,
                                   bool can_disable)
{
    if (outcome == CALL_UNKNOWN && functions_learn(code, py.PyEval_GetGlobals()))
        outcome = trace_call(code, type);
    if (outcome != CALL_UNSELECTED || !can_disable)
        return py.none;
    py.Py_IncRef(disable);
    return disable; /* the interpreter then restores that instruction */
}

/* None is immortal here, and needs no reference. */
#define DEFINE_CALLBACK(name, type, can_disable) \
    static object *name(object *self, object *const *arguments, size_t count) \
    { \
        (void)self; \
        enum call_outcome outcome = \
            python_argument_count(count) ? trace_call(arguments[0], type) : CALL_WRITTEN; \
        return LIKELY(outcome == CALL_WRITTEN) \
                   ? py.none \
                   : on_unusual(arguments[0], type, outcome, can_disable); \
    }
DEFINE_CALLBACK(on_start, WIRE_PYTHON_CALL, true)
DEFINE_CALLBACK(on_return, WIRE_PYTHON_RETURN, true)
DEFINE_CALLBACK(on_throw, WIRE_PYTHON_CALL, false)
DEFINE_CALLBACK(on_unwind, WIRE_PYTHON_RETURN, false)

/* Each is named after its event. */
static struct python_method callbacks[] = {
    PYTHON_METHOD("PY_START", on_start, WITH_ARRAY),
    PYTHON_METHOD("PY_RESUME", on_start, WITH_ARRAY),
    PYTHON_METHOD("PY_THROW", on_throw, WITH_ARRAY),
    PYTHON_METHOD("PY_RETURN", on_return, WITH_ARRAY),
    PYTHON_METHOD("PY_YIELD", on_return, WITH_ARRAY),
    PYTHON_METHOD("PY_UNWIND", on_unwind, WITH_ARRAY),
};

static bool succeeded(object *result)
{
    py.Py_DecRef(result);
    return result;
}

/* Gives the event's bit, or 0. */
static long subscribe(object *events, struct python_method *callback)
{
    object *event = python_attribute(events, callback->name);
    object *function = event ? python_unchecked_function(callback) : NULL;
    bool is_done = function && succeeded(py.PyObject_CallMethod(monitoring, "register_callback",
                                                                "iON", tool, event, function));
    long bit = is_done ? py.PyLong_AsLong(event) : 0;
    py.Py_DecRef(event);
    return bit;
}

/* The ids that are meant for debuggers, coverage, profilers and optimizers are left to those. */
static bool claim_tool(void)
{
    for (tool = 4; tool >= 3; tool--) {
        py.PyErr_Clear();
        if (succeeded(py.PyObject_CallMethod(monitoring, "use_tool_id", "is", tool, "tutti")))
            return true;
    }
    return false;
}

void monitoring_start(void)
{
    monitoring = py.PySys_GetObject("monitoring");
    disable = python_attribute(monitoring, "DISABLE");
    object *events = disable && claim_tool() ? python_attribute(monitoring, "events") : NULL;
    if (!events) {
        monitoring = NULL;
        return;
    }
    long wanted = 0;
    for (size_t i = 0; i < COUNT_OF(callbacks) && !py.PyErr_Occurred(); i++)
        wanted |= subscribe(events, &callbacks[i]);
    py.Py_DecRef(events);
    /* An earlier recording may have disabled what this one selects. */
    if (!py.PyErr_Occurred() &&
        succeeded(py.PyObject_CallMethod(monitoring, "restart_events", NULL)))
        succeeded(py.PyObject_CallMethod(monitoring, "set_events", "il", tool, wanted));
}

void monitoring_stop(void)
{
    if (monitoring && succeeded(py.PyObject_CallMethod(monitoring, "set_events", "ii", tool, 0)))
        succeeded(py.PyObject_CallMethod(monitoring, "free_tool_id", "i", tool));
}
