/* Checks a launch, runs it, and dumps its profile if it is among those chosen. */
#include <fnmatch.h>
#include <regex.h>

#include "analysis/names.h"
#include "base/clock.h"
#include "model/occupancy.h"
#include "sim/cuda/api.h"
#include "sim/timing/estimate.h"
#include "symbols/demangle.h"

enum { MOST_THREADS = 1024, USUAL_SHARED = 48 * KIB, MOST_SIDE = 65535, DEEPEST_BLOCK = 64 };
/* A long loop would fill the disk with files for each core. */
enum { MOST_CORES_SHOWN = 1024, MOST_LAUNCHES_SHOWN = 64, MOST_CHARTS = 10 };

static struct demangler demangler;
static int64_t matches, cores_shown, launches_shown, charted;
static uint32_t last_code;

static struct occupancy occupancy_with(const struct kernel *kernel, uint64_t threads,
                                       size_t dynamic_shared)
{
    const struct chip *chip = &gpu.chip;
    struct multiprocessor core = {(uint32_t)chip->architecture / 10,
                                  (uint32_t)chip->architecture % 10,
                                  (uint32_t)chip->warps,
                                  (uint32_t)chip->blocks,
                                  (uint32_t)chip->registers,
                                  (uint32_t)chip->shared_kib * (uint32_t)KIB};
    return occupancy_of(&core, (struct block_needs){threads, kernel->program->registers,
                                                    kernel->program->shared_bytes +
                                                        MIN(dynamic_shared, UINT32_MAX)});
}

static uint32_t most_threads(const struct kernel *kernel)
{
    const struct program *program = kernel->program;
    uint32_t most =
        program->module->functions.items[program->kernel - program->functions].most_threads;
    for (most = most ? MIN(most, MOST_THREADS) : MOST_THREADS;
         most > LANES && !occupancy_with(kernel, most, 0).blocks;)
        most -= LANES;
    return most;
}

static uint32_t most_dynamic_shared(const struct kernel *kernel)
{
    return kernel->most_dynamic_shared
               ? kernel->most_dynamic_shared
               : USUAL_SHARED - MIN(kernel->program->shared_bytes, USUAL_SHARED);
}

/* In the order of the driver's CUfunction_attribute. */
int kernel_attribute(int *value, int attribute, const void *function)
{
    struct kernel *kernel;
    int status = kernel_find(&kernel, function);
    if (status)
        return status;
    const struct program *program = kernel->program;
    const uint32_t values[16] = {most_threads(kernel),
                                 program->shared_bytes,
                                 0,
                                 program->kernel->frame_bytes,
                                 program->registers,
                                 program->module->target,
                                 (uint32_t)gpu.chip.architecture,
                                 0,
                                 most_dynamic_shared(kernel),
                                 UINT32_MAX};
    return (size_t)attribute < COUNT_OF(values) ? ANSWER(value, (int)values[attribute])
                                                : CUDA_INVALID_VALUE;
}

int kernel_set_attribute(const void *function, int attribute, int value)
{
    enum { MOST_DYNAMIC_SHARED = 8 };
    struct kernel *kernel;
    int status = kernel_find(&kernel, function);
    if (status || attribute != MOST_DYNAMIC_SHARED)
        return status;
    if (value < 0 ||
        (double)value + kernel->program->shared_bytes > (gpu.chip.shared_kib - 1) * KIB)
        return CUDA_INVALID_VALUE;
    kernel->most_dynamic_shared = (uint32_t)value;
    return CUDA_SUCCESS;
}

int kernel_occupancy(int *blocks, const void *function, int threads, size_t dynamic_shared)
{
    struct kernel *kernel;
    return THEN(
        kernel_find(&kernel, function),
        ANSWER(blocks, (int)occupancy_with(kernel, (uint64_t)threads, dynamic_shared).blocks));
}

static int check_shape(const struct kernel *kernel, const struct launch_request *request)
{
    const uint32_t *blocks = request->blocks.sides, *threads = request->threads.sides;
    const char *name = demangle(&demangler, kernel->name);
    uint64_t count = MAX(threads[0], threads[1]) > MOST_THREADS || threads[2] > DEEPEST_BLOCK
                         ? UINT64_MAX
                         : volume_of(request->threads);
    if (!count || count > MOST_THREADS || blocks[0] > INT32_MAX ||
        MAX(blocks[1], blocks[2]) > MOST_SIDE || !volume_of(request->blocks))
        return tell(
            CUDA_INVALID_CONFIGURATION, false, "launch_refused",
            "%s was not launched: no GPU takes a grid of (%u,%u,%u) blocks of (%u,%u,%u) threads",
            name, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2]);
    if (request->dynamic_shared > most_dynamic_shared(kernel))
        return tell(
            CUDA_INVALID_VALUE, false, "launch_refused",
            "%s was not launched: it asks for %zu bytes of dynamic shared memory, and may have %u",
            name, request->dynamic_shared, most_dynamic_shared(kernel));
    uint32_t resident = occupancy_with(kernel, count, request->dynamic_shared).blocks;
    if (!resident || count > most_threads(kernel))
        return tell(CUDA_OUT_OF_RESOURCES, false, "launch_refused",
                    "%s was not launched: with its registers, shared memory and bounds, a block "
                    "cannot have %u threads",
                    name, (uint32_t)count);
    if (request->is_cooperative &&
        (double)volume_of(request->blocks) > resident * gpu.chip.multiprocessors)
        return tell(CUDA_COOPERATIVE_TOO_LARGE, false, "launch_refused",
                    "%s was not launched: the chip cannot hold all its blocks at once", name);
    return CUDA_SUCCESS;
}

static bool copy_packed(char *parameters, size_t size, void **packed)
{
    enum { BUFFER = 1, BUFFER_SIZE };
    const void *buffer = NULL;
    for (; packed && *packed; packed += 2) {
        buffer = (uintptr_t)*packed == BUFFER ? packed[1] : buffer;
        size = (uintptr_t)*packed == BUFFER_SIZE ? MIN(size, *(const size_t *)packed[1]) : size;
    }
    return buffer && memcpy(parameters, buffer, size);
}

int launch_prepare(struct task *task, const struct launch_request *request)
{
    struct kernel *kernel;
    int status = THEN(kernel_find(&kernel, request->function), check_shape(kernel, request));
    if (status)
        return status;
    const struct program *program = kernel->program;
    const struct extents *list = &program->kernel->parameters;
    char *parameters = xcalloc(program->parameter_bytes + 1, 1);
    for (size_t i = 0; request->arguments && i < list->count; i++)
        memcpy(parameters + list->items[i].offset, request->arguments[i], list->items[i].size);
    if (list->count && !request->arguments &&
        !copy_packed(parameters, program->parameter_bytes, request->packed)) {
        free(parameters);
        return CUDA_INVALID_VALUE;
    }
    *task = (struct task){WORK_KERNEL,
                          kernel,
                          request->blocks,
                          request->threads,
                          request->dynamic_shared,
                          request->is_cooperative,
                          parameters};
    return CUDA_SUCCESS;
}

int launch(const struct launch_request *request, const void *queue)
{
    struct task task;
    return THEN(launch_prepare(&task, request), queue_submit(queue, task));
}

int launch_check_attributes(const void *attributes, unsigned count, bool *is_cooperative)
{
    enum { COOPERATIVE = 2, CLUSTER = 4 };
    const struct {
        uint32_t id, padding, values[16];
    } *each = attributes;
    for (; count--; each++) {
        *is_cooperative |= each->id == COOPERATIVE && each->values[0];
        if (each->id == CLUSTER && each->values[0] * each->values[1] * each->values[2] > 1)
            return tell(CUDA_NOT_SUPPORTED, true, "unsupported",
                        "the simulator does not support clusters of blocks");
    }
    return CUDA_SUCCESS;
}

static bool matches_any(const char *patterns, const char *name)
{
    bool matches_one = false;
    regex_t expression;
    if (strncmp(patterns, "regex:", 6) == 0 &&
        regcomp(&expression, patterns + 6, REG_EXTENDED | REG_NOSUB) == 0) {
        matches_one = regexec(&expression, name, 0, NULL, 0) == 0;
        regfree(&expression);
        return matches_one;
    }
    char *copy = xstrdup(patterns), *rest = copy;
    for (const char *pattern; (pattern = strsep(&rest, "|"));)
        matches_one |= fnmatch(pattern, name, 0) == 0 || strcmp(pattern, name) == 0;
    free(copy);
    return matches_one;
}

static bool is_chosen(const struct kernel *kernel)
{
    const char *patterns = getenv(SIM_KERNELS), *full = demangle(&demangler, kernel->name);
    struct view base = kernel_base_name(full);
    char *name = xformat("%.*s", (int)base.size, base.at);
    bool is_named = !patterns || matches_any(patterns, name) ||
                    (strncmp(patterns, "regex:", 6) != 0 &&
                     (matches_any(patterns, full) || matches_any(patterns, kernel->name)));
    free(name);
    int64_t place = is_named ? matches++ - gpu.settings[SETTING_SKIP] : -1;
    return place >= 0 && place < gpu.settings[SETTING_COUNT];
}

static void add_view(struct buffer *out, struct view text)
{
    char *copy = xformat("%.*s", (int)text.size, text.at);
    buffer_add_string(out, copy);
    free(copy);
}

static void dump_code(struct kernel *kernel)
{
    const struct program *program = kernel->program;
    struct buffer out = {0};
    buffer_add(&out,
               &(struct dumped_code){(uint32_t)program->places.count, (uint32_t)program->ops.count},
               sizeof(struct dumped_code));
    buffer_add_string(&out, kernel->name);
    vec_each (place, &program->places) {
        buffer_add(&out, &(struct dumped_place){place->line, place->caller},
                   sizeof(struct dumped_place));
        buffer_add_string(&out, place->file);
        add_view(&out, place->function);
    }
    vec_each (op, &program->ops) {
        struct dumped_instruction instruction = {
            op->location, (uint32_t)(program_place_of(program, op) - program->places.items),
            op->opcode == OP_LOAD && !op->slots && op->fused ? PIPE_SCALAR : pipe_of(op->cost)};
        buffer_add(&out, &instruction, sizeof instruction);
        add_view(&out, op_has(op, FLAG_IMPLIED) ? view_of("", 0) : op->text);
    }
    dump_add(DUMP_CODE, &out);
    vec_free(&out);
    kernel->code = ++last_code;
}

static void dump_core(void *program, uint32_t number, const struct core_run *run)
{
    struct dumped_core core = {number, 0, (uint32_t)run->chart.count};
    struct buffer out = {0};
    buffer_grow(&out, sizeof core);
    for (uint32_t i = 0; i < ((const struct program *)program)->ops.count * SCHEDULERS; i++)
        if (run->costs[i].counts[COUNT_executed] || instruction_cycles(&run->costs[i])) {
            buffer_add(&out, &(struct dumped_cost){i / SCHEDULERS, i % SCHEDULERS, run->costs[i]},
                       sizeof(struct dumped_cost));
            core.costs++;
        }
    buffer_add(&out, run->chart.items, run->chart.count * sizeof *run->chart.items);
    memcpy(out.items, &core, sizeof core);
    dump_add(DUMP_CORE, &out);
    vec_free(&out);
    cores_shown++;
    charted += (int64_t)run->chart.count;
}

static struct timing_options timing_options_for(const struct kernel *kernel)
{
    int64_t limit = gpu.settings[SETTING_CHART];
    bool is_shown = cores_shown < MOST_CORES_SHOWN && launches_shown++ < MOST_LAUNCHES_SHOWN;
    if (!is_shown || charted > (MOST_CHARTS - 1) * limit)
        tell(0, false, "many_launches",
             "later launches are timed, but have no %s; --kernel-name and --launch-skip choose "
             "others",
             is_shown ? "pipeline charts" : "files for each core");
    return (struct timing_options){
        getenv(SIM_CORES), is_shown ? (size_t)MAX(MIN(limit, MOST_CHARTS * limit - charted), 0) : 0,
        gpu.settings[SETTING_WARM], is_shown ? dump_core : NULL, kernel->program};
}

static void provide_for(struct grid *grid, const struct task *task)
{
    enum { WORKSPACE_BYTES = 256 };
    static char *workspace;
    const struct program *program = grid->program;
    if (task->is_cooperative && (workspace || (workspace = device_memory_take(
                                                   &gpu.memory, WORKSPACE_BYTES, MEMORY_DEVICE))))
        grid->workspace = (uintptr_t)memset(workspace, 0, WORKSPACE_BYTES);
    for (size_t i = 0; !gpu.memory.heap && i < program->module->functions.count; i++)
        if (program->functions[i].builtin == BUILTIN_MALLOC)
            gpu.memory.heap = device_memory_take(&gpu.memory, gpu.memory.heap_size, MEMORY_DEVICE);
}

static void tell_outcome(const struct kernel *kernel, const struct grid *grid)
{
    struct view name = kernel_base_name(demangle(&demangler, kernel->name));
    const struct source_place *place =
        grid->split_barrier
            ? program_place_of(grid->program, &grid->program->ops.items[grid->split_barrier - 1])
            : NULL;
    if (place)
        tell(0, false, "split_barrier",
             "in kernel %.*s, at %s:%u, some threads wait at this barrier while others wait at "
             "another; CUDA leaves that undefined",
             WORD(name), place->file ? place->file : "an unknown line", place->line);
    if (grid->fault)
        gpu.fault = tell((int)grid->fault, true,
                         grid->fault == FAULT_TIMEOUT       ? "timeout"
                         : grid->fault == FAULT_UNSUPPORTED ? "unsupported"
                                                            : "kernel_fault",
                         "in kernel %.*s, %s", WORD(name), grid->cause.message);
}

void launch_run(const struct task *task, struct dumped_work *work, struct buffer *costs)
{
    struct kernel *kernel = task->kernel;
    const struct program *program = kernel->program;
    struct occupancy occupancy =
        occupancy_with(kernel, volume_of(task->threads), task->dynamic_shared);
    struct grid grid = {program,
                        &gpu.memory,
                        task->blocks,
                        task->threads,
                        (uint32_t)task->dynamic_shared,
                        task->parameters,
                        .resident = occupancy.blocks,
                        (uint32_t)gpu.settings[SETTING_THREADS],
                        .blocks_to_run = volume_of(task->blocks)};
    struct timing_options options = {0};
    struct sample sample = {0};
    if (!kernel->code)
        dump_code(kernel);
    if ((work->is_timed = is_chosen(kernel))) {
        grid.runs_only_sample = gpu.settings[SETTING_SAMPLE_ONLY];
        options = timing_options_for(kernel);
        sample_plan(&sample, &grid, &options);
    }
    provide_for(&grid, task);
    grid.deadline = gpu.settings[SETTING_TIMEOUT]
                        ? clock_ns(CLOCK_MONOTONIC) + gpu.settings[SETTING_TIMEOUT]
                        : 0;
    grid_run(&grid);
    tell_outcome(kernel, &grid);
    struct estimate estimate = estimate_time(&grid, &options);
    *work = (struct dumped_work){
        work->form,
        work->stream,
        0,
        (int64_t)(gpu.chip.launch_us * 1000 + estimate.cycles * 1000 / gpu.chip.clock_mhz),
        work->awaited,
        .code = kernel->code,
        .registers = program->registers,
        program->shared_bytes,
        grid.dynamic_shared,
        occupancy.blocks,
        work->is_timed,
        grid.fault,
        occupancy.percent,
        estimate.cycles,
        estimate.instructions,
        estimate.timed_instructions,
        (double)estimate.timed_blocks};
    memcpy(work->grid, task->blocks.sides, sizeof work->grid);
    memcpy(work->block, task->threads.sides, sizeof work->block);
    memcpy(work->totals, estimate.totals, sizeof work->totals);
    buffer_add(costs, estimate.costs,
               work->is_timed ? program->ops.count * sizeof *estimate.costs : 0);
    sample_free(&sample, &grid);
    free(estimate.costs);
    free(grid.counts);
    free(grid.block_instructions);
}
