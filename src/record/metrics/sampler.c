#include "record/metrics/sampler.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

/* One provider at work on one GPU. */
struct job {
    struct gpu *gpu;
    const struct provider *provider; /* NULL once it has failed */
    int64_t period, due;
};

struct jobs {
    struct job *items;
    size_t count, capacity;
};

static struct message unsent = {MESSAGE_VALUES};

static void send_values(void)
{
    if (unsent.count)
        helper_send(&unsent);
    unsent.count = 0;
}

void sampler_add_value(const struct metric *metric, int64_t monotonic_raw_ns, double value)
{
    unsent.values[unsent.count++] =
        (struct metric_value){monotonic_raw_ns, value * metric->scale, metric->row};
    if (unsent.count == COUNT_OF(unsent.values))
        send_values();
}

static bool check_passes(const struct gpu *gpu, struct error *error)
{
    vec_each (metric, &gpu->metrics)
        if (metric->pass && !gpu->choice.may_rerun)
            return fail(error,
                        "these metrics need %zu passes on %s, where %s is the first not to fit; "
                        "ask for fewer, or add --multi-pass-metrics to run the program that often",
                        gpu->pass_count, gpu->chip, metric->name);
    return true;
}

/* With no NVIDIA GPU to ask, a name that is not ours is nobody's. */
static bool check_names(const struct gpus *gpus, const struct metrics_request *request,
                        struct error *error)
{
    vec_each (gpu, gpus)
        if (gpu->vendor == VENDOR_NVIDIA)
            return true;
    vec_each (name, &request->listed) {
        const char *nearest = metric_suggest(*name);
        if (metric_named(*name) == METRIC_NATIVE)
            return fail(error, "unknown metric '%s', with no NVIDIA GPU; %s%s%s", *name,
                        nearest ? "did you mean '" : "--gpu-metrics-list help lists ours",
                        nearest ? nearest : "", nearest ? "'?" : "");
    }
    return true;
}

static bool plan(struct gpus *gpus, const struct sampler_task *task, struct error *error)
{
    if (!gpus_find(gpus, task->request, task->with_counters, error) ||
        !check_names(gpus, task->request, error))
        return false;
    vec_each (gpu, gpus)
        if (!gpu_plan(gpu, task->request, error) || !check_passes(gpu, error))
            return false;
    return true;
}

static void warn_of_provider(const struct provider *provider, const struct error *cause)
{
    helper_diagnose(SEVERITY_WARNING, "gpu_metrics_unavailable",
                    "a GPU's counters from %s are not recorded: %s", provider->name,
                    cause->message);
}

static void warn_of_missing(const struct gpu *gpu)
{
    vec_each (metric, &gpu->metrics) {
        if (!metric->provider && metric_is_counted(metric->id) && *gpu->no_counters.message) {
            warn_of_provider(&pm_provider, &gpu->no_counters);
            return;
        }
        if (!metric->provider && metric->is_listed)
            helper_diagnose(SEVERITY_WARNING, "gpu_metric_missing",
                            "GPU %" PRId64 " (%s) does not give %s", gpu->identity.number,
                            gpu->identity.name, metric->name);
    }
}

static void describe(struct gpu *gpu, size_t pass, uint32_t *rows)
{
    helper_send(&(struct message){MESSAGE_GPU, .gpu = gpu->identity});
    if (!pass)
        warn_of_missing(gpu);
    vec_each (metric, &gpu->metrics) {
        if (metric->pass != pass)
            metric->provider = NULL;
        if (!metric->provider)
            continue;
        struct message message = {MESSAGE_ROW,
                                  .row = {metric->id, metric->provider == &traced_provider}};
        snprintf(message.row.title, sizeof message.row.title, "%s", metric->title);
        snprintf(message.row.category, sizeof message.row.category, "%s", metric->category);
        snprintf(message.row.unit, sizeof message.row.unit, "%s", metric->unit);
        helper_send(&message);
        metric->row = (*rows)++;
    }
}

static void start_jobs(struct gpu *gpu, int64_t period, struct jobs *jobs)
{
    for (const struct provider *const *each = providers; *each; each++) {
        const struct provider *provider = *each;
        struct error cause;
        bool is_needed = false;
        vec_each (metric, &gpu->metrics)
            is_needed |= metric->provider == provider && (provider->poll || provider->read);
        if (is_needed && provider->start && !provider->start(gpu, period, &cause))
            warn_of_provider(provider, &cause);
        else if (is_needed)
            *vec_push(jobs) =
                (struct job){gpu, provider,
                             MIN(MAX(period, provider->shortest_period), provider->longest_period)};
    }
}

static void do_job(struct job *job, bool is_last)
{
    struct error cause;
    double value;
    vec_each (metric, &job->gpu->metrics)
        if (metric->provider == job->provider && job->provider->read &&
            job->provider->read(job->gpu, metric->id, &value))
            sampler_add_value(metric, clock_ns(CLOCK_MONOTONIC_RAW), value);
    if (job->provider->poll && !job->provider->poll(job->gpu, is_last, &cause)) {
        helper_diagnose(SEVERITY_LOSS, "gpu_metrics_stopped", "a GPU's counters end early: %s",
                        cause.message);
        job->provider = NULL;
    }
}

/* Gives the time until the next is due. */
static int64_t do_due_jobs(struct jobs *jobs, bool is_last)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC), next = now + NS_PER_S;
    vec_each (job, jobs) {
        if (job->provider && (is_last || job->due <= now)) {
            do_job(job, is_last);
            job->due = job->due + job->period > now ? job->due + job->period : now + job->period;
        }
        next = job->provider ? MIN(next, job->due) : next;
    }
    send_values();
    return MAX(next - clock_ns(CLOCK_MONOTONIC), 0);
}

void sampler_run(const void *context)
{
    const struct sampler_task *task = context;
    struct gpus gpus = {0};
    struct jobs jobs = {0};
    struct error error;
    uint32_t rows = 0, passes = 1;
    if (!plan(&gpus, task, &error)) {
        helper_refuse(&error);
        return;
    }
    vec_each (gpu, &gpus) {
        describe(gpu, task->pass, &rows);
        start_jobs(gpu, task->request->period, &jobs);
        passes = MAX(passes, (uint32_t)gpu->pass_count);
    }
    helper_send(&(struct message){MESSAGE_READY, passes});
    while (!helper_is_asked_to_end(do_due_jobs(&jobs, false)))
        ;
    do_due_jobs(&jobs, true);
    helper_send(&(struct message){MESSAGE_DONE});
    vec_free(&jobs);
}
