#include "record/recording.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "record/console.h"
#include "record/cpu/perf.h"
#include "record/cpu/usage.h"
#include "record/metrics/metrics.h"
#include "record/throttling.h"

enum { LONGEST_NAP_MS = 32 };

void recording_begin(struct recording *recording, struct model *model,
                     const struct mailbox *mailbox)
{
    recording->model = recording->labels.model = model;
    recording->throttled_before = throttling_so_far();
    stacks_init(recording);
    metrics_begin(recording->options->metrics, model, recording->timebase.origin_raw_ns);
    if (!recording->network)
        recording->network = network_open(&recording->options->network);
    network_begin(recording->network, model, recording->timebase.origin_raw_ns);
    selection_init(&recording->selection, &recording->options->python.rules);
    python_watch_begin(recording, mailbox->side_path ? mailbox->side_fd : -1);
    if (recording->perf)
        perf_begin(recording);
}

void recording_advance(struct recording *recording, int64_t horizon)
{
    if (recording->perf)
        perf_advance(recording, horizon - PERF_LATENESS);
    usage_poll(recording, horizon);
    metrics_advance(recording->options->metrics);
    network_advance(recording->network);
    wakeups_link(recording, horizon - WAKEUP_LATENESS);
}

int recording_longest_nap_ms(const struct recording *recording)
{
    int64_t period = recording->options->host_memory_period;
    return period ? (int)MIN(MAX(period / NS_PER_MS, 1), LONGEST_NAP_MS) : LONGEST_NAP_MS;
}

void recording_take_last(struct recording *recording, int64_t end)
{
    recording->python.greeted_until = end;
    python_watch_advance(recording, end);
    if (recording->perf)
        perf_finish(recording, end);
    console_finish(recording->console, recording->model, &recording->timebase, end);
    python_watch_finish(recording);
    network_stop(recording->network);
    metrics_stop(recording->options->metrics, end);
}

void recording_close(struct recording *recording, int64_t end)
{
    struct model *model = recording->model;
    ranks_note_places(recording);
    selection_finish(&recording->selection, model);
    wakeups_link(recording, INT64_MAX);
    images_finish(recording, end);
    cpus_finish(recording, end);
    stacks_finish(recording);
    wakeups_free(&recording->wakeups);
    timebase_snapshot(&recording->timebase, model);
}

void recording_complete(struct recording *recording, int64_t end)
{
    struct model *model = recording->model;
    recording_close(recording, end);
    if (model->store->is_spool)
        return;
    model_set_meta(model, "duration", "%" PRId64, end);
    int64_t throttled = throttling_so_far() - recording->throttled_before;
    if (throttled > 0)
        model_set_meta(model, "cpu_throttled", "%" PRId64, throttled);
    catalog_set_end(&model->store->catalog, end);
    metrics_finish(recording->options->metrics, model, NULL);
}

void recording_free(struct recording *recording)
{
    console_free(recording->console);
    network_free(recording->network);
    perf_close(recording->perf);
    interner_free(&recording->labels.scopes);
    timebase_free(&recording->timebase);
}

void recording_raise_file_limit(void)
{
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}
