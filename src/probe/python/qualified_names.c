#include "probe/python/qualified_names.h"

enum { CODE_CONSTANTS = 56, IS_FUNCTION = 1 };

static int (*get_extra)(object *code, ssize_t slot, object **value);
static int (*set_extra)(object *code, ssize_t slot, object *value);
static ssize_t slot = -1;

static object *field_of(const object *owner, size_t offset)
{
    return (object *)python_word_at((const char *)owner, offset);
}

static object *type_of(const object *any)
{
    return field_of(any, py.layout.object_size - sizeof(object *));
}

static object *kept_name(object *code)
{
    object *name = NULL;
    return slot >= 0 && get_extra(code, slot, &name) == 0 ? name : NULL;
}

/* Takes over the reference. */
static void keep_name(object *code, object *name)
{
    if (!name || kept_name(code) || set_extra(code, slot, name) != 0)
        py.Py_DecRef(name);
}

static void name_children(object *code, object *name)
{
    object *constants = field_of(code, CODE_CONSTANTS);
    bool is_function = python_int_at((const char *)code, py.layout.code_flags) & IS_FUNCTION;
    const char *own = python_text(field_of(code, py.layout.code_name));
    bool has_locals = is_function && (*own != '<' || strcmp(own, "<lambda>") == 0);
    if (strcmp(own, "<module>") == 0)
        return;
    for (ssize_t i = 0; i < py.PyTuple_Size(constants); i++) {
        object *child = py.PyTuple_GetItem(constants, i);
        if (type_of(child) == type_of(code))
            keep_name(child, py.PyUnicode_FromFormat("%U.%s%U", name, has_locals ? "<locals>." : "",
                                                     field_of(child, py.layout.code_name)));
    }
}

object *qualified_name_of(object *code)
{
    if (py.layout.code_qualified_name)
        return field_of(code, py.layout.code_qualified_name);
    object *name = kept_name(code) ? kept_name(code) : field_of(code, py.layout.code_name);
    if (slot >= 0)
        name_children(code, name);
    return name;
}

/* A decorator's wrapper has taken the name of what it wraps, and gets its own from the decorator.
 */
static void name_function(object *function)
{
    object *code = python_attribute(function, "__code__");
    object *name = code ? python_attribute(function, "__qualname__") : NULL;
    const char *text = python_text(name), *dot = strrchr(text, '.');
    if (name &&
        strcmp(dot ? dot + 1 : text, python_text(field_of(code, py.layout.code_name))) == 0) {
        name_children(code, name);
        keep_name(code, name);
    } else {
        py.Py_DecRef(name);
    }
    py.Py_DecRef(code);
}

static void name_existing_functions(void)
{
    object *gc = py.PyImport_ImportModule("gc");
    object *list = gc ? py.PyObject_CallMethod(gc, "get_objects", NULL) : NULL;
    object *all = list ? py.PyList_AsTuple(list) : NULL;
    const object *function_type = python_symbol(py.library, "PyFunction_Type");
    for (ssize_t i = 0; all && i < py.PyTuple_Size(all); i++)
        if (type_of(py.PyTuple_GetItem(all, i)) == function_type)
            name_function(py.PyTuple_GetItem(all, i));
    py.Py_DecRef(all);
    py.Py_DecRef(list);
    py.Py_DecRef(gc);
}

void qualified_names_start(bool is_late)
{
    if (py.layout.code_qualified_name)
        return;
    ssize_t (*request_slot)(void (*release)(object *)) =
        (__typeof__(request_slot))python_symbol(py.library, "_PyEval_RequestCodeExtraIndex");
    get_extra = (__typeof__(get_extra))python_symbol(py.library, "_PyCode_GetExtra");
    set_extra = (__typeof__(set_extra))python_symbol(py.library, "_PyCode_SetExtra");
    if (request_slot && get_extra && set_extra && (!is_late || slot < 0))
        slot = request_slot(py.Py_DecRef);
    if (is_late && slot >= 0)
        name_existing_functions();
}
