/* The part of CPython's C API that the probe uses, found at run time. All of it needs the GIL. */
#pragma once

#include "probe/event.h"
#include "wire/python_objects.h"

typedef struct python_object object;

enum { METHOD_WITHOUT_ARGUMENTS = 4, METHOD_WITH_ONE = 8, METHOD_WITH_ARRAY = 0x80 };

struct python_method {
    const char *name;
    void (*function)(void);
    int form;
    const char *documentation;
};

#define PYTHON_METHOD(name, function, form) \
    { \
        name, (void (*)(void))(function), METHOD_##form \
    }

/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
    X(int, Py_AtExit, void (*)(void)) \
    X(object *, Py_BuildValue, const char *, ...) \
    X(object *, Py_CompileStringExFlags, const char *, const char *, int, void *, int) \
    X(void, Py_DecRef, object *) \
    X(void, Py_IncRef, object *) \
    X(object *, PyCFunction_NewEx, struct python_method *, object *, object *) \
    X(object *, PyDict_GetItemString, object *, const char *) \
    X(void, PyErr_Clear, void) \
    X(void, PyErr_Fetch, object **, object **, object **) \
    X(object *, PyErr_Occurred, void) \
    X(void, PyErr_Restore, object *, object *, object *) \
    X(object *, PyEval_EvalCode, object *, object *, object *) \
    X(object *, PyEval_GetBuiltins, void) \
    X(object *, PyEval_GetGlobals, void) \
    X(void *, PyGILState_GetThisThreadState, void) \
    X(object *, PyImport_ImportModule, const char *) \
    X(char *, PyInterpreterState_Main, void) \
    X(object *, PyList_AsTuple, object *) \
    X(long, PyLong_AsLong, object *) \
    X(int, PyModule_AddFunctions, object *, struct python_method *) \
    X(object *, PyModule_GetDict, object *) \
    X(object *, PyModule_New, const char *) \
    X(object *, PyObject_Call, object *, object *, object *) \
    X(object *, PyObject_CallMethod, object *, const char *, const char *, ...) \
    X(object *, PyObject_GetAttrString, object *, const char *) \
    X(int, PyObject_SetAttrString, object *, const char *, object *) \
    X(object *, PySys_GetObject, const char *) \
    X(object *, PyTuple_GetItem, object *, ssize_t) \
    X(ssize_t, PyTuple_Size, object *) \
    X(const char *, PyUnicode_AsUTF8AndSize, object *, ssize_t *) \
    X(object *, PyUnicode_FromFormat, const char *, ...)
/* clang-format on */

struct python_api {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-*) */
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
    void *library;
    object *none;
    uintptr_t runtime;
    struct python_layout layout;
    struct python_memory memory; /* reads directly */
};

extern struct python_api py;

/* `library` is a handle for dlsym. False unless it holds a Python of a known version. */
bool python_api_load(void *library);
/* NULL if it has none of that name. */
void *python_symbol(void *library, const char *name);

static inline bool python_wants(enum wire_python_feature features)
{
    return settings.options && (settings.numbers[WIRE_PYTHON_FEATURES] & features);
}

static inline object *python_none(void)
{
    py.Py_IncRef(py.none);
    return py.none;
}

/* These take NULL for an object that could not be had, and then give NULL. */
object *python_attribute(object *owner, const char *name);
object *python_module_attribute(const char *module, const char *name);
/* A function that Python calls with an array, and without its check for deep recursion. That check
 * would refuse the call near the limit, and in 3.8 make the program's own next overflow fatal. */
object *python_unchecked_function(struct python_method *method);
/* As such a function is given it, the count has a flag. */
static inline size_t python_argument_count(size_t count)
{
    return count & SIZE_MAX >> 1;
}

/* Calls a function of a module with the method, and by that keyword unless it is NULL. */
void python_register(const char *module, const char *function, const char *keyword,
                     struct python_method *method);

/* A string's text until the string goes; "" for anything else. It leaves no exception. */
const char *python_text(object *string);
/* Clears any exception, which becomes a note in the report: "WHAT, because of ...". */
void python_note_failure(const char *what);
void python_note(const char *text);
