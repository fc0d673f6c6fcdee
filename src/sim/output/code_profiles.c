/* Adds up each kernel's timed launches, as model/simulation.h describes. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "sim/output/output.h"
#include "symbols/demangle.h"

struct args {
    struct model *model;
    VEC(struct arg) list;
};

uint32_t *add_code_stacks(struct model *model, const struct run_code *code)
{
    uint32_t *stacks = xcalloc(code->places.count + 1, sizeof *stacks);
    struct demangler demangler = {0};
    for (size_t i = 1; i < code->places.count; i++) {
        const struct run_place *place = &code->places.items[i];
        bool is_named = place->function && *place->function;
        stacks[i] = model_stack(
            model, place->at.caller < i ? stacks[place->at.caller] : 0,
            &(struct location){is_named ? demangle(&demangler, place->function) : code->name,
                               .file = place->file, .line = place->at.line});
    }
    demangler_free(&demangler);
    return stacks;
}

static void add_number(struct args *args, const char *key, double value)
{
    *vec_push(&args->list) =
        (struct arg){model_string(args->model, key), ARG_REAL, double_bits(value)};
}

static void add_numbers(struct args *args, const char *const *keys, const double *values,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i])
            add_number(args, keys[i], values[i]);
}

static void add_text(struct args *args, const char *key, const char *text)
{
    if (text)
        *vec_push(&args->list) = model_text_arg(args->model, key, text);
}

static void add_instant(struct args *args, uint32_t track, const char *name, uint32_t stack)
{
    model_instant(args->model,
                  &(struct event){track, model_label(args->model, (struct label){name, "sim"}),
                                  stack, KIND_RESOURCE, .args = args->list.items,
                                  .arg_count = args->list.count});
    args->list.count = 0;
}

static void add_source(struct args *args, uint32_t track, const char *path)
{
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size < TEXT_LIMIT
            ? open(path, O_RDONLY | O_CLOEXEC)
            : -1;
    if (fd < 0)
        return;
    char *text = xcalloc(status.st_size + 1, 1);
    if (file_read_at(fd, text, status.st_size, 0)) {
        add_text(args, "file", path);
        add_text(args, "text", text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0));
        add_instant(args, track, "source", 0);
    }
    free(text);
    close(fd);
}

static void add_instructions(struct args *args, uint32_t track, const struct run_code *code,
                             const struct instruction_cost *costs, const uint32_t *stacks)
{
    static const char *const keys[] = {INSTRUCTION_COUNTS(KEY_AND_COMMA) STALLS(KEY_AND_COMMA)};
    struct interner files = {0};
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct run_instruction *instruction = &code->instructions.items[i];
        const struct run_place *place = &code->places.items[instruction->at.shown_place];
        if (!*instruction->text && !costs[i].counts[COUNT_executed])
            continue;
        add_text(args, "text", instruction->text);
        add_text(args, "pipe", pipe_names[instruction->at.pipe]);
        add_text(args, "file", interner_keep(&files, place->file));
        add_number(args, "line", place->at.line);
        add_number(args, "address", (double)i * INSTRUCTION_BYTES);
        add_numbers(args, keys, costs[i].counts, INSTRUCTION_COUNT_COUNT);
        add_numbers(args, keys + INSTRUCTION_COUNT_COUNT, costs[i].cycles, STALL_COUNT);
        add_instant(args, track, "instruction", stacks[instruction->at.place]);
    }
    vec_each (file, &files.entries)
        add_source(args, track, file->bytes);
    interner_free(&files);
}

static void add_launch(double *figures, double *totals, const struct run *run,
                       const struct dumped_work *work)
{
    figures[FIGURE_launches]++;
    figures[FIGURE_sampled_launches] += work->timed_instructions < work->instructions;
    figures[FIGURE_time] += (double)(work->end - work->start);
    figures[FIGURE_cycles] += work->cycles;
    figures[FIGURE_instructions] += work->instructions;
    figures[FIGURE_blocks] += (double)work->grid[0] * work->grid[1] * work->grid[2];
    figures[FIGURE_timed_blocks] += work->timed_blocks;
    figures[FIGURE_occupancy] +=
        (work->occupancy - figures[FIGURE_occupancy]) / figures[FIGURE_launches];
    figures[FIGURE_dram_peak] = run->chip.dram_gb_per_s * 1e9;
    for (int i = 0; i < TOTAL_COUNT; i++)
        totals[i] += work->totals[i];
}

void add_code_profiles(struct model *model, const struct run *run,
                       const struct run_process *process, uint32_t parent, uint32_t *const *stacks)
{
    static const char *const keys[] = {KERNEL_FIGURES(KEY_AND_COMMA) TRAFFIC(KEY_AND_COMMA)
                                           RESOURCES(KEY_AND_COMMA)};
    struct args args = {model};
    for (size_t number = 0; number < process->codes.count; number++) {
        const struct run_code *code = &process->codes.items[number];
        struct instruction_cost *costs = xcalloc(code->instructions.count + 1, sizeof *costs), cost;
        double figures[FIGURE_COUNT + TOTAL_COUNT] = {0};
        vec_each (work, &process->works) {
            if (!work->is.is_timed || code_of(process, work) != code)
                continue;
            add_launch(figures, figures + FIGURE_COUNT, run, &work->is);
            struct view in = work->costs;
            for (size_t i = 0; i < code->instructions.count && view_copy(&in, &cost, sizeof cost);
                 i++)
                instruction_cost_add(&costs[i], &cost, 1);
        }
        if (figures[FIGURE_launches]) {
            uint32_t track =
                model_add_named_track(model, parent, SIMULATED_CODE_ROW, code->name, TRACK_FOLDED);
            add_numbers(&args, keys, figures, COUNT_OF(figures));
            add_instant(&args, track, "kernel", 0);
            add_instructions(&args, track, code, costs, stacks[number]);
        }
        free(costs);
    }
    vec_free(&args.list);
}
