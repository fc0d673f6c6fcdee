/* NVIDIA's tracing library, which is looked for only once a driver has called in. */
#pragma once

#include "probe/event.h"
#include "wire/cuda.h"

typedef void cupti_listener(void *context, uint32_t domain, uint32_t id, const void *data);
typedef void cupti_buffer_giver(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void cupti_buffer_taker(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                size_t used);

/* Each gives 0 or an error. Not every version has the optional ones. */
/* clang-format off */
#define CUPTI_FUNCTIONS(X) \
    X(GetVersion, uint32_t *) \
    X(GetResultString, uint32_t, const char **) \
    X(Subscribe, void **, cupti_listener *, void *) \
    X(EnableDomain, uint32_t, void *, uint32_t) \
    X(EnableCallback, uint32_t, void *, uint32_t, uint32_t) \
    X(SetThreadIdType, uint32_t) \
    X(GetContextId, void *, uint32_t *) \
    X(GetStreamIdEx, void *, void *, uint8_t, uint32_t *) \
    X(GetGraphId, void *, uint32_t *) \
    X(GetGraphNodeId, void *, uint64_t *) \
    X(ActivityRegisterTimestampCallback, uint64_t (*)(void)) \
    X(ActivityRegisterCallbacks, cupti_buffer_giver *, cupti_buffer_taker *) \
    X(ActivityEnable, uint32_t) \
    X(ActivityDisable, uint32_t) \
    X(ActivityConfigureUnifiedMemoryCounter, struct cupti_unified_config *, uint32_t) \
    X(ActivityGetNextRecord, uint8_t *, size_t, union cupti_record **) \
    X(ActivityGetNumDroppedRecords, void *, uint32_t, size_t *) \
    X(ActivityFlushAll, uint32_t)
#define CUPTI_OPTIONAL_FUNCTIONS(X) \
    X(ActivityEnableAndDump, uint32_t) \
    X(GetGraphExecId, void *, uint32_t *) \
    X(ActivityEnableCudaEventDeviceTimestamps, uint8_t)
#define CUPTI_SAMPLING_FUNCTIONS(X) \
    X(GetDeviceId, void *, uint32_t *) \
    X(PCSamplingEnable, struct cupti_pc_switch *) \
    X(PCSamplingDisable, struct cupti_pc_switch *) \
    X(PCSamplingGetNumStallReasons, struct cupti_reason_count *) \
    X(PCSamplingGetStallReasons, struct cupti_reason_list *) \
    X(PCSamplingSetConfigurationAttribute, struct cupti_pc_settings *) \
    X(PCSamplingGetConfigurationAttribute, struct cupti_pc_settings *) \
    X(PCSamplingGetData, struct cupti_pc_request *) \
    X(GetCubinCrc, struct cupti_cubin_crc *) \
    X(GetSassToSourceCorrelation, struct cupti_source_line *)
/* clang-format on */

struct cupti {
#define DECLARE(name, ...) uint32_t (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    CUPTI_FUNCTIONS(DECLARE)
    CUPTI_OPTIONAL_FUNCTIONS(DECLARE)
    CUPTI_SAMPLING_FUNCTIONS(DECLARE)
#undef DECLARE
    uint32_t version;
    bool can_sample;
    _Atomic bool has_rival; /* that registered for the records, which needs no subscription */
    void *subscriber;
};

extern struct cupti cupti;

/* Loads it and subscribes. If that fails, the report says why. */
bool cupti_subscribe(cupti_listener *listener);
/* Of the copy that the process has loaded; NULL if there is none. */
const char *cupti_loaded_path(void);
const char *cupti_error_name(uint32_t result);
/* Reports a result other than 0 as "WHAT, because of ERROR". */
bool cupti_succeeded(uint32_t result, const char *what);

static inline bool cuda_wants(enum wire_cuda_feature features)
{
    return settings.numbers[WIRE_CUDA_FEATURES] & features;
}

static inline void cuda_tell(uint16_t channel, unsigned flags, enum wire_cuda_topic topic,
                             uint64_t subject, uint64_t value)
{
    struct wire_cuda_fact fact = {subject, value, topic};
    event_write(&(struct record){WIRE_CUDA_FACT, flags, channel, BODY(fact), .is_fact = true});
}
