/* What Tutti needs of CUPTI's PC sampling, in the manner of cupti_abi.h. These structures are given
 * to CUPTI with their sizes, so each is declared whole. */
#pragma once

#include <stddef.h>

#include "wire/cupti_abi.h"

enum { CUPTI_ABI_FIRST_WITH_LONG_PCS = 22 }; /* 12.4, which added correlationId to each */

/* clang-format off */
#define CUPTI_ABI_PC_CONSTANTS(X) \
    X(ERROR_OUT_OF_MEMORY, 8) X(ERROR_HARDWARE_BUSY, 26) X(ERROR_NOT_SUPPORTED, 27) \
    X(ERROR_INSUFFICIENT_PRIVILEGES, 35) X(ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES, 40) \
    X(CBID_RESOURCE_CONTEXT_DESTROY_STARTING, 2) X(CBID_RESOURCE_MODULE_LOADED, 6) \
    X(CBID_RESOURCE_MODULE_UNLOAD_STARTING, 7) \
    X(STALL_REASON_STRING_SIZE, 128) X(PC_SAMPLING_COLLECTION_MODE_CONTINUOUS, 1) \
    X(PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD, 1) \
    X(PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON, 2) \
    X(PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE, 5) \
    X(PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER, 8)

#define CUPTI_ABI_module(F, L, GAP) \
    F(uint32_t, moduleId) F(size_t, cubinSize) F(const char *, pCubin)
#define CUPTI_ABI_stall(F, L, GAP) F(uint32_t, pcSamplingStallReasonIndex) F(uint32_t, samples)
#define CUPTI_ABI_pc(F, L, GAP) \
    F(size_t, size) F(uint64_t, cubinCrc) F(uint64_t, pcOffset) GAP(after_offset, 8) \
    F(const char *, functionName) F(size_t, stallReasonCount) F(struct cupti_stall *, stallReason) \
    L(uint32_t, correlationId)
#define CUPTI_ABI_pc_buffer(F, L, GAP) \
    F(size_t, size) F(size_t, collectNumPcs) F(uint64_t, totalSamples) F(uint64_t, droppedSamples) \
    F(size_t, totalNumPcs) F(size_t, remainingNumPcs) F(uint64_t, rangeId) F(void *, pPcData) \
    F(uint64_t, nonUsrKernelsTotalSamples) F(uint8_t, hardwareBufferFull)
#define CUPTI_ABI_pc_setting(F, L, GAP) \
    F(uint32_t, attributeType) F(uint32_t, attributeStatus) F(union cupti_pc_value, attributeData)

#define CUPTI_ABI_pc_switch(F, L, GAP) F(size_t, size) F(void *, pPriv) F(void *, ctx)
#define CUPTI_ABI_reason_count(F, L, GAP) CUPTI_ABI_pc_switch(F, L, GAP) F(size_t *, numStallReasons)
#define CUPTI_ABI_reason_list(F, L, GAP) \
    CUPTI_ABI_pc_switch(F, L, GAP) F(size_t, numStallReasons) F(uint32_t *, stallReasonIndex) \
    F(char **, stallReasons)
#define CUPTI_ABI_pc_settings(F, L, GAP) \
    CUPTI_ABI_pc_switch(F, L, GAP) F(size_t, numAttributes) \
    F(struct cupti_pc_setting *, pPCSamplingConfigurationInfo)
#define CUPTI_ABI_pc_request(F, L, GAP) \
    CUPTI_ABI_pc_switch(F, L, GAP) F(struct cupti_pc_buffer *, pcSamplingData)
#define CUPTI_ABI_cubin_crc(F, L, GAP) \
    F(size_t, size) F(size_t, cubinSize) F(const void *, cubin) F(uint64_t, cubinCrc)
#define CUPTI_ABI_source_line(F, L, GAP) \
    F(size_t, size) F(const void *, cubin) F(const char *, functionName) F(size_t, cubinSize) \
    F(uint32_t, lineNumber) F(uint64_t, pcOffset) F(char *, fileName) F(char *, dirName)

#define CUPTI_ABI_PC_STRUCTURES(X) \
    X(module, CUpti_ModuleResourceData) X(stall, CUpti_PCSamplingStallReason) \
    X(pc, CUpti_PCSamplingPCData) X(pc_buffer, CUpti_PCSamplingData) \
    X(pc_setting, CUpti_PCSamplingConfigurationInfo)
#define CUPTI_ABI_PC_PARAMETERS(X) \
    X(pc_switch, CUpti_PCSamplingEnableParams) \
    X(reason_count, CUpti_PCSamplingGetNumStallReasonsParams) \
    X(reason_list, CUpti_PCSamplingGetStallReasonsParams) \
    X(pc_settings, CUpti_PCSamplingConfigurationInfoParams) \
    X(pc_request, CUpti_PCSamplingGetDataParams) X(cubin_crc, CUpti_GetCubinCrcParams) \
    X(source_line, CUpti_GetSassToSourceCorrelationParams)
/* clang-format on */

enum { CUPTI_ABI_PC_CONSTANTS(CUPTI_ABI_CONSTANT) };

union cupti_pc_value {
    uint64_t room[3];
    uint32_t number;
    void *buffer;
    struct {
        size_t count;
        uint32_t *indexes;
    } reasons;
};

CUPTI_ABI_PC_STRUCTURES(CUPTI_ABI_STRUCTURE)
CUPTI_ABI_PC_PARAMETERS(CUPTI_ABI_STRUCTURE)

/* How far apart the PCs of a buffer lie. */
#define CUPTI_ABI_PC_SIZE(version) \
    ((version) < CUPTI_ABI_FIRST_WITH_LONG_PCS ? offsetof(struct cupti_pc, correlationId) \
                                               : sizeof(struct cupti_pc))
