#include "probe/python/pytorch/pytorch.h"

#include "probe/python/api.h"
#include "probe/python/pytorch/ranks.h"

extern const char pytorch_hooks[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n"
        "pytorch_hooks:\n"
        ".irp file," PYTORCH_HOOK_FILES "\n"
        ".incbin \"" PYTORCH_HOOK_FOLDER "\\file\"\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");

static uint16_t channel;
static object *hooks, *undo;

static object *push(object *self, object *name)
{
    (void)self;
    event_begin_string(channel, python_text(name));
    return python_none();
}

static object *pop(void)
{
    event_end_plain(channel);
    return python_none();
}

static object *note(object *self, object *text)
{
    (void)self;
    python_note(python_text(text));
    return python_none();
}

/* It is in no list of modules, so the program cannot meet it. */
static object *run_source(const char *source)
{
    enum { AS_FILE = 257 };
    object *module = py.PyModule_New(PYTORCH_MODULE), *result = NULL;
    object *code =
        module ? py.Py_CompileStringExFlags(source, "<tutti pytorch>", AS_FILE, NULL, 0) : NULL;
    if (code && py.PyObject_SetAttrString(module, "__builtins__", py.PyEval_GetBuiltins()) == 0)
        result = py.PyEval_EvalCode(code, py.PyModule_GetDict(module), py.PyModule_GetDict(module));
    py.Py_DecRef(code);
    py.Py_DecRef(result ? result : module);
    return result ? module : NULL;
}

void pytorch_start(void)
{
    static struct python_method methods[] = {PYTHON_METHOD("push", push, WITH_ONE),
                                             PYTHON_METHOD("pop", pop, WITHOUT_ARGUMENTS),
                                             PYTHON_METHOD("note", note, WITH_ONE),
                                             {0}};
    static const char domain[] = "PyTorch";
    channel = channel_of_domain(domain, strlen(domain));
    hooks = run_source(pytorch_hooks);
    undo = NULL;
    object *probe = hooks ? py.PyModule_New("tutti_probe") : NULL;
    bool has_operators = python_wants(WIRE_PYTORCH_OPERATORS) && session_traces(WIRE_SOURCE_NVTX);
    if (probe && py.PyModule_AddFunctions(probe, methods) == 0 &&
        pytorch_ranks_add_functions(probe))
        undo = py.PyObject_CallMethod(hooks, "install", "Oiiii", probe, has_operators,
                                      python_wants(WIRE_PYTORCH_SHAPES), python_wants(WIRE_PYTORCH),
                                      python_wants(WIRE_PYTORCH_COLLECTIVES));
    py.Py_DecRef(probe);
}

void pytorch_stop(void)
{
    if (undo)
        py.Py_DecRef(py.PyObject_CallMethod(undo, "__call__", NULL));
    py.Py_DecRef(undo);
    py.Py_DecRef(hooks);
    hooks = undo = NULL;
}
