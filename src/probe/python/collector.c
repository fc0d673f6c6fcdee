#include "probe/python/collector.h"

#include "probe/python/api.h"

static object *callback;

static struct probe_arg count_in(object *details, const char *name, enum wire_key key)
{
    object *count = py.PyDict_GetItemString(details, name);
    return (struct probe_arg){key, WIRE_INT, count ? (uint64_t)py.PyLong_AsLong(count) : 0};
}

static object *on_collection(object *self, object *const *arguments, size_t count)
{
    (void)self;
    count = python_argument_count(count);
    if (count == 2 && strcmp(python_text(arguments[0]), "start") == 0) {
        struct probe_arg generation = count_in(arguments[1], "generation", WIRE_KEY_generation);
        event_begin(CHANNEL_PYTHON, text_of("Garbage collection"), &generation, 1);
    } else if (count == 2) {
        struct probe_arg collected = count_in(arguments[1], "collected", WIRE_KEY_collected);
        event_end(CHANNEL_PYTHON, &collected, 1, NULL);
    }
    return py.PyErr_Occurred() ? NULL : python_none();
}

static void change_callbacks(const char *how)
{
    object *callbacks = callback ? python_module_attribute("gc", "callbacks") : NULL;
    if (callbacks)
        py.Py_DecRef(py.PyObject_CallMethod(callbacks, how, "O", callback));
    py.Py_DecRef(callbacks);
}

void collector_start(void)
{
    static struct python_method method =
        PYTHON_METHOD("tutti_collection", on_collection, WITH_ARRAY);
    callback = python_unchecked_function(&method);
    change_callbacks("append");
}

void collector_stop(void)
{
    if (!callback)
        return;
    change_callbacks("remove");
    py.PyErr_Clear(); /* the program has emptied the list itself */
    py.Py_DecRef(callback);
    callback = NULL;
}
