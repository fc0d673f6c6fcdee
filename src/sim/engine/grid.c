#include <stdatomic.h>
#include <stdio.h>

#include "sim/engine/warp.h"

enum { FEW_BLOCKS = 64 };

struct crew_member {
    struct worker worker;
    pthread_t thread;
    VEC(struct block *) blocks; /* the first so many are running, and the rest are spare */
    size_t running;
};

static void add_coordinates(struct buffer *out, const char *what, uint64_t index,
                            struct dimensions dimensions)
{
    const uint32_t *sides = dimensions.sides;
    buffer_format(out, "%s (%u,%u,%u)", what, (uint32_t)(index % sides[0]),
                  (uint32_t)(index / sides[0] % sides[1]), (uint32_t)(index / sides[0] / sides[1]));
}

void warp_fault(struct warp *warp, const struct op *op, unsigned lane, enum fault fault,
                const char *format, ...)
{
    struct block *block = warp->block;
    struct grid *grid = block->grid;
    const struct source_place *place = program_place_of(grid->program, op);
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    char *what = xvformat(format, arguments);
    va_end(arguments);
    add_coordinates(&text, "block", block->index, grid->blocks);
    add_coordinates(&text, ", thread", warp->index * LANES + lane, grid->threads);
    if (place->file)
        buffer_format(&text, ", at %s:%u: %s", place->file, place->line, what);
    else
        buffer_format(&text, ", at line %u of the PTX (build with -lineinfo for the source's): %s",
                      op->ptx_line, what);
    pthread_mutex_lock(&grid->lock);
    if (block->index < grid->failed_block) {
        grid->failed_block = block->index;
        grid->fault = fault;
        error_set(&grid->cause, "%s", buffer_text(&text));
    }
    pthread_mutex_unlock(&grid->lock);
    vec_free(&text);
    free(what);
    longjmp(block->worker->escape, 1);
}

static struct block *create_block(struct worker *worker)
{
    struct grid *grid = worker->grid;
    uint32_t warps = grid_warps_per_block(grid);
    struct block *block = xcalloc(1, sizeof *block + warps * sizeof(struct warp));
    *block = (struct block){worker, grid, .shared = xmalloc(grid_shared_bytes(grid) + 1),
                            grid_shared_bytes(grid), warps};
    for (uint32_t i = 0; i < warps; i++)
        block->warps[i] = (struct warp){{NULL, grid->program->constants.items},
                                        block,
                                        .index = i,
                                        .kernel.function = grid->program->kernel};
    return block;
}

static struct traced_block *find_traced(const struct grid *grid, uint64_t index)
{
    struct traced_block *blocks = grid->sample ? grid->sample->blocks.items : NULL;
    for (size_t low = 0, high = blocks ? grid->sample->blocks.count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (blocks[middle].index == index)
            return &blocks[middle];
        if (blocks[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* False if there are no more. */
static bool admit_block(struct crew_member *member)
{
    struct grid *grid = member->worker.grid;
    uint64_t index = atomic_fetch_add(&grid->next_block, 1);
    while (grid->runs_only_sample && index < grid->blocks_to_run && index >= grid_wave(grid) &&
           !find_traced(grid, index))
        index = atomic_fetch_add(&grid->next_block, 1);
    if (index >= grid->blocks_to_run || index > grid->failed_block)
        return false;
    if (member->running == member->blocks.count)
        *vec_push(&member->blocks) = create_block(&member->worker);
    struct block *block = member->blocks.items[member->running++];
    struct traced_block *traced = find_traced(grid, index);
    block->index = index;
    block->instructions = 0;
    block->live_warps = block->warp_count;
    block->is_in_first_wave = grid->sample && index < grid_wave(grid);
    memset(block->shared, 0, block->shared_bytes);
    memset(block->barriers, 0, sizeof block->barriers);
    if (traced)
        traced->warps = xcalloc(block->warp_count, sizeof *traced->warps);
    for (struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        warp->trace = traced ? &traced->warps[warp->index] : NULL;
        if (traced)
            warp->trace->limit = traced->limit / block->warp_count + 1;
        warp_start(warp);
    }
    return true;
}

/* Until it has ended, or only waits for another block. */
static void run_block(struct block *block)
{
    for (bool has_moved = true; has_moved && block->live_warps;) {
        uint64_t before = block->instructions;
        has_moved = false;
        for (struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
            has_moved |= warp->live && warp->barrier == NOWHERE && warp_run(warp);
        if (block->instructions == before && !has_moved)
            block_report_deadlock(block);
    }
}

static void note_length(const struct block *block)
{
    if (block->grid->block_instructions)
        block->grid->block_instructions[block->index] = block->instructions;
}

/* One block at a time; but while all that are running wait, more are let in, as on a GPU. */
static void run_blocks(struct crew_member *member)
{
    const struct grid *grid = member->worker.grid;
    size_t capacity = grid_wave(grid);
    while ((member->running < capacity && admit_block(member)) || member->running) {
        struct block **blocks = member->blocks.items;
        bool is_full = member->running == capacity || grid->next_block >= grid->blocks_to_run;
        for (size_t i = is_full || member->running < FEW_BLOCKS ? 0 : member->running - 1;
             i < member->running;) {
            struct block *block = blocks[i];
            run_block(block);
            if (block->live_warps) {
                i++;
                continue;
            }
            note_length(block);
            memmove(blocks + i, blocks + i + 1, (--member->running - i) * sizeof *blocks);
            blocks[member->running] = block;
        }
    }
}

static void *work(void *context)
{
    struct crew_member *member = context;
    if (!setjmp(member->worker.escape))
        run_blocks(member);
    for (size_t i = 0; i < member->blocks.count; i++) {
        struct block *block = member->blocks.items[i];
        if (i < member->running)
            note_length(block);
        for (struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
            warp_free_calls(warp);
            free(warp->kernel.registers);
            free(warp->locals);
        }
        free(block->shared);
        free(block);
    }
    vec_free(&member->blocks);
    return NULL;
}

void grid_run(struct grid *grid)
{
    size_t segments = grid->program->segments.count;
    size_t count = grid->program->needs_order ? 1 : MAX(MIN(grid->workers, grid->blocks_to_run), 1),
           started = 1;
    struct crew_member *crew = xcalloc(count, sizeof *crew);
    grid->failed_block = UINT64_MAX;
    grid->block_instructions = grid->sample ? xcalloc(grid->blocks_to_run, sizeof(uint64_t)) : NULL;
    pthread_mutex_init(&grid->lock, NULL);
    vec_each (region, &grid->memory->regions)
        region->is_touched = false;
    for (size_t i = 0; i < count; i++)
        crew[i].worker = (struct worker){grid, xcalloc(segments + 8, sizeof(struct segment_count))};
    while (started < count &&
           pthread_create(&crew[started].thread, NULL, work, &crew[started]) == 0)
        started++;
    work(crew);
    grid->counts = crew->worker.counts;
    for (size_t i = 1; i < count; i++) {
        if (i < started)
            pthread_join(crew[i].thread, NULL);
        for (size_t segment = 0; segment < segments; segment++) {
            grid->counts[segment].warps += crew[i].worker.counts[segment].warps;
            grid->counts[segment].lanes += crew[i].worker.counts[segment].lanes;
        }
        free(crew[i].worker.counts);
    }
    fflush(stdout);
    free(crew);
}
