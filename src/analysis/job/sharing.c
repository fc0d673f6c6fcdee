/* Ranks that have ended up on one core or one GPU. */
#include <inttypes.h>

#include "analysis/job/verdict.h"
#include "base/number_list.h"
#include "wire/ranks.h"

static int64_t count_of_list(const char *list)
{
    int64_t count = 0;
    for (int32_t first, last; ranks_take_stretch(&list, &first, &last);)
        count += last - first + 1;
    return count;
}

static bool lies_within(const char *part, const char *whole)
{
    for (int32_t first, last; ranks_take_stretch(&part, &first, &last);)
        for (int32_t cpu = first; cpu <= last; cpu++)
            if (!ranks_list_has(whole, cpu))
                return false;
    return true;
}

/* Hosts are interned. */
static bool shares_cpus(const struct job_rank *rank, const struct job_rank *other)
{
    return rank->host == other->host && *other->affinity &&
           lies_within(other->affinity, rank->affinity);
}

/* A rank that uses several GPUs is taken to mean it. */
static bool shares_gpu(const struct job_rank *rank, const struct job_rank *other)
{
    return rank->devices == other->devices && *rank->devices && !strchr(rank->devices, ' ')[1];
}

/* Gives their list, to free. */
static char *list_sharers(const struct job *job, const struct job_rank *rank,
                          bool (*shares)(const struct job_rank *, const struct job_rank *),
                          int64_t *count)
{
    struct number_list sharers = {0};
    vec_each (other, &job->ranks)
        if (shares(rank, other))
            number_list_add(&sharers, other->number);
    *count = (int64_t)sharers.count;
    return number_list_finish(&sharers);
}

static int64_t time_without_cpu(struct job *job, const struct job_rank *rank)
{
    struct tally activities = rank_activities(job, rank);
    double time =
        tally_find(&activities,
                   (const char *[TALLY_TEXTS]){"Unscheduled", event_kind_name(KIND_THREAD_STATE)})
            ->sums[0];
    tally_free(&activities);
    return (int64_t)time;
}

static void find_shared_cores(struct job *job, struct job_verdict *verdict)
{
    vec_each (rank, &job->ranks) {
        int64_t cpus = count_of_list(rank->affinity), count = 0;
        char *sharers =
            cpus && cpus < rank->cpu_count ? list_sharers(job, rank, shares_cpus, &count) : NULL;
        if (count > cpus)
            *vec_push(&verdict->findings) = (struct job_finding){
                "shared_core",
                "Bind each rank to cores of its own, as with mpirun --bind-to core or srun "
                "--cpu-bind=cores.",
                xformat("Ranks %.100s share %s", sharers, cpus == 1 ? "a core" : "too few cores"),
                xformat("%" PRId64 " ranks on %s may run only on CPU%s %s, of its %" PRId64 ".",
                        count, rank->host, cpus == 1 ? "" : "s", rank->affinity, rank->cpu_count),
                time_without_cpu(job, rank),
                rank->number};
        free(sharers);
        if (count > cpus)
            return;
    }
}

static void find_shared_gpus(struct job *job, struct job_verdict *verdict)
{
    vec_each (rank, &job->ranks) {
        int64_t count = 0;
        char *sharers = *rank->devices ? list_sharers(job, rank, shares_gpu, &count) : NULL;
        if (count > 1)
            *vec_push(&verdict->findings) = (struct job_finding){
                "shared_gpu",
                "Choose each rank's device by its local rank, as with "
                "torch.cuda.set_device(local_rank).",
                xformat("Ranks %.100s share a GPU", sharers),
                xformat("All the device work of %" PRId64
                        " ranks on %s is on the GPU whose UUID is %.32s, so they take turns at it.",
                        count, rank->host, rank->devices),
                0,
                rank->number};
        free(sharers);
        if (count > 1)
            return;
    }
}

void job_find_sharing(struct job *job, struct job_verdict *verdict)
{
    find_shared_cores(job, verdict);
    find_shared_gpus(job, verdict);
}
