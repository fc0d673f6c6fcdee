#include "probe/python/code_ends.h"

static void (*on_end)(object *code);
static bool hears_of_all;

/* Before 3.12, a code object calls a function with each extra value that it was given. */
static int (*get_extra)(object *code, ssize_t slot, object **value);
static int (*set_extra)(object *code, ssize_t slot, object *value);
static ssize_t slot = -1;

static int on_code_event(int event, object *code)
{
    enum { DESTROYED = 1 };
    if (event == DESTROYED)
        on_end(code);
    return 0;
}

static void on_extra_freed(object *code)
{
    if (code)
        on_end(code);
}

void code_ends_listen(void (*listener)(object *code))
{
    int (*add_watcher)(int (*)(int, object *)) =
        (__typeof__(add_watcher))python_symbol(py.library, "PyCode_AddWatcher");
    ssize_t (*request_slot)(void (*)(object *)) =
        (__typeof__(request_slot))python_symbol(py.library, "_PyEval_RequestCodeExtraIndex");
    get_extra = (__typeof__(get_extra))python_symbol(py.library, "_PyCode_GetExtra");
    set_extra = (__typeof__(set_extra))python_symbol(py.library, "_PyCode_SetExtra");
    on_end = listener;
    hears_of_all = add_watcher && add_watcher(on_code_event) >= 0;
    slot =
        !add_watcher && request_slot && get_extra && set_extra ? request_slot(on_extra_freed) : -1;
    py.PyErr_Clear();
}

void code_ends_watch(object *code)
{
    object *kept = NULL;
    if (!hears_of_all && (slot < 0 || get_extra(code, slot, &kept) != 0 ||
                          (!kept && set_extra(code, slot, code) != 0)))
        py.Py_IncRef(code);
}
