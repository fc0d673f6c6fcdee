#include "record/metrics/metrics.h"

#include <inttypes.h>

#include "record/metrics/sampler.h"
#include "record/metrics/traced.h"

/* Drivers can take many seconds to wake their GPUs. */
enum { START_PATIENCE_MS = 120000, END_PATIENCE_MS = 10000 };

static void diagnose(struct metrics *metrics, const struct message_diagnostic *given)
{
    struct diagnostic diagnostic = {given->severity, "gpu_metrics", given->name, .count = 1};
    if (metrics->model)
        model_diagnose(metrics->model, diagnostic, "%s", given->text.message);
    else
        *vec_push(&metrics->diagnostics) = *given;
}

static void store_early_value(struct metrics *metrics, struct metric_row *row)
{
    const struct row_description *description = &row->description;
    if (!row->track)
        row->track =
            metered_gpu_add_counter(metrics->model, &metrics->gpus.items[row->gpu],
                                    description->category, description->title, description->unit);
    if (row->has_early_value)
        model_counter(metrics->model, row->track, 0, row->early_value);
    row->has_early_value = false;
}

static void store_value(struct metrics *metrics, const struct metric_value *value, int64_t end)
{
    int64_t ts = wrapping_sub(value->monotonic_raw_ns, metrics->origin_raw_ns);
    if (value->row >= metrics->rows.count || ts > end)
        return;
    struct metric_row *row = &metrics->rows.items[value->row];
    if (ts <= 0) {
        row->has_early_value = !row->track;
        row->early_value = value->value;
    } else {
        store_early_value(metrics, row);
        model_counter(metrics->model, row->track, ts, value->value);
    }
}

static void take(struct metrics *metrics, const struct message *message, int64_t end)
{
    switch (message->type) {
    case MESSAGE_GPU:
        *vec_push(&metrics->gpus) = (struct metered_gpu){message->gpu};
        break;
    case MESSAGE_ROW:
        *vec_push(&metrics->rows) = (struct metric_row){message->row, metrics->gpus.count - 1};
        if (message->row.is_traced)
            vec_last(&metrics->gpus).traces[message->row.id] = true;
        break;
    case MESSAGE_VALUES:
        for (size_t i = 0; i < message->count; i++)
            store_value(metrics, &message->values[i], end);
        break;
    case MESSAGE_DIAGNOSTIC:
        diagnose(metrics, &message->diagnostic);
        break;
    case MESSAGE_READY:
        metrics->pass_count = message->count;
        break;
    default:
        metrics->is_done = true;
    }
}

/* False only for a refusal. If the sampler died, the pass count stays 0. */
static bool start_sampler(struct metrics *metrics, bool with_counters, struct error *error)
{
    struct sampler_task task = {metrics->request, metrics->pass, with_counters};
    struct message message;
    if (!helper_start(&metrics->sampler, "gpu-metrics", sampler_run, &task, error))
        return false;
    while (!metrics->pass_count && helper_receive(&metrics->sampler, &message, START_PATIENCE_MS)) {
        if (message.type == MESSAGE_REFUSAL)
            return fail(error, "%s", message.diagnostic.text.message);
        take(metrics, &message, 0);
    }
    if (!metrics->pass_count) {
        helper_close(&metrics->sampler);
        metered_gpus_free(&metrics->gpus);
        metrics->rows.count = metrics->diagnostics.count = 0;
    }
    return true;
}

struct metrics *metrics_open(const struct metrics_request *request, size_t pass,
                             struct error *error)
{
    static const struct message_diagnostic crashes[] = {
        {SEVERITY_WARNING,
         "gpu_metrics_unavailable",
         {"the GPUs' drivers crashed or hung, so only traced work gives metrics"}},
        {SEVERITY_WARNING,
         "gpu_metrics_unavailable",
         {"the GPUs' counters are not recorded: CUPTI crashed or hung; name another in "
          "TUTTI_CUPTI"}},
    };
    struct metrics *metrics = xmemdup(&(struct metrics){request, .pass = pass}, sizeof *metrics);
    bool is_accepted = start_sampler(metrics, true, error);
    if (is_accepted && !metrics->pass_count) {
        is_accepted = start_sampler(metrics, false, error);
        metrics->diagnostics.count = 0;
        diagnose(metrics, &crashes[metrics->pass_count > 0]);
        metrics->is_done = !metrics->pass_count;
    }
    if (is_accepted)
        return metrics;
    metrics_free(metrics);
    return NULL;
}

void metrics_begin(struct metrics *metrics, struct model *model, int64_t origin_raw_ns)
{
    if (!metrics)
        return;
    metrics->model = model;
    metrics->origin_raw_ns = origin_raw_ns;
    model_set_meta(model, "gpu_metrics_period", "%" PRId64 " ns", metrics->request->period);
    vec_each (early, &metrics->diagnostics)
        diagnose(metrics, early);
}

void metrics_advance(struct metrics *metrics)
{
    struct message message;
    while (metrics && helper_receive(&metrics->sampler, &message, 0))
        take(metrics, &message, INT64_MAX);
}

static void find_traced_devices(struct metrics *metrics)
{
    const struct metrics_request *request = metrics->request;
    struct metered_gpu other = {0};
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        other.traces[id] = !metrics->pass && (metric_kinds[id].sets & 1U << request->usual.set);
    vec_each (name, &request->listed)
        if (!metrics->pass && metric_named(*name) != METRIC_NATIVE)
            other.traces[metric_named(*name)] = true;
    metered_gpus_find_devices(&metrics->gpus, metrics->model,
                              request->devices.count ? NULL : &other);
}

static void add_traced_metrics(struct metrics *metrics)
{
    struct model *model = metrics->model;
    struct store *store;
    struct error ignored;
    store_seal(model->store);
    if (store_failure(model->store) ||
        store_open(model->store->file.fd, &store, &ignored) != STORE_OPENED)
        return;
    vec_each (gpu, &metrics->gpus)
        traced_metrics_add(model, store, gpu, metrics->request->period);
    store_close(store);
}

void metrics_stop(struct metrics *metrics, int64_t end)
{
    static const struct message_diagnostic crash = {
        SEVERITY_LOSS,
        "gpu_metrics_stopped",
        {"the GPUs' metrics end early: a driver crashed or hung"}};
    struct message message;
    if (!metrics)
        return;
    helper_ask_to_end(&metrics->sampler);
    while (helper_receive(&metrics->sampler, &message, END_PATIENCE_MS))
        take(metrics, &message, end);
    helper_close(&metrics->sampler);
    if (!metrics->is_done)
        diagnose(metrics, &crash);
    vec_each (row, &metrics->rows)
        if (row->has_early_value)
            store_early_value(metrics, row);
}

void metrics_finish(struct metrics *metrics, struct model *model, const uint32_t *new_tracks)
{
    static const struct message_diagnostic nothing = {
        SEVERITY_WARNING,
        "no_gpu_metrics",
        {"there are no GPU metrics: no GPU gave any, and no device work was traced"}};
    static const struct message_diagnostic nothing_captured = {
        SEVERITY_WARNING,
        "no_gpu_metrics",
        {"there are no GPU metrics: none fell within the capture, which may be too short"}};
    if (!metrics)
        return;
    find_traced_devices(metrics);
    if (new_tracks)
        metered_gpus_renumber(&metrics->gpus, new_tracks);
    metrics->model = model;
    add_traced_metrics(metrics);
    metered_gpus_note_devices(&metrics->gpus, metrics->model);
    bool has_rows = false;
    vec_each (gpu, &metrics->gpus)
        has_rows |= gpu->track;
    if (!has_rows && !metrics->diagnostics.count)
        diagnose(metrics, new_tracks ? &nothing_captured : &nothing);
}

void metrics_free(struct metrics *metrics)
{
    struct message message;
    if (!metrics)
        return;
    /* A sampler that is killed might leave the counters taken. */
    helper_ask_to_end(&metrics->sampler);
    while (helper_receive(&metrics->sampler, &message, END_PATIENCE_MS))
        ;
    helper_close(&metrics->sampler);
    metered_gpus_free(&metrics->gpus);
    vec_free(&metrics->rows);
    vec_free(&metrics->diagnostics);
    free(metrics);
}
