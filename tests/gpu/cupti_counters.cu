/* PM and PC sampling of known loads. Files are read and written in the current folder. */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <fstream>
#include <iterator>
#include <vector>

#include "known_load.cuh"

#define PARAMETERS(type, name, ...) \
    CUpti_##type##_Params name = {CUpti_##type##_Params_STRUCT_SIZE, NULL, __VA_ARGS__}
#define PC_PARAMETERS(type, name, ...) \
    CUpti_PCSampling##type##Params name = {CUpti_PCSampling##type##ParamsSize, NULL, __VA_ARGS__}

using Bytes = std::vector<uint8_t>;

static const char *metrics[] = {
    "gpc__cycles_elapsed.avg.per_second",
    "sm__cycles_active.avg.pct_of_peak_sustained_elapsed",
    "sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    "pcie__read_bytes.sum",
    "pcie__write_bytes.sum",
};
enum { METRICS = std::size(metrics) };

static void save(const char *path, const Bytes &bytes)
{
    MUST(std::ofstream(path).write((const char *)bytes.data(), bytes.size()).flush());
}

static Bytes load(const char *path)
{
    std::ifstream file(path);
    MUST(file);
    return Bytes(std::istreambuf_iterator<char>(file), {});
}

static CUpti_Profiler_Host_Object *new_host(const char *chip, const uint8_t *availability)
{
    PARAMETERS(Profiler_Host_Initialize, host, CUPTI_PROFILER_TYPE_PM_SAMPLING, chip, availability);
    OK(cuptiProfilerHostInitialize(&host));
    return host.pHostObject;
}

static Bytes configure(CUpti_Profiler_Host_Object *host)
{
    PARAMETERS(Profiler_Host_ConfigAddMetrics, added, host, metrics, METRICS);
    OK(cuptiProfilerHostConfigAddMetrics(&added));
    PARAMETERS(Profiler_Host_GetConfigImageSize, size, host);
    OK(cuptiProfilerHostGetConfigImageSize(&size));
    Bytes config(size.configImageSize);
    PARAMETERS(Profiler_Host_GetConfigImage, image, host, config.size(), config.data());
    OK(cuptiProfilerHostGetConfigImage(&image));
    PARAMETERS(Profiler_Host_GetNumOfPasses, passes, config.size(), config.data());
    OK(cuptiProfilerHostGetNumOfPasses(&passes));
    MUST(passes.numOfPasses == 1);
    return config;
}

static void print_values(CUpti_Profiler_Host_Object *host, const Bytes &data, size_t sample)
{
    double values[METRICS];
    PARAMETERS(Profiler_Host_EvaluateToGpuValues, evaluation, host, data.data(), data.size(),
               sample, metrics, METRICS, values);
    OK(cuptiProfilerHostEvaluateToGpuValues(&evaluation));
    for (int i = 0; i < METRICS; i++)
        printf("%s%.10g", i ? "," : " values=", values[i]);
    printf("\n");
}

static void print_samples(CUpti_Profiler_Host_Object *host, CUpti_PmSampling_Object *sampler,
                          const Bytes &data)
{
    PARAMETERS(PmSampling_GetCounterDataInfo, info, data.data(), data.size());
    OK(cuptiPmSamplingGetCounterDataInfo(&info));
    printf("total=%zu populated=%zu completed=%zu\n", info.numTotalSamples,
           info.numPopulatedSamples, info.numCompletedSamples);
    for (size_t i = 0; i < info.numCompletedSamples; i++) {
        PARAMETERS(PmSampling_CounterData_GetSampleInfo, times, sampler, data.data(), data.size(),
                   i);
        OK(cuptiPmSamplingCounterDataGetSampleInfo(&times));
        printf("sample=%zu start=%lu end=%lu", i, times.startTimestamp, times.endTimestamp);
        print_values(host, data, i);
    }
}

CASE(pm_sampling)
{
    run_known_load();

    PARAMETERS(Profiler_Initialize, profiler);
    OK(cuptiProfilerInitialize(&profiler));
    PARAMETERS(Device_GetChipName, chip, 0);
    OK(cuptiDeviceGetChipName(&chip));
    PARAMETERS(PmSampling_GetCounterAvailability, available, 0);
    OK(cuptiPmSamplingGetCounterAvailability(&available));
    Bytes availability(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = availability.data();
    OK(cuptiPmSamplingGetCounterAvailability(&available));
    save("pm_availability.bin", availability);
    CUpti_Profiler_Host_Object *host = new_host(chip.pChipName, availability.data());
    Bytes config = configure(host);
    save("pm_config.bin", config);

    PARAMETERS(PmSampling_Enable, enabled, 0);
    OK(cuptiPmSamplingEnable(&enabled));
    CUpti_PmSampling_Object *sampler = enabled.pPmSamplingObject;
    PARAMETERS(PmSampling_SetConfig, settings, sampler, config.size(), config.data(), 64 * MIB,
               1000000, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    OK(cuptiPmSamplingSetConfig(&settings));
    PARAMETERS(PmSampling_GetCounterDataSize, size, sampler, metrics, METRICS, 160);
    OK(cuptiPmSamplingGetCounterDataSize(&size));
    Bytes data(size.counterDataSize);
    PARAMETERS(PmSampling_CounterDataImage_Initialize, image, sampler, data.size(), data.data());
    OK(cuptiPmSamplingCounterDataImageInitialize(&image));

    PARAMETERS(PmSampling_Start, start, sampler);
    OK(cuptiPmSamplingStart(&start));
    printf("chip=%s monotonic_raw=%llu realtime=%llu\n", chip.pChipName, nanoseconds(),
           nanoseconds(CLOCK_REALTIME));
    run_known_load();
    PARAMETERS(PmSampling_Stop, stop, sampler);
    OK(cuptiPmSamplingStop(&stop));
    PARAMETERS(PmSampling_DecodeData, decoded, sampler, data.data(), data.size());
    unsigned long long before = nanoseconds();
    OK(cuptiPmSamplingDecodeData(&decoded));
    printf("stop_reason=%d overflow=%d decode_ns=%llu\n", decoded.decodeStopReason,
           decoded.overflow, nanoseconds() - before);
    save("pm_data.bin", data);
    for (const char *metric : metrics)
        printf("metric=%s\n", metric);
    print_samples(host, sampler, data);
    PARAMETERS(PmSampling_Disable, disabled, sampler);
    OK(cuptiPmSamplingDisable(&disabled));
}

/* pm_evaluate CHIP COUNT: the values of saved samples, with no GPU. */
CASE(pm_evaluate)
{
    MUST(arguments[0] && arguments[1]);
    size_t count = atoi(arguments[1]);
    CUpti_Profiler_Host_Object *host = new_host(arguments[0], NULL);
    configure(host);
    Bytes data = load("pm_data.bin");
    for (size_t i = 0; i < count; i++) {
        printf("sample=%zu", i);
        print_values(host, data, i);
    }
}

static std::vector<uint32_t> print_stall_reasons(CUcontext context)
{
    size_t count;
    PC_PARAMETERS(GetNumStallReasons, counted, context, &count);
    OK(cuptiPCSamplingGetNumStallReasons(&counted));
    std::vector<uint32_t> indexes(count);
    std::vector<char> text(count * CUPTI_STALL_REASON_STRING_SIZE);
    std::vector<char *> names;
    for (size_t i = 0; i < count; i++)
        names.push_back(&text[i * CUPTI_STALL_REASON_STRING_SIZE]);
    PC_PARAMETERS(GetStallReasons, reasons, context, count, indexes.data(), names.data());
    OK(cuptiPCSamplingGetStallReasons(&reasons));
    for (size_t i = 0; i < count; i++)
        printf("reason=%u name=%s\n", indexes[i], names[i]);
    return indexes;
}

static CUpti_PCSamplingData new_pc_buffer(size_t reasons)
{
    enum { PCS = 1000 };
    CUpti_PCSamplingData data = {sizeof data, PCS};
    data.pPcData = new CUpti_PCSamplingPCData[PCS]();
    for (int i = 0; i < PCS; i++) {
        data.pPcData[i].size = sizeof *data.pPcData;
        data.pPcData[i].stallReason = new CUpti_PCSamplingStallReason[reasons]();
    }
    return data;
}

static void print_pcs(const char *buffer, const CUpti_PCSamplingData &data, const Bytes &cubin)
{
    printf("buffer=%s samples=%lu dropped=%lu pcs=%zu remaining=%zu range=%lu not_user=%lu "
           "full=%d\n",
           buffer, data.totalSamples, data.droppedSamples, data.totalNumPcs, data.remainingNumPcs,
           data.rangeId, data.nonUsrKernelsTotalSamples, data.hardwareBufferFull);
    for (size_t i = 0; i < data.totalNumPcs; i++) {
        const CUpti_PCSamplingPCData &pc = data.pPcData[i];
        CUpti_GetSassToSourceCorrelationParams source = {CUpti_GetSassToSourceCorrelationParamsSize,
                                                         cubin.data(),
                                                         pc.functionName,
                                                         cubin.size(),
                                                         0,
                                                         pc.pcOffset};
        if (cuptiGetSassToSourceCorrelation(&source) != CUPTI_SUCCESS)
            source.fileName = (char *)"unknown";
        printf("pc=%lu crc=%lu function=%s index=%u correlation=%u file=%s line=%u stalls=",
               pc.pcOffset, pc.cubinCrc, pc.functionName, pc.functionIndex, pc.correlationId,
               source.fileName, source.lineNumber);
        for (size_t j = 0; j < pc.stallReasonCount; j++)
            printf("%s%u:%u", j ? "," : "", pc.stallReason[j].pcSamplingStallReasonIndex,
                   pc.stallReason[j].samples);
        printf("\n");
    }
}

static void configure_pc_sampling(CUcontext context, std::vector<uint32_t> &reasons,
                                  CUpti_PCSamplingData *buffer, bool serialized)
{
    CUpti_PCSamplingConfigurationInfo settings[] = {
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER},
    };
    settings[0].attributeData.samplingPeriodData = {12};
    settings[1].attributeData.stallReasonData = {reasons.size(), reasons.data()};
    settings[2].attributeData.collectionModeData = {
        serialized ? CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED
                   : CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS};
    settings[3].attributeData.samplingDataBufferData = {buffer};
    PC_PARAMETERS(ConfigurationInfo, configuration, context, std::size(settings), settings);
    OK(cuptiPCSamplingSetConfigurationAttribute(&configuration));
}

/* pc_sampling CUBIN [serialized] */
CASE(pc_sampling)
{
    MUST(arguments[0]);
    Bytes cubin = load(arguments[0]);
    CUpti_GetCubinCrcParams crc = {CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data()};
    unsigned mask = 64 * MIB - 1;
    char *links = device_memory(256 * MIB), *out = device_memory(sizeof(float));
    CUcontext context;
    OK(cudaMemset(links, 0, 256 * MIB));
    OK(cudaDeviceSynchronize());
    OK(cuCtxGetCurrent(&context));
    OK(cuptiGetCubinCrc(&crc));
    printf("cubin_crc=%lu\n", crc.cubinCrc);

    PC_PARAMETERS(Enable, enabled, context);
    OK(cuptiPCSamplingEnable(&enabled));
    std::vector<uint32_t> reasons = print_stall_reasons(context);
    CUpti_PCSamplingData configured = new_pc_buffer(reasons.size());
    CUpti_PCSamplingData drained = new_pc_buffer(reasons.size());
    configure_pc_sampling(context, reasons, &configured, arguments[1]);

    CUmodule module;
    CUfunction function;
    void *parameters[] = {&links, &mask, &out};
    OK(cuModuleLoadData(&module, cubin.data()));
    OK(cuModuleGetFunction(&function, module, "chase_then_multiply"));
    OK(cuLaunchKernel(function, 132, 1, 1, 128, 1, 1, 0, NULL, parameters, NULL));
    OK(cudaDeviceSynchronize());
    usleep(300000); /* CUPTI's own thread decodes every 100 ms */
    print_pcs("configured", configured, cubin);
    PC_PARAMETERS(GetData, wanted, context, &drained);
    do {
        OK(cuptiPCSamplingGetData(&wanted));
        print_pcs("drained", drained, cubin);
    } while (drained.remainingNumPcs);
    PC_PARAMETERS(Disable, disabled, context);
    OK(cuptiPCSamplingDisable(&disabled));
    print_pcs("configured_after_disabling", configured, cubin);
}

MAIN(LISTED(pm_sampling), LISTED(pm_evaluate), LISTED(pc_sampling))
