#include "record/cuda/pc_samples.h"

#include <inttypes.h>

#include "record/cuda/objects.h"
#include "record/recorder.h"

#define STORING_PERIOD (5 * NS_PER_S)
#define LONGER_INTERVAL "give a longer --gpu-pc-sampling-interval"

enum { MOST_SUMS = 1 << 18 };

static uint32_t track_of(struct cuda *cuda, uint32_t device)
{
    struct cuda_device *known = cuda_device(cuda, device);
    if (!known->sample_track)
        known->sample_track = model_add_named_track(cuda->model, device_track(known->device),
                                                    "samples", "PC samples", 0);
    return known->sample_track;
}

static void store_sums(struct cuda *cuda)
{
    struct pc_samples *samples = &cuda->pc_samples;
    map_each (slot, &samples->sums)
        model_sample(cuda->model,
                     &(struct event){(uint32_t)(slot->key >> 32),
                                     model_label(cuda->model, (struct label){"samples", "gpu"}),
                                     (uint32_t)slot->key, .flags = ROW_UNTIMED,
                                     .ts = samples->first_heard},
                     (double)(uintptr_t)slot->value);
    map_free(&samples->sums, NULL);
    samples->sums = (struct map){0};
}

static void add_to_sum(struct cuda *cuda, uint32_t track, uint32_t stack, uint32_t count)
{
    struct map *sums = &cuda->pc_samples.sums;
    uint64_t key = (uint64_t)track << 32 | stack;
    if (count) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        map_put(sums, key, (void *)((uintptr_t)map_get(sums, key) + count));
    if (sums->count >= MOST_SUMS)
        store_sums(cuda);
}

static const char *text_at(struct view texts, size_t place)
{
    return place < texts.size && !texts.at[texts.size - 1] ? texts.at + place : "";
}

static uint32_t stack_of(struct cuda *cuda, uint32_t kernel, const struct wire_pc_sample *sample,
                         struct view texts)
{
    const char *file = text_at(texts, sample->file), *folder_end = strrchr(file, '/');
    char *name = *file ? xformat("%s:%u", folder_end ? folder_end + 1 : file, sample->line) : NULL;
    struct location place = {name ? name : "[no line]", .file = name ? file : NULL,
                             .language = "cuda", .line = name ? sample->line : 0};
    uint32_t line = model_stack(cuda->model, kernel, &place);
    cuda->pc_samples.without_lines += name ? 0 : sample->count;
    free(name);
    place.function = text_at(texts, sample->reason);
    place.address = sample->offset;
    return model_stack(cuda->model, line, &place);
}

void cuda_add_pc_samples(struct cuda *cuda, const struct parsed *record)
{
    struct pc_samples *samples = &cuda->pc_samples;
    struct view texts =
        view_of(record->args.at, MIN(record->args.size, record->body.cuda_activity.size));
    struct wire_pc_batch batch = {0};
    view_copy(&texts, &batch, sizeof batch);
    struct view list = view_take(&texts, batch.count * sizeof(struct wire_pc_sample));
    if (texts.bad)
        return;
    if (!samples->has_any) {
        samples->has_any = true;
        samples->first_heard = samples->stored_at = record->ts;
        if (batch.period && batch.period <= WIRE_PC_LONGEST_PERIOD)
            model_set_meta(cuda->model, "gpu_pc_sampling_interval", "%" PRIu64,
                           UINT64_C(1) << batch.period);
    }
    bool is_named = *record->name;
    const char *name = is_named ? demangle(&cuda->demangler, record->name) : "[driver's kernels]";
    uint32_t kernel = model_stack(cuda->model, 0, &(struct location){name, .language = "cuda"});
    uint32_t track = track_of(cuda, batch.device);
    for (struct wire_pc_sample sample; list.size && view_copy(&list, &sample, sizeof sample);)
        add_to_sum(cuda, track, is_named ? stack_of(cuda, kernel, &sample, texts) : kernel,
                   sample.count);
}

static const char *cause_and_cure(uint64_t result)
{
    switch (result) {
    case WIRE_CUDA_LACKS_SAMPLING:
        return "this CUPTI lacks the functions for them; name a whole one in " WIRE_CUPTI_VARIABLE;
    case WIRE_CUDA_PERIOD_REFUSED:
        return "CUPTI refused the interval; leave out --gpu-pc-sampling-interval";
    case CUPTI_ABI_ERROR_INSUFFICIENT_PRIVILEGES:
        return "the driver keeps the GPU's counters for administrators; run as root with "
               "CAP_SYS_ADMIN (docker run --cap-add SYS_ADMIN), or load the nvidia module with "
               "NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ABI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "the hypervisor denies the GPU's counters; have profiling enabled for this virtual "
               "GPU";
    case CUPTI_ABI_ERROR_HARDWARE_BUSY:
        return "DCGM, another profiler or another context holds the GPU's counters; end it, or run "
               "'dcgmi profile --pause'";
    case CUPTI_ABI_ERROR_OUT_OF_MEMORY:
        return "sampling ran out of memory and was given up; free some on the device, "
               "or " LONGER_INTERVAL;
    default:
        return NULL;
    }
}

static void note_failure(struct cuda *cuda, uint64_t result, const char *name)
{
    const char *known = cause_and_cure(result);
    bool may_be_taken = !known || result == CUPTI_ABI_ERROR_HARDWARE_BUSY;
    cuda->pc_samples.has_failed = true;
    if (may_be_taken && cuda->process->recording->options->metrics)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, WARNING, "pc_sampling_failed", .count = 1),
                       "PC samples are missing: CUPTI gave %.100s, and Tutti's own GPU metrics may "
                       "hold the counters; record the two in separate runs",
                       name);
    else if (known)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, WARNING, "pc_sampling_failed", .count = 1),
                       "PC samples are missing: %s", known);
    else
        model_diagnose(CUDA_DIAGNOSTIC(cuda, WARNING, "pc_sampling_failed", .count = 1),
                       "PC samples are missing: CUPTI gave %.100s; they need a GPU that allows "
                       "profiling, with no other profiler on it",
                       name);
}

static void count_loss(struct cuda *cuda, const char *name, uint64_t count, const char *message)
{
    model_diagnose(CUDA_DIAGNOSTIC(cuda, LOSS, name, .count = (int64_t)MIN(count, INT64_MAX >> 16)),
                   "%s", message);
}

static void count_last_as_lost(struct cuda *cuda)
{
    count_loss(cuda, "pc_samples_unfinished", 1,
               "a context's last PC samples were not collected before it ended");
}

void cuda_note_sampling(struct cuda *cuda, const struct parsed *record)
{
    const struct wire_cuda_fact *fact = &record->body.cuda_fact;
    switch (fact->topic) {
    case WIRE_CUDA_SAMPLING_FAILED:
        note_failure(cuda, fact->subject, record->name);
        break;
    case WIRE_CUDA_SAMPLES_DROPPED:
        count_loss(cuda, "pc_samples_dropped", fact->subject,
                   "the GPU dropped PC samples; " LONGER_INTERVAL);
        break;
    case WIRE_CUDA_SAMPLES_OVERFLOWED:
        count_loss(cuda, "pc_buffer_full", 1,
                   "the GPU's buffer of PC samples was full, and is lost; " LONGER_INTERVAL);
        break;
    case WIRE_CUDA_PCS_DISCARDED:
        count_loss(cuda, "pcs_discarded", fact->subject,
                   "instructions lack their last PC samples, for which there was no room");
        break;
    case WIRE_CUDA_SAMPLES_ABANDONED:
        count_last_as_lost(cuda);
        break;
    default:
        break;
    }
}

void cuda_pc_samples_advance(struct cuda *cuda, int64_t now)
{
    struct pc_samples *samples = &cuda->pc_samples;
    if (samples->sums.count && wrapping_sub(now, samples->stored_at) >= STORING_PERIOD) {
        store_sums(cuda);
        samples->stored_at = now;
    }
}

void cuda_pc_samples_finish(struct cuda *cuda)
{
    const struct pc_samples *samples = &cuda->pc_samples;
    store_sums(cuda);
    if (samples->without_lines)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, NOTE, "pc_samples_without_lines",
                                       .count = (int64_t)MIN(samples->without_lines, INT64_MAX)),
                       "PC samples have no source line; compile their kernels with -lineinfo");
    bool were_wanted = cuda->process->recording->options->cuda.features & WIRE_CUDA_PC_SAMPLES;
    if (!were_wanted || samples->has_failed || !(samples->has_any || cuda->kernel_names.count))
        return;
    if (!cuda->has_ended)
        count_last_as_lost(cuda);
    else if (!samples->has_any)
        model_diagnose(CUDA_DIAGNOSTIC(cuda, WARNING, "no_pc_samples", .count = 1),
                       "kernels ran, but gave no PC samples; give a shorter "
                       "--gpu-pc-sampling-interval, or none on a GPU that takes only its own");
}
