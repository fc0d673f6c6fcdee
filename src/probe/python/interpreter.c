#include "probe/python/interpreter.h"

#include <link.h>

#include "probe/os/calls.h"
#include "probe/python/api.h"
#include "probe/python/calls.h"
#include "probe/python/collector.h"
#include "probe/python/gil.h"
#include "probe/python/pytorch/pytorch.h"
#include "probe/python/stack.h"

struct builtin_module {
    const char *name;
    object *(*create)(void);
};

static object *(*create_codecs)(void);
static const char *module_name = ""; /* the file that holds Python; empty for the program's own */
static _Atomic bool is_found;
static bool is_entered, has_exit_hooks;

static bool is_of_interest(void)
{
    return session_traces(WIRE_SOURCE_PYTHON) || python_wants(~0U);
}

/* The recorder then looks for itself, since it can also read a Python that exports nothing. */
static void announce(const char *module, bool can_enter)
{
    BLOCK_SIGNALS;
    const char *slash = strrchr(module, '/');
    if (session_attach())
        session_send(WIRE_PYTHON_MODULE, can_enter, slash ? slash + 1 : module);
}

static object *on_fork_in_child(void)
{
    if (is_entered) {
        gil_restart();
        python_stacks_restart();
        announce(module_name, true);
    }
    return python_none();
}

static object *on_last_code(void)
{
    python_stacks_stop();
    return python_none();
}

/* An embedding program may start the interpreter again. */
static void on_finalized(void)
{
    gil_stop();
    python_stacks_stop();
    python_calls_forget();
    is_entered = has_exit_hooks = false;
}

static void add_exit_hooks(void)
{
    static struct python_method forked =
        PYTHON_METHOD("tutti_forked", on_fork_in_child, WITHOUT_ARGUMENTS);
    static struct python_method ending =
        PYTHON_METHOD("tutti_ending", on_last_code, WITHOUT_ARGUMENTS);
    py.Py_AtExit(on_finalized);
    python_register("posix", "register_at_fork", "after_in_child", &forked);
    python_note_failure("forks of Python are not sampled");
    if (python_wants(WIRE_PYTHON_STACKS))
        python_register("atexit", "register", NULL, &ending);
    python_note_failure("Python's end is not watched");
    has_exit_hooks = true;
}

static void enter(bool is_late)
{
    is_entered = true;
    if (!has_exit_hooks)
        add_exit_hooks();
    if (session_traces(WIRE_SOURCE_PYTHON)) {
        gil_start();
        collector_start();
        python_note_failure("garbage collection is not traced");
    }
    if (python_wants(WIRE_PYTHON_STACKS))
        python_stacks_restart();
    if (python_wants(WIRE_PYTORCH | WIRE_PYTORCH_COLLECTIVES))
        pytorch_start();
    python_note_failure("PyTorch gets no ranges");
    if (python_wants(WIRE_PYTHON_CALLS))
        python_calls_start(is_late);
    python_note_failure("Python's functions are not traced");
}

/* Every start imports _codecs, once built-in modules work and before any file of the user's runs.
 * That needs no variable and no file, so neither -I, -S nor a sitecustomize is in the way. */
static object *enter_and_create_codecs(void)
{
    if (!is_entered && is_of_interest()) {
        KEEP_ERRNO;
        announce(module_name, true);
        enter(false);
    }
    return create_codecs();
}

static bool await_start(void)
{
    struct builtin_module **table = python_symbol(py.library, "PyImport_Inittab");
    for (struct builtin_module *module = table ? *table : NULL; module && module->name; module++)
        if (strcmp(module->name, "_codecs") == 0) {
            create_codecs = module->create;
            module->create = enter_and_create_codecs;
            return true;
        }
    return false;
}

static bool take_if_python(void *library, const char *name)
{
    if (!python_symbol(library, "Py_GetVersion"))
        return false;
    if (!atomic_exchange(&is_found, true)) {
        module_name = name;
        if (!python_api_load(library) || !await_start())
            announce(name, false);
    }
    return true;
}

__attribute__((constructor)) static void look_for_python(void)
{
    KEEP_ERRNO;
    Dl_info place;
    void *symbol = is_of_interest() ? python_symbol(RTLD_DEFAULT, "Py_GetVersion") : NULL;
    if (symbol && dladdr(symbol, &place))
        take_if_python(RTLD_DEFAULT, place.dli_fname);
}

struct caller {
    uintptr_t address;
    const char *module;
};

static int match_caller(struct dl_phdr_info *module, size_t size, void *wanted)
{
    (void)size;
    struct caller *caller = wanted;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_LOAD &&
            caller->address - module->dlpi_addr - module->dlpi_phdr[i].p_vaddr <
                module->dlpi_phdr[i].p_memsz)
            caller->module = module->dlpi_name;
    return caller->module != NULL;
}

static void look_at_caller(uintptr_t address)
{
    enum { MOST_LOOKS = 16 };
    static const char *_Atomic looked_at[MOST_LOOKS];
    static _Atomic unsigned looks;
    struct caller caller = {address};
    if (looks >= MOST_LOOKS || !is_of_interest() || !dl_iterate_phdr(match_caller, &caller))
        return;
    for (size_t i = 0; i < MOST_LOOKS; i++)
        if (looked_at[i] == caller.module)
            return;
    looked_at[looks++ % MOST_LOOKS] = caller.module;
    /* dlopen takes a lock that the program does not expect here, so only for a likely name. */
    void *library =
        strstr(caller.module, "libpython") ? dlopen(caller.module, RTLD_NOLOAD | RTLD_LAZY) : NULL;
    if (!library || !take_if_python(library, caller.module))
        announce(caller.module, false);
}

/* Python calls this as it starts, and few others do. So we learn of one that was loaded later. */
OS_HOOK(pthread_condattr_setclock, word attributes, word clock)
{
    static os_function *next;
    if (!is_found) {
        KEEP_ERRNO;
        look_at_caller((uintptr_t)__builtin_return_address(0));
    }
    return os_next("pthread_condattr_setclock", &next)(attributes, clock, 0, 0, 0, 0);
}

void python_join(void)
{
    is_found = true;
    bool can_enter = python_api_load(RTLD_DEFAULT);
    if (can_enter)
        enter(true);
    if (is_of_interest())
        announce(module_name, can_enter);
}

void python_leave(void)
{
    if (!is_entered)
        return;
    python_calls_stop();
    pytorch_stop();
    collector_stop();
    gil_stop();
    python_stacks_stop();
    python_note_failure("a hook stays in Python");
    is_entered = false;
}
