#include "sampling_double.h"

#include <pthread.h>
#include <unistd.h>

#include "../programs/cases.h"

#define SETTING(name) CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name
#define CONTEXT_OF(call, type) \
    (must_be_whole((call)->size == CUpti_PCSampling##type##ParamsSize && !(call)->pPriv), \
     (call)->ctx)

enum { MOST_CONTEXTS = 8 };

struct queue {
    struct double_pc *pcs;
    size_t first, end, capacity;
};

struct CUctx_st {
    uint32_t device, period;
    pid_t pid;
    bool is_enabled;
    CUpti_PCSamplingData *configured;
    struct queue ready, late;
    struct double_remarks remarks;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st contexts[MOST_CONTEXTS];
static size_t context_count, reason_count;
static uint32_t reason_indexes[DOUBLE_MOST_REASONS];
static char *reason_names[DOUBLE_MOST_REASONS];

static void must_be_whole(bool is_whole)
{
    MUST(is_whole);
}

void double_add_reason(uint32_t index, const char *name)
{
    MUST(reason_count < DOUBLE_MOST_REASONS);
    reason_indexes[reason_count] = index;
    reason_names[reason_count++] = strdup(name);
}

CUcontext double_context(uint32_t device)
{
    MUST(context_count < MOST_CONTEXTS);
    contexts[context_count] = (struct CUctx_st){device, .pid = getpid()};
    return &contexts[context_count++];
}

void double_add_pc(CUcontext context, const struct double_pc *pc, bool is_late)
{
    struct queue *queue = is_late ? &context->late : &context->ready;
    pthread_mutex_lock(&lock);
    if (context->configured) {
        if (queue->end == queue->capacity) {
            queue->capacity = 2 * queue->capacity + 1;
            queue->pcs = reallocarray(queue->pcs, queue->capacity, sizeof *pc);
        }
        queue->pcs[queue->end++] = *pc;
        context->configured->remainingNumPcs += !is_late;
    }
    pthread_mutex_unlock(&lock);
}

void double_remark(CUcontext context, struct double_remarks remarks)
{
    pthread_mutex_lock(&lock);
    if (context->configured)
        context->remarks = remarks;
    pthread_mutex_unlock(&lock);
}

bool double_is_sampled(CUcontext context)
{
    pthread_mutex_lock(&lock);
    bool is_sampled = context->configured && !context->remarks.is_full;
    pthread_mutex_unlock(&lock);
    return is_sampled;
}

bool double_is_drained(CUcontext context)
{
    pthread_mutex_lock(&lock);
    bool is_drained = context->ready.first == context->ready.end;
    pthread_mutex_unlock(&lock);
    return is_drained;
}

static void give_pcs(struct queue *queue, CUpti_PCSamplingData *data)
{
    size_t size = double_has_fault("cuda_12_1") ? offsetof(CUpti_PCSamplingPCData, correlationId)
                                                : sizeof *data->pPcData;
    while (queue->first < queue->end && data->totalNumPcs < data->collectNumPcs) {
        const struct double_pc *pc = &queue->pcs[queue->first++];
        CUpti_PCSamplingPCData *to = (void *)((char *)data->pPcData + size * data->totalNumPcs++);
        MUST(to->size == size && to->stallReason);
        to->cubinCrc = pc->crc;
        to->pcOffset = pc->offset;
        to->functionName = pc->function;
        to->stallReasonCount = pc->stall_count;
        memcpy(to->stallReason, pc->stalls, pc->stall_count * sizeof *pc->stalls);
    }
    data->remainingNumPcs += queue->end - queue->first;
}

static void give(CUcontext context, CUpti_PCSamplingData *data)
{
    MUST(data->size == sizeof *data && data->collectNumPcs);
    data->totalNumPcs = data->remainingNumPcs = 0;
    data->droppedSamples = context->remarks.dropped;
    data->nonUsrKernelsTotalSamples = context->remarks.of_driver;
    data->hardwareBufferFull = context->remarks.is_full;
    context->remarks.dropped = context->remarks.of_driver = 0;
    if (!context->remarks.is_full)
        give_pcs(&context->ready, data);
}

static CUptiResult set(CUcontext context, const CUpti_PCSamplingConfigurationInfo *setting)
{
    const __typeof__(setting->attributeData) *value = &setting->attributeData;
    switch (setting->attributeType) {
    case SETTING(SAMPLING_PERIOD):
        context->period = value->samplingPeriodData.samplingPeriod;
        MUST(context->period >= 5 && context->period <= 31);
        return double_has_fault("fixed_period") ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_SUCCESS;
    case SETTING(STALL_REASON):
        MUST(value->stallReasonData.stallReasonCount == reason_count &&
             !memcmp(value->stallReasonData.pStallReasonIndex, reason_indexes,
                     reason_count * sizeof *reason_indexes));
        return CUPTI_SUCCESS;
    case SETTING(COLLECTION_MODE):
        MUST(value->collectionModeData.collectionMode ==
             CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS);
        return CUPTI_SUCCESS;
    case SETTING(SAMPLING_DATA_BUFFER):
        context->configured = value->samplingDataBufferData.samplingDataBuffer;
        return CUPTI_SUCCESS;
    default:
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device)
{
    *device = context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *call)
{
    CUcontext context = CONTEXT_OF(call, Enable);
    MUST(!context->is_enabled && context->pid == getpid());
    if (double_has_fault("denied"))
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    if (double_has_fault("busy"))
        return CUPTI_ERROR_HARDWARE_BUSY;
    if (double_has_fault("unsupported"))
        return CUPTI_ERROR_NOT_SUPPORTED;
    context->is_enabled = true;
    context->period = DOUBLE_DEFAULT_PERIOD;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *call)
{
    MUST(CONTEXT_OF(call, GetNumStallReasons)->is_enabled);
    *call->numStallReasons = reason_count;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *call)
{
    MUST(CONTEXT_OF(call, GetStallReasons)->is_enabled && call->numStallReasons == reason_count);
    for (size_t i = 0; i < reason_count; i++) {
        call->stallReasonIndex[i] = reason_indexes[i];
        strncpy(call->stallReasons[i], reason_names[i], CUPTI_STALL_REASON_STRING_SIZE);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *call)
{
    CUcontext context = CONTEXT_OF(call, ConfigurationInfo);
    CUptiResult result = CUPTI_SUCCESS;
    pthread_mutex_lock(&lock);
    MUST(context->is_enabled && !context->configured);
    for (size_t i = 0; i < call->numAttributes; i++) {
        CUpti_PCSamplingConfigurationInfo *setting = &call->pPCSamplingConfigurationInfo[i];
        setting->attributeStatus = set(context, setting);
        result = result ? result : setting->attributeStatus;
    }
    pthread_mutex_unlock(&lock);
    return result;
}

CUptiResult cuptiPCSamplingGetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *call)
{
    CUcontext context = CONTEXT_OF(call, ConfigurationInfo);
    CUpti_PCSamplingConfigurationInfo *setting = call->pPCSamplingConfigurationInfo;
    MUST(context->is_enabled && call->numAttributes == 1 &&
         setting->attributeType == SETTING(SAMPLING_PERIOD));
    setting->attributeData.samplingPeriodData.samplingPeriod = context->period;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *call)
{
    CUcontext context = CONTEXT_OF(call, GetData);
    CUpti_PCSamplingData *data = call->pcSamplingData;
    MUST(context->pid == getpid());
    pthread_mutex_lock(&lock);
    MUST(context->configured && data != context->configured);
    give(context, data);
    context->configured->remainingNumPcs = data->remainingNumPcs;
    pthread_mutex_unlock(&lock);
    return data->hardwareBufferFull ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *call)
{
    CUcontext context = CONTEXT_OF(call, Disable);
    MUST(context->is_enabled && context->pid == getpid());
    pthread_mutex_lock(&lock);
    bool is_dead = context->remarks.is_dead;
    if (context->configured && !is_dead) {
        give(context, context->configured);
        give_pcs(&context->late, context->configured);
    }
    free(context->ready.pcs);
    free(context->late.pcs);
    *context = (struct CUctx_st){context->device, .pid = context->pid};
    pthread_mutex_unlock(&lock);
    return is_dead ? CUPTI_ERROR_INVALID_CONTEXT : CUPTI_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
