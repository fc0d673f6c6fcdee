#include "record/stacks.h"

#include <sys/resource.h>

#include "record/cpu/perf.h"
#include "record/python/mixing.h"
#include "record/recording.h"

#define SPACE_GOES_STALE (250 * NS_PER_MS)

enum { MOST_KNOWN = 1 << 20, PAUSES_PER_READING = 30 };

static void note_unreadable(void *model, const char *path)
{
    model_diagnose(model, DIAGNOSTIC(NOTE, "symbols", "binary_unreadable", .count = 1),
                   "%s was deleted or replaced, or cannot be read; its frames have no names", path);
}

void stacks_init(struct recording *recording)
{
    struct stacks *stacks = &recording->stacks;
    stacks->modules =
        (struct modules){recording->options->debug_folders, note_unreadable, recording->model};
    stacks->python.modules = &stacks->modules;
    stacks->kernel = modules_plain_site(&stacks->modules, "[kernel]", NULL, 0);
    stacks->truncated = modules_plain_site(&stacks->modules, "[truncated]", NULL, 0);
    stacks->unknown = modules_plain_site(&stacks->modules, NULL, NULL, 0);
    stacks->origin = -timebase_offset_of(&recording->timebase, CLOCK_REALTIME);
}

static bool weighs_cycles(const struct recording *recording)
{
    return recording->perf && perf_samples_cycles(recording->perf);
}

/* A thread that ends within a tick, or that blocks their signal, escapes the timers. */
static void note_timer_rate(struct recording *recording)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    double sampled = (double)recording->stacks.sampled_weight / (double)NS_PER_S;
    double seconds =
        MAX(sampled, (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                         (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6);
    double rate = (double)recording->stacks.samples / seconds;
    model_set_meta(recording->model, "sample_rate", "%.0f", rate);
    model_diagnose(recording->model, DIAGNOSTIC(NOTE, "cpu", "sample_rate", .count = 1),
                   "the timers took %.0f samples for each second of CPU time, and these stand for "
                   "%.0f%% of it",
                   rate, 100 * sampled / seconds);
}

void stacks_finish(struct recording *recording)
{
    struct stacks *stacks = &recording->stacks;
    if (stacks->samples && !recording->perf && !recording->model->store->is_spool &&
        !recording->model->store->is_frozen)
        note_timer_rate(recording);
    vec_free(&stacks->walk.sites);
    vec_free(&stacks->walk.stack_pointers);
    python_places_free(&stacks->python);
    map_free(&stacks->known, NULL);
    modules_free(&stacks->modules);
}

bool stacks_come_from_probes(const struct recording *recording)
{
    const struct record_options *options = recording->options;
    return options->sampling.scope != SAMPLE_NOTHING || options->tracks_gpu_memory ||
           (options->sources & ~(1U << WIRE_SOURCE_NVTX));
}

int64_t stacks_wall_time(const struct recording *recording, int64_t ts)
{
    return recording->stacks.origin + ts;
}

static size_t most_frames(const struct recording *recording, enum wire_stack_use use)
{
    enum { OWN_FRAMES = 8 };
    const struct record_options *options = recording->options;
    if (use == WIRE_STACK_OF_SAMPLE && options->sampling.unwinding == UNWIND_NOTHING)
        return 1;
    return options->stack_depths[use] + OWN_FRAMES;
}

void stacks_walk_sample(struct image *image, struct registers *registers,
                        const struct stack_copy *copy)
{
    address_space_walk(&image->space, registers, false, copy,
                       most_frames(image->recording, WIRE_STACK_OF_SAMPLE),
                       &image->recording->stacks.walk);
}

void stacks_walk_addresses(struct image *image, const uint64_t *addresses, size_t count,
                           bool is_cut)
{
    struct walk *walk = &image->recording->stacks.walk;
    walk->sites.count = walk->stack_pointers.count = 0;
    walk->is_cut = is_cut;
    for (size_t i = 0; i < count; i++) {
        const struct site *site = address_space_site(&image->space, addresses[i] - (i > 0));
        if (!site)
            break;
        *vec_push(&walk->sites) = site;
    }
}

/* Reading a large process takes milliseconds, so it is done the more rarely. */
static bool read_space(struct image *image, int64_t pause)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < image->next_space_reading + pause || image->has_ended)
        return false;
    address_space_read(&image->space, image->is_watched);
    int64_t done = clock_ns(CLOCK_MONOTONIC);
    image->next_space_reading = done + PAUSES_PER_READING * (done - now);
    return true;
}

static void walk_copy(struct image *image, const struct wire_stack *stack, struct view bytes)
{
    struct registers registers = {.known = 0};
    bool is_sample = stack->use == WIRE_STACK_OF_SAMPLE;
    if (is_sample)
        registers_set(&registers, REGISTER_LINK == REGISTER_PC ? REGISTER_BASE : REGISTER_LINK,
                      stack->other);
    registers_set(&registers, REGISTER_PC, stack->pc);
    registers_set(&registers, REGISTER_SP, stack->sp);
    registers_set(&registers, REGISTER_FP, stack->fp);
    address_space_walk(&image->space, &registers, !is_sample,
                       &(struct stack_copy){stack->sp, bytes},
                       most_frames(image->recording, (enum wire_stack_use)stack->use),
                       &image->recording->stacks.walk);
}

void stacks_note_unloads(struct image *image, uint32_t unloads, int64_t ts)
{
    if (unloads <= image->unloads)
        return;
    image->unloads = unloads;
    if (image->is_watched) /* its earlier samples need the old libraries */
        perf_advance(image->recording, ts);
    address_space_forget_unloaded(&image->space);
    image->next_space_reading = 0;
}

void stacks_read_mappings(struct image *image, uint32_t unloads)
{
    stacks_note_unloads(image, unloads, timebase_now(&image->recording->timebase));
    image->next_space_reading = 0;
    read_space(image, 0);
}

/* Perf's news of a library is applied later than a probe's stack through it, or was lost. */
void stacks_walk_probe(struct image *image, int64_t ts, const struct wire_stack *stack,
                       struct view bytes, bool is_recent)
{
    const struct walk *walk = &image->recording->stacks.walk;
    if (!image->is_watched && is_recent)
        read_space(image, SPACE_GOES_STALE);
    walk_copy(image, stack, bytes);
    if (walk->has_strayed && image->is_watched && perf_foresee_mappings(image, ts))
        walk_copy(image, stack, bytes);
    if (walk->has_strayed && is_recent && read_space(image, 0))
        walk_copy(image, stack, bytes);
}

/* Leaves out the outermost `skipped` of its places. */
static uint32_t add_places(struct model *model, uint32_t stack, const struct site *site,
                           size_t skipped)
{
    for (const struct place *at = site->places + skipped; at < site->places + site->place_count;
         at++)
        stack = model_stack(model, stack,
                            &(struct location){at->function, site->module, at->file, at->language,
                                               site->address, at->line});
    return stack;
}

static uint32_t add_site(struct recording *recording, uint32_t caller, const struct site *site)
{
    struct map *known = &recording->stacks.known;
    uint64_t key = (uint64_t)caller << 32 | site->number;
    uintptr_t stack = (uintptr_t)map_get(known, key);
    if (LIKELY(stack))
        return (uint32_t)stack;
    if (known->count == MOST_KNOWN)
        map_free(known, NULL);
    stack = add_places(recording->model, caller, site, 0);
    if (stack)
        map_put(known, key, (void *)stack); /* NOLINT(performance-no-int-to-ptr) */
    return (uint32_t)stack;
}

static bool is_ours(const struct recording *recording, const struct site *site)
{
    return site->module && recording->probe && strcmp(site->module, recording->probe) == 0;
}

void stacks_mix(struct recording *recording, const struct python_stack *python)
{
    if (python)
        python_mix(&recording->stacks.python, python, false, &recording->stacks.walk);
}

uint32_t stacks_add_place(struct image *image, int64_t ts, uint64_t address)
{
    const struct site *site = address_space_site(&image->space, address - 1);
    if ((!site || !site->module) &&
        ((image->is_watched && perf_foresee_mappings(image, ts)) || read_space(image, 0)))
        site = address_space_site(&image->space, address - 1);
    return site ? add_site(image->recording, 0, site) : 0;
}

uint32_t stacks_add_python(struct recording *recording, const struct python_stack *python)
{
    struct stacks *stacks = &recording->stacks;
    uint32_t stack = python->is_cut ? add_site(recording, 0, stacks->truncated) : 0;
    for (size_t i = python->count; i--;)
        if (python->steps[i].place)
            stack = add_site(recording, stack,
                             python_place_site(&stacks->python, python->steps[i].place, false));
    return stack;
}

uint32_t stacks_add(struct recording *recording, enum wire_stack_use use)
{
    struct stacks *stacks = &recording->stacks;
    struct walk *walk = &stacks->walk;
    if (!walk->sites.count)
        *vec_push(&walk->sites) = stacks->unknown;
    /* The probe's frames are left out, unless it is there that a sample found the thread. */
    size_t count = 0, frames = 0, depth = recording->options->stack_depths[use];
    bool is_cut = walk->is_cut && most_frames(recording, use) > 1;
    vec_each (site, &walk->sites) {
        if (is_ours(recording, *site) && (use != WIRE_STACK_OF_SAMPLE || site > walk->sites.items))
            continue;
        is_cut |= frames >= depth;
        if (frames < depth) {
            frames += (*site)->place_count;
            walk->sites.items[count++] = *site;
        }
    }
    uint32_t stack = is_cut || frames > depth ? add_site(recording, 0, stacks->truncated) : 0;
    if (frames > depth)
        stack = add_places(recording->model, stack, walk->sites.items[--count], frames - depth);
    while (count)
        stack = add_site(recording, stack, walk->sites.items[--count]);
    return stack;
}

void stacks_add_sample(struct task *task, int64_t ts, int64_t weight, bool is_in_kernel)
{
    struct recording *recording = task->image->recording;
    struct stacks *stacks = &recording->stacks;
    if (!stacks->sample_label)
        stacks->sample_label = model_label(
            recording->model, (struct label){weighs_cycles(recording) ? "cycles" : "ns", "cpu"});
    const struct python_stack *python = python_stack_near(task, ts);
    if (python && most_frames(recording, WIRE_STACK_OF_SAMPLE) > 1)
        python_mix(&stacks->python, python, true, &stacks->walk);
    if (is_in_kernel) {
        struct walk *walk = &stacks->walk;
        vec_reserve(&walk->sites, 1);
        memmove(walk->sites.items + 1, walk->sites.items,
                walk->sites.count++ * sizeof(struct site *));
        walk->sites.items[0] = stacks->kernel;
    }
    struct event sample = {task_row(task, &task->sample_track, "samples", "CPU samples"),
                           stacks->sample_label, stacks_add(recording, WIRE_STACK_OF_SAMPLE),
                           .ts = ts};
    model_sample(recording->model, &sample, (double)weight);
    stacks->samples++;
    stacks->sampled_weight = wrapping_add(stacks->sampled_weight, weight);
}
