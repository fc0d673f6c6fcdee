/* job_reports FOLDER RANKS EVENTS: writes a made-up job, with a report of so many events for each
 * rank. A step has ranges, a message to the next rank and one from the last, and an all-reduce.
 * The rank in the middle takes longer to solve, and each has a clock of its own. */
#include <fcntl.h>
#include <inttypes.h>

#include "base/hash.h"
#include "model/communication.h"
#include "model/model.h"

enum {
    BLOCKS = 5,
    EVENTS_PER_STEP = BLOCKS + 5,
    STEP_NS = 1000000,
    SOLVE_NS = 600000,
    EXTRA_NS = 300000
};

struct writer {
    struct model *model;
    int64_t rank, ranks, step;
    double rate;
    uint32_t ranges, calls;
};

static int64_t jitter(int64_t rank, int64_t step, int64_t limit)
{
    return (int64_t)(hash_mix(hash_mix(hash_mix(0, (uint64_t)rank), (uint64_t)step), 1) %
                     (uint64_t)limit);
}

static int64_t solving_time(const struct writer *writer, int64_t rank)
{
    return SOLVE_NS + jitter(rank, writer->step, 20000) +
           (rank == writer->ranks / 2 ? EXTRA_NS : 0);
}

static void add(struct writer *writer, enum event_kind kind, const char *name, int64_t from,
                int64_t to, const struct arg *args, size_t arg_count)
{
    int64_t start = writer->step * STEP_NS, ts = (int64_t)((double)(start + from) * writer->rate);
    struct label label = {name, kind == KIND_RANGE ? "nvtx" : "mpi"};
    model_span(writer->model,
               &(struct event){kind == KIND_RANGE ? writer->ranges : writer->calls,
                               model_label(writer->model, label), .kind = kind, .ts = ts,
                               .dur = (int64_t)((double)(start + to) * writer->rate) - ts,
                               .args = args, .arg_count = arg_count});
}

static void add_step(struct writer *writer)
{
    struct model *model = writer->model;
    int64_t before = (writer->rank + writer->ranks - 1) % writer->ranks;
    int64_t solved = solving_time(writer, writer->rank);
    int64_t received = MAX(solved, solving_time(writer, before)) + 5000;
    int64_t reduced = SOLVE_NS + EXTRA_NS + 40000 + jitter(-writer->rank, writer->step, 4000);
    struct arg args[] = {model_int_arg(model, KEY_COMMUNICATOR, 1),
                         model_int_arg(model, KEY_SEQUENCE, writer->step),
                         model_int_arg(model, "bytes", 8192),
                         model_int_arg(model, KEY_DESTINATION, (writer->rank + 1) % writer->ranks)};
    add(writer, KIND_RANGE, "step", 0, reduced + 1000, NULL, 0);
    add(writer, KIND_RANGE, "solve", 100, solved - 100, NULL, 0);
    for (int64_t block = 0; block < BLOCKS; block++)
        add(writer, KIND_RANGE, "block", 200 + block * 100000,
            90000 + block * 100000 + solved % 977, NULL, 0);
    add(writer, KIND_MESSAGE, "MPI_Send", solved, solved + 2000, args, COUNT_OF(args));
    args[3] = model_int_arg(model, KEY_SENDER, before);
    add(writer, KIND_MESSAGE, "MPI_Recv", solved + 2500, received, args, COUNT_OF(args));
    args[3] = model_int_arg(model, KEY_RANKS, writer->ranks);
    add(writer, KIND_COLLECTIVE, "MPI_Allreduce", received + 500, reduced, args, COUNT_OF(args));
}

static bool write_rank(const char *folder, int64_t rank, int64_t ranks, int64_t events)
{
    char *path = xformat("%s/rank%" PRId64 ".tutti", folder, rank),
         *host = xformat("node%" PRId64, rank / 8);
    struct model *model = model_create(open(path, O_RDWR | O_CREAT | O_TRUNC, 0666));
    struct writer writer = {model, rank, ranks,
                            .rate = 1 + (double)(jitter(rank, -1, 100) - 50) / 1e6};
    model_set_host(model, host, rank);
    model_set_meta(model, META_WORLD_SIZE, "%" PRId64, ranks);
    model_set_meta(model, "origin", "%" PRId64,
                   INT64_C(1700000000000000000) + jitter(rank, -2, 50000000));
    uint32_t thread =
        model_add_thread(model, model_add_process(model, 100, "solver"), 100, "solver");
    writer.ranges = model_add_named_track(model, thread, "ranges", "NVTX", 0);
    writer.calls = model_add_named_track(model, thread, "calls", "MPI", 0);
    for (; writer.step < events / EVENTS_PER_STEP; writer.step++)
        add_step(&writer);
    catalog_set_end(&model->store->catalog,
                    (int64_t)((double)(writer.step * STEP_NS) * writer.rate));
    int failure = model_finish(model, path);
    free(path);
    free(host);
    return !failure;
}

int main(int argc, char **argv)
{
    int64_t ranks = argc == 4 ? strtoll(argv[2], NULL, 10) : 0;
    for (int64_t rank = 0; rank < ranks; rank++)
        if (!write_rank(argv[1], rank, ranks, strtoll(argv[3], NULL, 10)))
            return EXIT_FAILURE;
    return ranks > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
