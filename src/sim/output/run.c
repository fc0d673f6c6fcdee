#include "sim/output/run.h"

#include <ctype.h>
#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "symbols/demangle.h"

static char *tidy(const char *text)
{
    struct buffer out = {0};
    for (const char *at = text ? text : ""; *at; at++)
        if (!isspace((unsigned char)*at))
            buffer_add_char(&out, *at);
        else if (out.count && vec_last(&out) != ' ')
            buffer_add_char(&out, ' ');
    return buffer_text(&out);
}

static bool read_code(struct run_process *process, struct view in, struct demangler *demangler)
{
    struct dumped_code counts;
    view_copy(&in, &counts, sizeof counts);
    const char *name = view_string(&in);
    struct run_code *code = vec_push(&process->codes);
    *code = (struct run_code){xstrdup(demangle(demangler, name ? name : ""))};
    for (struct run_place place;
         code->places.count < counts.places && view_copy(&in, &place.at, sizeof place.at);) {
        place.file = view_string(&in);
        place.function = view_string(&in);
        *vec_push(&code->places) = place;
    }
    for (struct dumped_instruction at;
         code->instructions.count < counts.instructions && view_copy(&in, &at, sizeof at);) {
        if (MAX(at.place, at.shown_place) >= code->places.count || at.pipe >= PIPE_COUNT)
            return false;
        *vec_push(&code->instructions) = (struct run_instruction){at, tidy(view_string(&in))};
    }
    return !in.bad;
}

/* As " at FILE:LINE", or else " in FUNCTION"; to free. */
static char *name_caller(const char *path, uint64_t offset, struct demangler *demangler)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    dwfl_report_end(session, NULL, NULL);
    Dwfl_Line *line = module ? dwfl_module_getsrc(module, offset) : NULL;
    int number = 0;
    const char *file = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    const char *function = module ? dwfl_module_addrname(module, offset) : NULL;
    char *name = file ? xformat(" at %s:%d", file, number)
                      : xformat(" in %s (build with -g for the line)",
                                function ? demangle(demangler, function) : path);
    dwfl_end(session);
    return name;
}

static bool read_note(struct run_process *process, struct view in, struct demangler *demangler)
{
    const char *name = view_string(&in), *message = view_string(&in);
    bool is_error = view_varint(&in);
    const char *module = in.size ? view_string(&in) : NULL;
    if (!name || !message)
        return false;
    char *caller = module ? name_caller(module, view_varint(&in), demangler) : NULL;
    *vec_push(&process->notes) =
        (struct run_note){name, xformat("%s%s", message, caller ? caller : ""), is_error};
    free(caller);
    return true;
}

static bool read_work(struct run_process *process, struct view in, struct run_work *work)
{
    if (!view_copy(&in, &work->is, sizeof work->is) || (uint64_t)work->is.form > WORK_FILL ||
        (uint64_t)work->is.awaited > process->works.count ||
        (work->is.form == WORK_KERNEL ? work->is.code - 1 >= process->codes.count
                                      : work->cores.count || work->is.is_timed))
        return false;
    work->costs = in;
    *vec_push(&process->works) = *work;
    *work = (struct run_work){0};
    return true;
}

static bool read_record(struct run_process *process, uint64_t type, struct view in,
                        struct run_work *coming, struct demangler *demangler)
{
    struct dumped_core core;
    struct run_call call = {.works = process->works.count};
    switch (type) {
    case DUMP_PROCESS:
        return (process->name = view_string(&in));
    case DUMP_NOTE:
        return read_note(process, in, demangler);
    case DUMP_CODE:
        return read_code(process, in, demangler);
    case DUMP_WORK:
        return read_work(process, in, coming);
    case DUMP_CORE:
        view_copy(&in, &core, sizeof core);
        struct view costs = view_take(&in, core.costs * sizeof(struct dumped_cost));
        *vec_push(&coming->cores) = (struct run_core){core.number, costs, in};
        return !in.bad;
    case DUMP_CALL:
        view_copy(&in, &call.is, sizeof call.is);
        if (!(call.name = view_string(&in)) || (uint64_t)call.is.awaited > call.works)
            return false;
        *vec_push(&process->calls) = call;
        return true;
    default:
        return false;
    }
}

static void read_process(struct run_process *process, struct demangler *demangler)
{
    struct run_work coming = {0};
    bool is_whole = true;
    for (struct view in = process->file; is_whole && in.size;) {
        uint64_t type = view_varint(&in);
        struct view record = view_section(&in);
        is_whole = !in.bad && read_record(process, type, record, &coming, demangler);
    }
    if (!is_whole || coming.cores.count)
        *vec_push(&process->notes) = (struct run_note){
            "cut_short", xstrdup("a process's dump is cut short, so its last work is missing")};
    vec_free(&coming.cores);
}

void run_read(struct run *run, const char *folder)
{
    struct dirent **entries = NULL;
    struct demangler demangler = {0};
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = xformat("%s/%s", folder, name);
        int fd = strncmp(name, "process", 7) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        struct stat status;
        void *bytes = fd >= 0 && fstat(fd, &status) == 0
                          ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                          : MAP_FAILED;
        if (bytes != MAP_FAILED) {
            *vec_push(&run->processes) = (struct run_process){strtoll(name + 7, NULL, 10), NULL,
                                                              view_of(bytes, status.st_size)};
            read_process(&vec_last(&run->processes), &demangler);
        }
        if (fd >= 0)
            close(fd);
        free(path);
        free(entries[i]);
    }
    free(entries);
    demangler_free(&demangler);
}

void run_free(struct run *run)
{
    vec_each (process, &run->processes) {
        vec_each (code, &process->codes) {
            vec_each (instruction, &code->instructions)
                free(instruction->text);
            vec_free(&code->instructions);
            vec_free(&code->places);
            free(code->name);
        }
        vec_each (work, &process->works)
            vec_free(&work->cores);
        vec_each (note, &process->notes)
            free(note->message);
        vec_free(&process->codes);
        vec_free(&process->works);
        vec_free(&process->calls);
        vec_free(&process->notes);
        munmap((void *)process->file.at, process->file.size);
    }
    vec_free(&run->processes);
}

struct part_name part_name(uint32_t core, uint32_t part)
{
    struct part_name name;
    snprintf(name.text, sizeof name.text, "core%u.%score%u", core,
             part < SCHEDULERS ? "vec" : "cube", part % SCHEDULERS);
    return name;
}

const struct run_instruction *next_cost(struct view *costs, const struct run_code *code,
                                        struct dumped_cost *cost)
{
    return view_copy(costs, cost, sizeof *cost) && cost->instruction < code->instructions.count
               ? &code->instructions.items[cost->instruction]
               : NULL;
}

const struct run_instruction *next_issue(struct view *issues, const struct run_code *code,
                                         struct dumped_issue *issue)
{
    return view_copy(issues, issue, sizeof *issue) && issue->instruction < code->instructions.count
               ? &code->instructions.items[issue->instruction]
               : NULL;
}

struct view instruction_mnemonic(const struct run_instruction *instruction)
{
    const char *text = *instruction->text ? instruction->text : "ret", *space = strchr(text, ' ');
    text = *text == '@' && space ? space + 1 : text;
    return view_of(text, strcspn(text, " ;"));
}
