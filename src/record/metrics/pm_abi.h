/* What Tutti needs of CUPTI's PM sampling, under NVIDIA's names. tests/metrics/abi.cc compares it
 * with their headers. Each function takes a structure that begins with its own size. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PM_ABI_WITH_APPEND_MODE = 26 }; /* the first version of CUPTI that has it: 12.8 */

/* clang-format off */
#define PM_ABI_CONSTANTS(X) \
    X(ERROR_INVALID_OPERATION, 7) X(ERROR_OUT_OF_MEMORY, 8) X(ERROR_HARDWARE_BUSY, 26) \
    X(ERROR_INSUFFICIENT_PRIVILEGES, 35) X(ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES, 40) \
    X(ERROR_UNKNOWN, 999) X(PROFILER_TYPE_PM_SAMPLING, 1) X(METRIC_TYPE_COUNTER, 0) \
    X(METRIC_TYPE_RATIO, 1) X(METRIC_TYPE__COUNT, 3) \
    X(PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL, 0) \
    X(PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL, 1) \
    X(PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL, 1)

#define PM_ABI_HOST(F) F(void *, pHostObject)
#define PM_ABI_SAMPLER(F) F(void *, pPmSamplingObject)
#define PM_ABI_IMAGE(F) F(const void *, pCounterDataImage) F(size_t, counterDataImageSize)
#define PM_ABI_NAMES(F) F(const char **, ppMetricNames) F(size_t, numMetrics)

/* The function, its structure, that one's last field, and its fields after the first two. */
#define PM_ABI_FUNCTIONS(X, F) \
    X(ProfilerInitialize, Profiler_Initialize, pPriv, ) \
    X(DeviceGetChipName, Device_GetChipName, pChipName, \
      F(size_t, deviceIndex) F(const char *, pChipName)) \
    X(ProfilerHostInitialize, Profiler_Host_Initialize, pHostObject, \
      F(uint32_t, profilerType) F(const char *, pChipName) \
      F(const void *, pCounterAvailabilityImage) PM_ABI_HOST(F)) \
    X(ProfilerHostDeinitialize, Profiler_Host_Deinitialize, pHostObject, PM_ABI_HOST(F)) \
    X(ProfilerHostGetBaseMetrics, Profiler_Host_GetBaseMetrics, numMetrics, \
      PM_ABI_HOST(F) F(uint32_t, metricType) PM_ABI_NAMES(F)) \
    X(ProfilerHostGetSubMetrics, Profiler_Host_GetSubMetrics, ppSubMetrics, \
      PM_ABI_HOST(F) F(uint32_t, metricType) F(const char *, pMetricName) \
      F(size_t, numOfSubmetrics) F(const char **, ppSubMetrics)) \
    X(ProfilerHostGetMetricProperties, Profiler_Host_GetMetricProperties, metricType, \
      PM_ABI_HOST(F) F(const char *, pMetricName) F(const char *, pDescription) \
      F(const char *, pHwUnit) F(const char *, pDimUnit) F(uint32_t, metricType)) \
    X(ProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics, numMetrics, \
      PM_ABI_HOST(F) PM_ABI_NAMES(F)) \
    X(ProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize, configImageSize, \
      PM_ABI_HOST(F) F(size_t, configImageSize)) \
    X(ProfilerHostGetConfigImage, Profiler_Host_GetConfigImage, pConfigImage, \
      PM_ABI_HOST(F) F(size_t, configImageSize) F(void *, pConfigImage)) \
    X(ProfilerHostGetNumOfPasses, Profiler_Host_GetNumOfPasses, numOfPasses, \
      F(size_t, configImageSize) F(void *, pConfigImage) F(size_t, numOfPasses)) \
    X(ProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues, pMetricValues, \
      PM_ABI_HOST(F) PM_ABI_IMAGE(F) F(size_t, rangeIndex) PM_ABI_NAMES(F) \
      F(double *, pMetricValues)) \
    X(PmSamplingGetCounterAvailability, PmSampling_GetCounterAvailability, \
      pCounterAvailabilityImage, F(size_t, deviceIndex) F(size_t, counterAvailabilityImageSize) \
      F(void *, pCounterAvailabilityImage)) \
    X(PmSamplingEnable, PmSampling_Enable, pPmSamplingObject, \
      F(size_t, deviceIndex) PM_ABI_SAMPLER(F)) \
    X(PmSamplingDisable, PmSampling_Disable, pPmSamplingObject, PM_ABI_SAMPLER(F)) \
    X(PmSamplingStart, PmSampling_Start, pPmSamplingObject, PM_ABI_SAMPLER(F)) \
    X(PmSamplingStop, PmSampling_Stop, pPmSamplingObject, PM_ABI_SAMPLER(F)) \
    X(PmSamplingSetConfig, PmSampling_SetConfig, hwBufferAppendMode, \
      PM_ABI_SAMPLER(F) F(size_t, configSize) F(const void *, pConfig) \
      F(size_t, hardwareBufferSize) F(uint64_t, samplingInterval) F(uint32_t, triggerMode) \
      F(uint32_t, hwBufferAppendMode)) \
    X(PmSamplingGetCounterDataSize, PmSampling_GetCounterDataSize, counterDataSize, \
      PM_ABI_SAMPLER(F) F(const char **, pMetricNames) F(size_t, numMetrics) \
      F(uint32_t, maxSamples) F(size_t, counterDataSize)) \
    X(PmSamplingCounterDataImageInitialize, PmSampling_CounterDataImage_Initialize, pCounterData, \
      PM_ABI_SAMPLER(F) F(size_t, counterDataSize) F(void *, pCounterData)) \
    X(PmSamplingDecodeData, PmSampling_DecodeData, overflow, \
      PM_ABI_SAMPLER(F) PM_ABI_IMAGE(F) F(uint32_t, decodeStopReason) F(uint8_t, overflow)) \
    X(PmSamplingGetCounterDataInfo, PmSampling_GetCounterDataInfo, numCompletedSamples, \
      PM_ABI_IMAGE(F) F(size_t, numTotalSamples) F(size_t, numPopulatedSamples) \
      F(size_t, numCompletedSamples)) \
    X(PmSamplingCounterDataGetSampleInfo, PmSampling_CounterData_GetSampleInfo, endTimestamp, \
      PM_ABI_SAMPLER(F) PM_ABI_IMAGE(F) F(size_t, sampleIndex) F(uint64_t, startTimestamp) \
      F(uint64_t, endTimestamp))
/* clang-format on */

#define PM_ABI_CONSTANT(name, value) PM_ABI_##name = (value),
enum { PM_ABI_CONSTANTS(PM_ABI_CONSTANT) };

/* NOLINTBEGIN(bugprone-macro-parentheses): these are declarations. */
#define PM_ABI_FIELD(type, name) type name;
/* CUPTI refuses a size that includes the padding after the last field. Newer versions append
 * fields, for which zeros stand. */
#define PM_ABI_STRUCTURE(function, theirs, last, fields) \
    struct pm_##function { \
        size_t structSize; \
        void *pPriv; \
        fields uint64_t newer_fields[16]; \
    }; \
    enum { \
        PM_ABI_SIZE_##function = offsetof(struct pm_##function, last) + \
                                 sizeof(__typeof__(((struct pm_##function *)0)->last)) \
    };
/* NOLINTEND(bugprone-macro-parentheses) */

PM_ABI_FUNCTIONS(PM_ABI_STRUCTURE, PM_ABI_FIELD)
