#include "probe/python/functions.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/un.h>

#include "probe/python/code_ends.h"
#include "probe/python/pytorch/pytorch.h"
#include "probe/python/qualified_names.h"
#include "wire/python_rules.h"

uint32_t functions_generation;

static struct view rules;
static struct python_functions *_Atomic newest_table;

static bool map_rules(void)
{
    char path[sizeof(struct sockaddr_un) + sizeof WIRE_PYTHON_RULES_SUFFIX];
    stpcpy(stpcpy(path, settings.socket), WIRE_PYTHON_RULES_SUFFIX);
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long size = syscall(SYS_lseek, fd, 0, SEEK_END);
    const char *bytes = size > 0 ? guest_map((size_t)size, MAP_PRIVATE, (int)fd) : NULL;
    syscall(SYS_close, fd);
    rules = view_of(bytes, bytes && !bytes[size - 1] ? (size_t)size : 0);
    return rules.size;
}

/* Its place stays taken, since searches for others may lead past it. */
static void forget(object *code)
{
    for (struct python_functions *table = newest_table; table; table = table->older) {
        uintptr_t *place = &table->codes[functions_find(table, code)];
        if ((*place ^ (uintptr_t)code) <= FUNCTION_UNSELECTED)
            *place = FUNCTION_GONE;
    }
}

bool functions_start(bool is_late)
{
    static uint32_t listens_in = UINT32_MAX;
    if (!map_rules())
        return false;
    if (listens_in != functions_generation)
        code_ends_listen(forget);
    listens_in = functions_generation;
    qualified_names_start(is_late);
    return true;
}

static bool is_selected(const struct python_names *names)
{
    const char *end = rules.at + rules.size;
    for (const char *module = rules.at, *function; module < end;
         module = function + strlen(function) + 1) {
        function = module + strlen(module) + 1;
        if (function < end && python_rule_matches(module, function, names))
            return strcmp(names->module, PYTORCH_MODULE) != 0;
        if (function >= end)
            break;
    }
    return false;
}

/* As `python -m` was given it, or else the script's own name. */
static void find_alias(object *globals, const char *file, char *alias)
{
    object *spec = py.PyDict_GetItemString(globals, "__spec__");
    object *imported = spec != py.none ? python_attribute(spec, "name") : NULL;
    const char *name = python_text(imported), *slash = strrchr(file, '/');
    size_t size = strlen(name);
    if (!size) {
        name = slash ? slash + 1 : file;
        size = strcspn(name, ".");
    }
    *(char *)mempcpy(alias, name, MIN(size, PYTHON_TEXT_LIMIT - 1)) = '\0';
    py.Py_DecRef(imported);
}

static bool declare(struct writer *writer, uint32_t place, const struct python_names *names,
                    const char *file, int32_t first_line)
{
    struct wire_python_function function = {place, (uint64_t)first_line};
    struct probe_arg texts[] = {{.type = WIRE_TEXT, .text = names->module},
                                {.type = WIRE_TEXT, .text = names->alias},
                                {.type = WIRE_TEXT, .text = file}};
    return record_write_undeclared(writer, &(struct record){.type = WIRE_PYTHON_FUNCTION,
                                                            .name = text_of(names->function),
                                                            BODY(function),
                                                            .args = texts,
                                                            .arg_count = COUNT_OF(texts)});
}

static struct python_functions *roomy_table(struct writer *writer)
{
    struct python_functions *table = writer->python_functions;
    if (!table && (table = writer->python_functions = guest_alloc(sizeof *table)))
        for (table->older = newest_table;
             !atomic_compare_exchange_weak(&newest_table, &table->older, table);)
            ;
    if (table && (table->generation != functions_generation ||
                  table->count >= WIRE_PYTHON_FUNCTION_LIMIT / 2)) {
        memset(table->codes, 0, sizeof table->codes);
        table->count = 0;
        table->generation = functions_generation;
    }
    return table;
}

static bool add(object *code, object *globals)
{
    char function[PYTHON_TEXT_LIMIT] = "", file[PYTHON_TEXT_LIMIT] = "", alias[PYTHON_TEXT_LIMIT];
    struct python_code head = python_code_from(&py.layout, (uintptr_t)code, (const char *)code);
    python_read_text(&py.memory, (uintptr_t)qualified_name_of(code), function);
    python_read_text(&py.memory, head.file, file);
    struct python_names names = {
        python_text(globals ? py.PyDict_GetItemString(globals, "__name__") : NULL), "", function};
    /* multiprocessing runs the script under this name in the workers that it spawns. */
    if (strcmp(names.module, "__main__") == 0 || strcmp(names.module, "__mp_main__") == 0) {
        find_alias(globals, file, alias);
        names = (struct python_names){"__main__", alias, function};
    }

    bool is_wanted = is_selected(&names);
    code_ends_watch(code);
    struct writer *writer = writer_enter();
    if (!writer)
        return false;
    struct python_functions *table = roomy_table(writer);
    uint32_t place = table ? functions_find(table, code) : 0;
    bool is_added = table && !table->codes[place] &&
                    (!is_wanted || declare(writer, place, &names, file, head.first_line));
    if (is_added) {
        table->codes[place] = (uintptr_t)code | (is_wanted ? 0 : FUNCTION_UNSELECTED);
        table->count++;
    }
    writer_leave(writer);
    return is_added;
}

bool functions_learn(object *code, object *globals)
{
    static GUEST_THREAD_LOCAL bool is_learning;
    if (is_learning)
        return false;
    KEEP_ERRNO;
    object *kind, *value, *trace;
    is_learning = true;
    py.PyErr_Fetch(&kind, &value, &trace);
    bool is_added = add(code, globals);
    py.PyErr_Restore(kind, value, trace);
    is_learning = false;
    return is_added;
}
