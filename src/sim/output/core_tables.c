/* Each core's CSV files, by source line and by instruction. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "analysis/tally.h"
#include "base/text.h"
#include "sim/output/output.h"

enum { CYCLES, CALLS };

struct tables {
    const struct run *run;
    const char *folder;
    struct error *error;
    char suffix[40];
};

char *part_file_open(struct output *file, const char *folder, const char *part, const char *name)
{
    char *own = xformat("%s/%s", folder, part ? part : ".");
    char *path = xformat("%s/%s", part ? own : folder, name);
    mkdir(own, 0777);
    *file = (struct output){open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    file->failure = file->fd < 0 ? errno : 0;
    free(own);
    return path;
}

void part_file_close(struct output *file, char *path, struct error *error)
{
    output_flush(file);
    if (file->fd >= 0 && close(file->fd) != 0 && !file->failure)
        file->failure = errno;
    if (file->failure && !*error->message)
        error_set(error, "cannot write %s: %s", path, strerror(file->failure));
    vec_free(&file->pending);
    free(path);
}

void add_place(struct buffer *out, const struct run_place *place)
{
    buffer_format(out, "%s:%u", place->file ? place->file : "unknown", place->at.line);
}

static char *open_table(struct output *file, const struct tables *tables, const char *part,
                        const char *kind, const char *header)
{
    char *name = xformat("%s_%s_exe%s.csv", part, kind, tables->suffix);
    char *path = part_file_open(file, tables->folder, part, name);
    buffer_add_text(&file->pending, header);
    free(name);
    return path;
}

static void add_figures(struct buffer *out, const struct tables *tables, double calls,
                        double cycles)
{
    int64_t whole = cell_rounded(cycles).integer;
    buffer_format(out, ",%.0f,%lld,%.6f", calls, (long long)whole,
                  (double)whole / tables->run->chip.clock_mhz);
}

static void add_detail(struct buffer *out, const struct run_code *code,
                       const struct run_instruction *instruction,
                       const struct instruction_cost *cost)
{
    static const char *const counts[] = {INSTRUCTION_COUNTS(KEY_AND_COMMA)};
    static const char *const stalls[] = {STALLS(KEY_AND_COMMA)};
    struct buffer text = {0};
    buffer_add_text(&text, "ptx:");
    for (const char *at = instruction->text; *at; at++)
        buffer_add(&text, at, *at != ',');
    buffer_format(&text, ",line:%u", code->places.items[instruction->at.shown_place].at.line);
    for (int i = COUNT_sectors; i < INSTRUCTION_COUNT_COUNT; i++)
        if (cost->counts[i])
            buffer_format(&text, ",%s:%.0f", counts[i], cost->counts[i]);
    for (int i = 0; i < STALL_COUNT; i++)
        if (cost->cycles[i] >= 0.5)
            buffer_format(&text, ",%s:%.0f", stalls[i], cost->cycles[i]);
    buffer_add_char(out, ',');
    text_add_csv(out, buffer_text(&text));
    buffer_add_char(out, '\n');
    vec_free(&text);
}

static void write_lines(const struct tables *tables, const char *part, struct tally *lines)
{
    struct output file;
    char *path =
        open_table(&file, tables, part, "code", "code,call_count,cycles,running_time(us)\n");
    tally_sort(lines);
    vec_each (line, &lines->rows) {
        text_add_csv(&file.pending, line->texts[0]);
        add_figures(&file.pending, tables, line->sums[CALLS], line->sums[CYCLES]);
        buffer_add_char(&file.pending, '\n');
    }
    part_file_close(&file, path, tables->error);
}

static void write_part(const struct tables *tables, const struct run_code *code,
                       const struct run_core *core, uint32_t part)
{
    struct part_name name = part_name(core->number, part);
    struct output file = {0};
    struct tally lines = {0};
    struct buffer text = {0};
    struct dumped_cost each;
    char *path = NULL;
    struct view costs = core->costs;
    for (const struct run_instruction *instruction;
         (instruction = next_cost(&costs, code, &each));) {
        if (part_of(instruction, each.scheduler) != part)
            continue;
        if (!path)
            path = open_table(&file, tables, name.text, "instr",
                              "instr,addr,pipe,call_count,cycles,running_time(us),detail\n");
        double calls = each.cost.counts[COUNT_executed];
        double cycles = (double)cell_rounded(instruction_cycles(&each.cost)).integer;
        struct view mnemonic = instruction_mnemonic(instruction);
        text.count = 0;
        buffer_add(&text, mnemonic.at, mnemonic.size);
        text_add_csv(&file.pending, buffer_text(&text));
        buffer_format(&file.pending, ",%u,%s", each.instruction * INSTRUCTION_BYTES,
                      pipe_names[instruction->at.pipe]);
        add_figures(&file.pending, tables, calls, cycles);
        add_detail(&file.pending, code, instruction, &each.cost);
        text.count = 0;
        add_place(&text, &code->places.items[instruction->at.shown_place]);
        struct tally_row *line =
            tally_find(&lines, (const char *[TALLY_TEXTS]){buffer_text(&text)});
        line->sums[CALLS] += calls;
        line->sums[CYCLES] += cycles;
    }
    if (path) {
        part_file_close(&file, path, tables->error);
        write_lines(tables, name.text, &lines);
    }
    tally_free(&lines);
    vec_free(&text);
}

/* Launches are a millisecond apart, so that names differ and sort in order. */
static void set_suffix(struct tables *tables, int64_t launch)
{
    int64_t ms = tables->run->origin / 1000000 + launch;
    struct tm local;
    size_t size = strftime(tables->suffix, sizeof tables->suffix, "_%Y%m%d%H%M%S",
                           localtime_r(&(time_t){ms / 1000}, &local));
    snprintf(tables->suffix + size, sizeof tables->suffix - size, "%03d", (int)(ms % 1000));
}

bool write_core_tables(const struct run *run, const char *folder, struct error *error)
{
    struct tables tables = {run, folder, error};
    struct output index;
    int64_t launches = 0, launch = 0;
    *error->message = '\0';
    char *path = part_file_open(&index, folder, NULL, "../dump/launches.csv");
    buffer_add_text(&index.pending, "suffix,pid,start(us),cycles,kernel\n");
    vec_each (process, &run->processes)
        vec_each (work, &process->works)
            launches += work->cores.count > 0;
    vec_each (process, &run->processes)
        vec_each (work, &process->works) {
            if (!work->cores.count)
                continue;
            if (launches > 1)
                set_suffix(&tables, launch++);
            buffer_format(&index.pending, "%s,%lld,%.3f,%.0f,", tables.suffix + (launches > 1),
                          (long long)process->pid, (double)work->is.start / 1000, work->is.cycles);
            text_add_csv(&index.pending, code_of(process, work)->name);
            buffer_add_char(&index.pending, '\n');
            vec_each (core, &work->cores)
                for (uint32_t part = 0; part < CORE_PARTS; part++)
                    write_part(&tables, code_of(process, work), core, part);
        }
    part_file_close(&index, path, error);
    return !*error->message;
}
