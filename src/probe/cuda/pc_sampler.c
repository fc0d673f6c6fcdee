#include "probe/cuda/pc_sampler.h"

#include <limits.h>

#include "probe/cuda/cubins.h"
#include "probe/cuda/pc_batch.h"

#define SETTING(name) CUPTI_ABI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name

enum { MOST_REASONS = 128, BUFFER_PCS = 8192, MOST_ROUNDS = 256 };

struct pc_store {
    struct cupti_pc_buffer buffer;
    struct cupti_pc pcs[BUFFER_PCS]; /* as room only: see CUPTI_ABI_PC_SIZE */
    struct cupti_stall stalls[BUFFER_PCS * MOST_REASONS];
};

struct pc_sampler {
    void *context;
    uint32_t device, period;
    size_t reason_count;
    uint32_t reason_indexes[MOST_REASONS];
    char *reason_names[MOST_REASONS];
    char reason_texts[MOST_REASONS][CUPTI_ABI_STALL_REASON_STRING_SIZE + 1];
    const char *counted_reasons[MOST_REASONS]; /* their short names; NULL for the others */
    /* CUPTI's own buffer may hold what a drain gives too, so it is read only after the end. */
    struct pc_store configured, drained;
};

struct pc_sampler *pc_sampler_create(void)
{
    return guest_alloc(sizeof(struct pc_sampler));
}

static struct cupti_pc *pc_at(const struct cupti_pc_buffer *buffer, size_t index)
{
    return (void *)((char *)buffer->pPcData + index * CUPTI_ABI_PC_SIZE(cupti.version));
}

static void empty(struct pc_store *store)
{
    store->buffer =
        (struct cupti_pc_buffer){sizeof store->buffer, BUFFER_PCS, .pPcData = store->pcs};
}

static void lay_out(struct pc_store *store, size_t reason_count)
{
    empty(store);
    for (size_t i = 0; i < BUFFER_PCS; i++) {
        pc_at(&store->buffer, i)->size = CUPTI_ABI_PC_SIZE(cupti.version);
        pc_at(&store->buffer, i)->stallReason = store->stalls + i * reason_count;
    }
}

/* A sample has one reason. It counts again, as "not issued", if no other warp could run. */
static const char *short_name_if_counted(const char *name)
{
    static const char stalled[] = "_stalled_";
    if (strstr(name, "_not_issued") || strstr(name, "_sample_count") || strstr(name, "_dropped"))
        return NULL;
    return strstr(name, stalled) ? strstr(name, stalled) + strlen(stalled) : name;
}

static uint32_t read_reasons(struct pc_sampler *sampler)
{
    size_t count = 0;
    struct cupti_reason_count counting = {sizeof counting, NULL, sampler->context, &count};
    uint32_t result = cupti.PCSamplingGetNumStallReasons(&counting);
    if (result || !count || count > MOST_REASONS)
        return result ? result : CUPTI_ABI_ERROR_NOT_SUPPORTED;
    memset(sampler->reason_texts, 0, sizeof sampler->reason_texts);
    for (size_t i = 0; i < count; i++)
        sampler->reason_names[i] = sampler->reason_texts[i];
    result = cupti.PCSamplingGetStallReasons(
        &(struct cupti_reason_list){sizeof(struct cupti_reason_list), NULL, sampler->context, count,
                                    sampler->reason_indexes, sampler->reason_names});
    for (size_t i = 0; i < count; i++)
        sampler->counted_reasons[i] = short_name_if_counted(sampler->reason_names[i]);
    sampler->reason_count = count;
    return result;
}

/* The sizes of CUPTI's buffers are left alone, and so is the period unless one was asked for:
 * setting them has stopped all samples on some GPUs. */
static uint32_t configure(struct pc_sampler *sampler)
{
    uint32_t period = wire_pc_period(settings.numbers[WIRE_CUDA_FEATURES]);
    struct cupti_pc_setting all[] = {
        {SETTING(SAMPLING_PERIOD), .attributeData.number = period},
        {SETTING(STALL_REASON),
         .attributeData.reasons = {sampler->reason_count, sampler->reason_indexes}},
        {SETTING(COLLECTION_MODE),
         .attributeData.number = CUPTI_ABI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS},
        {SETTING(SAMPLING_DATA_BUFFER), .attributeData.buffer = &sampler->configured.buffer},
    };
    size_t first = period ? 0 : 1;
    struct cupti_pc_settings call = {sizeof call, NULL, sampler->context, COUNT_OF(all) - first,
                                     all + first};
    lay_out(&sampler->configured, sampler->reason_count);
    lay_out(&sampler->drained, sampler->reason_count);
    uint32_t result = cupti.PCSamplingSetConfigurationAttribute(&call);
    for (size_t i = first; i < COUNT_OF(all) && !result; i++)
        result = all[i].attributeStatus;
    if (period && all[0].attributeStatus)
        return WIRE_CUDA_PERIOD_REFUSED;

    call.numAttributes = 1;
    call.pPCSamplingConfigurationInfo = all;
    if (!result && !period && cupti.PCSamplingGetConfigurationAttribute(&call) == 0)
        period = all[0].attributeData.number;
    sampler->period = period;
    return result;
}

uint32_t pc_sampler_start(struct pc_sampler *sampler, void *context)
{
    struct cupti_pc_switch call = {sizeof call, NULL, context};
    sampler->context = context;
    uint32_t result = cupti.GetDeviceId(context, &sampler->device);
    result = result ? result : cupti.PCSamplingEnable(&call);
    if (result)
        return result;
    result = read_reasons(sampler);
    result = result ? result : configure(sampler);
    if (result)
        cupti.PCSamplingDisable(&call);
    return result;
}

static const char *reason_of(const struct pc_sampler *sampler, const struct cupti_stall *stall)
{
    for (size_t i = 0; i < sampler->reason_count; i++)
        if (sampler->reason_indexes[i] == stall->pcSamplingStallReasonIndex)
            return sampler->counted_reasons[i];
    return NULL;
}

/* The function's name is left allocated, as CUPTI's other records share it. */
static void pass_on_pc(const struct pc_sampler *sampler, const struct cupti_pc *pc)
{
    static char path[PATH_MAX];
    uint32_t line = cubin_find_line(pc, path, sizeof path);
    struct pc_sample sample = {
        sampler->device,  sampler->period,        pc->functionName ? pc->functionName : "[unknown]",
        line ? path : "", .offset = pc->pcOffset, .line = line};
    for (size_t i = 0; i < MIN(pc->stallReasonCount, sampler->reason_count); i++) {
        sample.reason = reason_of(sampler, &pc->stallReason[i]);
        sample.count = pc->stallReason[i].samples;
        if (sample.reason && sample.count)
            pc_batch_add(&sample);
    }
}

static void pass_on(const struct pc_sampler *sampler, const struct cupti_pc_buffer *buffer)
{
    for (size_t i = 0; i < MIN(buffer->totalNumPcs, BUFFER_PCS); i++)
        pass_on_pc(sampler, pc_at(buffer, i));
    if (buffer->nonUsrKernelsTotalSamples)
        pc_batch_add(&(struct pc_sample){
            sampler->device, sampler->period, NULL, "", "",
            .count = (uint32_t)MIN(buffer->nonUsrKernelsTotalSamples, UINT32_MAX)});
    pc_batch_flush();
    if (buffer->droppedSamples)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_SAMPLES_DROPPED, buffer->droppedSamples, 0);
}

static bool has_more(const struct pc_sampler *sampler)
{
    const volatile struct cupti_pc_buffer *own = &sampler->configured.buffer;
    return sampler->drained.buffer.totalNumPcs &&
           (sampler->drained.buffer.remainingNumPcs || own->totalNumPcs || own->remainingNumPcs);
}

uint32_t pc_sampler_drain(struct pc_sampler *sampler)
{
    struct cupti_pc_buffer *buffer = &sampler->drained.buffer;
    struct cupti_pc_request request = {sizeof request, NULL, sampler->context, buffer};
    int rounds = 0;
    do {
        empty(&sampler->drained);
        uint32_t result = cupti.PCSamplingGetData(&request);
        if (!result)
            pass_on(sampler, buffer);
        if (result || buffer->hardwareBufferFull)
            return buffer->hardwareBufferFull ? CUPTI_ABI_ERROR_OUT_OF_MEMORY : result;
    } while (has_more(sampler) && ++rounds < MOST_ROUNDS);
    return 0;
}

void pc_sampler_stop(struct pc_sampler *sampler)
{
    struct cupti_pc_switch call = {sizeof call, NULL, sampler->context};
    const struct cupti_pc_buffer *last = &sampler->configured.buffer;
    if (cupti.PCSamplingDisable(&call)) {
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_SAMPLES_ABANDONED, 0, 0);
        return;
    }
    pass_on(sampler, last);
    if (last->remainingNumPcs)
        cuda_tell(CHANNEL_CUDA, 0, WIRE_CUDA_PCS_DISCARDED, last->remainingNumPcs, 0);
}
