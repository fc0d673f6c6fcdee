/* Writes a report of a made-up training run with at least so many events: two processes, each with
 * nested ranges on two threads, launch calls, linked work on three streams, and a counter. */
#include <fcntl.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/nest.h"
#include "model/work.h"

enum { RANKS = 2, STREAMS = 3, KERNELS = 60, OPERATORS = 40, LAYERS = 24, CALLS_PER_LAYER = 20 };

struct thread {
    struct nest *ranges, *calls;
};

struct rank {
    struct thread threads[2]; /* forward and backward */
    struct stream *streams[STREAMS];
    int64_t now, free_at[STREAMS];
    uint32_t memory;
};

struct run {
    struct model *model;
    uint64_t random;
    int64_t events;
    uint32_t step, phases[2], layers[LAYERS], operators[OPERATORS], launch, copy, dispatch;
    char kernels[KERNELS][32];
};

static int64_t below(struct run *run, int64_t limit)
{
    run->random += 0x9e3779b97f4a7c15U;
    return (int64_t)(hash_mix(hash_mix(0, run->random), 1) % (uint64_t)limit);
}

/* Within a quarter of the usual, and once in a while fifty times that. */
static int64_t around(struct run *run, int64_t usual)
{
    return (usual - usual / 4 + below(run, usual / 2)) * (below(run, 100000) ? 1 : 50);
}

static uint32_t label(struct run *run, const char *name, int number)
{
    char text[48];
    snprintf(text, sizeof text, number < 0 ? "%s" : "%s_%d", name, number);
    return model_label(run->model, (struct label){.name = text, .source = "bench"});
}

static void name_things(struct run *run)
{
    run->step = label(run, "step", -1);
    run->phases[0] = label(run, "forward", -1);
    run->phases[1] = label(run, "backward", -1);
    run->launch = label(run, "launchKernel", -1);
    run->copy = label(run, "copyAsync", -1);
    run->dispatch = label(run, "dispatch", -1);
    for (int i = 0; i < LAYERS; i++)
        run->layers[i] = label(run, "layer", i);
    for (int i = 0; i < OPERATORS; i++)
        run->operators[i] = label(run, "operator", i);
    for (int i = 0; i < KERNELS; i++)
        snprintf(run->kernels[i], sizeof run->kernels[i], "kernel_%c%c", 'a' + i / 8, 'a' + i % 8);
}

static struct rank add_rank(struct model *model, int number)
{
    struct rank rank = {0};
    model_set_host(model, "node", number);
    uint32_t process = model_add_process(model, 100 + number, "train");
    for (int i = 0; i < 2; i++) {
        uint32_t thread =
            model_add_thread(model, process, 100 + number + 10 * i, i ? "autograd" : "main");
        rank.threads[i] = (struct thread){
            nest_create(model, model_add_named_track(model, thread, "ranges", "Ranges", 0)),
            nest_create(model, model_add_named_track(model, thread, "api", "API", 0)),
        };
    }
    struct context *context = context_create(device_create(model, process, "bench", number, 0), 1);
    for (int i = 0; i < STREAMS; i++)
        rank.streams[i] = stream_create(context, i, true);
    rank.memory = model_add_counter(model, process, "memory", "B");
    return rank;
}

static void run_operator(struct run *run, struct rank *rank, const struct thread *thread, int index)
{
    int stream = index % 19 == 0 ? 2 : index % 7 == 0, kernel = index % KERNELS;
    struct work_type type = {KIND_KERNEL, run->kernels[kernel]};
    if (stream == 2)
        type = (struct work_type){KIND_MEMCPY, NULL, MEMORY_PINNED, MEMORY_DEVICE};
    nest_begin(thread->ranges, rank->now, run->operators[index % OPERATORS], KIND_RANGE, 0);
    for (int i = 0; i < 2; i++) {
        int64_t ts = rank->now + around(run, 400);
        rank->now = ts + around(run, 1500);
        nest_leaf(thread->ranges, ts, rank->now, run->dispatch, KIND_RANGE);
    }
    int64_t ts = rank->now + around(run, 400);
    rank->now = ts + around(run, 4000);
    struct event_ref call =
        nest_leaf(thread->calls, ts, rank->now, stream == 2 ? run->copy : run->launch, KIND_API);
    nest_end(thread->ranges, rank->now += around(run, 400), 0);
    rank->now += around(run, 2000);

    int64_t start = MAX(call.end, rank->free_at[stream]) + around(run, 1000);
    int64_t dur = around(run, 1000 + 5 * kernel * kernel);
    rank->free_at[stream] = start + dur;
    struct work *work = work_launch(rank->streams[stream], &type, 0, call, NULL, 0);
    work_finish(work, start, dur);
    work_release(work);
    run->events += 5;
}

static void run_step(struct run *run, struct rank *rank)
{
    nest_begin(rank->threads[0].ranges, rank->now, run->step, KIND_RANGE, 0);
    for (int phase = 0; phase < 2; phase++) {
        const struct thread *thread = &rank->threads[phase];
        nest_begin(thread->ranges, rank->now, run->phases[phase], KIND_RANGE, 0);
        for (int layer = 0; layer < LAYERS; layer++) {
            nest_begin(thread->ranges, rank->now, run->layers[layer], KIND_RANGE, 0);
            for (int call = 0; call < CALLS_PER_LAYER; call++)
                run_operator(run, rank, thread, layer * CALLS_PER_LAYER + call);
            nest_end(thread->ranges, rank->now, 0);
            model_counter(run->model, rank->memory, rank->now,
                          1e9 * (phase ? LAYERS - layer : layer));
        }
        nest_end(thread->ranges, rank->now, 0);
    }
    rank->now = MAX(rank->now, rank->free_at[0]);
    nest_end(rank->threads[0].ranges, rank->now, 0);
    rank->now += around(run, 2000000);
    run->events += 3 + 4 * LAYERS;
}

int main(int argc, char **argv)
{
    int fd = argc == 3 ? open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0666) : -1;
    if (fd < 0) {
        fputs("usage: training_report NEW_FILE EVENTS\n", stderr);
        return 2;
    }
    struct run run = {model_create(fd)};
    struct rank ranks[RANKS];
    name_things(&run);
    for (int i = 0; i < RANKS; i++)
        ranks[i] = add_rank(run.model, i);
    for (int64_t wanted = strtoll(argv[2], NULL, 10); run.events < wanted;)
        for (int i = 0; i < RANKS; i++)
            run_step(&run, &ranks[i]);
    for (struct rank *rank = ranks; rank < ranks + RANKS; rank++)
        for (int i = 0; i < 2; i++) {
            nest_close(rank->threads[i].ranges, rank->now, 0);
            nest_close(rank->threads[i].calls, rank->now, 0);
        }
    return model_finish(run.model, argv[1]) != 0;
}
