#include "probe/python/api.h"

struct python_api py;

void *python_symbol(void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found)
        dlerror();
    return found;
}

static bool read_own_memory(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    return address && memcpy(out, (const void *)address, size);
}

/* Before 3.11 it is only in a text that starts like "3.10.4". */
static uint64_t version_in(void *library)
{
    enum { FINAL = 0xf0 };
    const unsigned long *number = python_symbol(library, "Py_Version");
    if (number)
        return *number;
    const char *(*describe)(void) = (const char *(*)(void))python_symbol(library, "Py_GetVersion");
    const char *text = describe ? describe() : "";
    uint64_t minor = 0;
    if (strncmp(text, "3.", 2) != 0)
        return 0;
    for (text += 2; *text >= '0' && *text <= '9'; text++)
        minor = minor * 10 + (uint64_t)(*text - '0');
    return 3 << 24 | minor << 16 | FINAL;
}

bool python_api_load(void *library)
{
    struct python_api api = {.library = library, .none = python_symbol(library, "_Py_NoneStruct")};
    const uint64_t *runtime = python_symbol(library, "_PyRuntime");
    bool is_whole = runtime && python_layout_of(version_in(library), runtime, &api.layout);
#define LOAD(result, name, ...) \
    is_whole = is_whole && (api.name = (__typeof__(api.name))python_symbol(library, #name));
    PYTHON_FUNCTIONS(LOAD)
    if (!is_whole)
        return false;
    api.runtime = (uintptr_t)runtime;
    api.memory = (struct python_memory){&py.layout, read_own_memory};
    py = api;
    return true;
}

object *python_attribute(object *owner, const char *name)
{
    return owner ? py.PyObject_GetAttrString(owner, name) : NULL;
}

object *python_module_attribute(const char *module, const char *name)
{
    object *imported = py.PyImport_ImportModule(module);
    object *attribute = python_attribute(imported, name);
    py.Py_DecRef(imported);
    return attribute;
}

object *python_unchecked_function(struct python_method *method)
{
    enum { CALL_OFFSET_IN_TYPE = 40 }; /* after the head of any object */
    char *function = (char *)py.PyCFunction_NewEx(method, NULL, NULL);
    if (function) {
        const char *type = (char *)python_word_at(function, py.layout.object_size - sizeof type);
        uint64_t offset = python_word_at(type, py.layout.object_size + CALL_OFFSET_IN_TYPE);
        if (offset)
            memcpy(function + offset, &method->function, sizeof method->function);
    }
    return (object *)function;
}

void python_register(const char *module, const char *function, const char *keyword,
                     struct python_method *method)
{
    object *registrar = python_module_attribute(module, function);
    object *callback = registrar ? py.PyCFunction_NewEx(method, NULL, NULL) : NULL;
    object *arguments = callback ? py.Py_BuildValue(keyword ? "()" : "(O)", callback) : NULL;
    object *keywords = arguments && keyword ? py.Py_BuildValue("{sO}", keyword, callback) : NULL;
    if (!py.PyErr_Occurred())
        py.Py_DecRef(py.PyObject_Call(registrar, arguments, keywords));
    py.Py_DecRef(keywords);
    py.Py_DecRef(arguments);
    py.Py_DecRef(callback);
    py.Py_DecRef(registrar);
}

const char *python_text(object *string)
{
    const char *text = string ? py.PyUnicode_AsUTF8AndSize(string, NULL) : NULL;
    if (!text)
        py.PyErr_Clear();
    return text ? text : "";
}

void python_note(const char *text)
{
    event_report_problem(CHANNEL_PYTHON, WIRE_PYTHON_NOTE, text);
}

void python_note_failure(const char *what)
{
    object *kind, *value, *trace;
    py.PyErr_Fetch(&kind, &value, &trace);
    if (!kind)
        return;
    object *text = py.PyUnicode_FromFormat("%s, because of %R", what, value ? value : kind);
    python_note(text ? python_text(text) : what);
    py.PyErr_Clear();
    py.Py_DecRef(text);
    py.Py_DecRef(kind);
    py.Py_DecRef(value);
    py.Py_DecRef(trace);
}
