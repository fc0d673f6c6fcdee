/* The part of NVTX's binary interface that an injected tool needs, for versions 2 and 3.
 * A test compares all of it with NVIDIA's headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    NVTX_ABI_CALLBACKS_TABLE = 1,

    NVTX_ABI_COLOR_ARGB = 1,

    NVTX_ABI_MESSAGE_ASCII = 1,
    NVTX_ABI_MESSAGE_WIDE = 2,
    NVTX_ABI_MESSAGE_REGISTERED = 3,

    NVTX_ABI_PAYLOAD_UINT64 = 1,
    NVTX_ABI_PAYLOAD_INT64 = 2,
    NVTX_ABI_PAYLOAD_DOUBLE = 3,
    NVTX_ABI_PAYLOAD_UINT32 = 4,
    NVTX_ABI_PAYLOAD_INT32 = 5,
    NVTX_ABI_PAYLOAD_FLOAT = 6,

    NVTX_ABI_RESOURCE_NATIVE_THREAD = 1 << 16 | 3,
    NVTX_ABI_RESOURCE_POSIX_THREAD = 1 << 16 | 4,
    NVTX_ABI_RESOURCE_CL_DEVICE = 6 << 16 | 1,
    NVTX_ABI_RESOURCE_CL_CONTEXT = 6 << 16 | 2,
    NVTX_ABI_RESOURCE_CL_QUEUE = 6 << 16 | 3,
    NVTX_ABI_RESOURCE_CL_MEMORY = 6 << 16 | 4,
    NVTX_ABI_RESOURCE_CL_SAMPLER = 6 << 16 | 5,
    NVTX_ABI_RESOURCE_CL_PROGRAM = 6 << 16 | 6,
    NVTX_ABI_RESOURCE_CL_EVENT = 6 << 16 | 7,
};

enum nvtx_abi_module {
    NVTX_ABI_CORE = 1,
    NVTX_ABI_CUDA = 2,
    NVTX_ABI_OPENCL = 3,
    NVTX_ABI_CUDART = 4,
    NVTX_ABI_CORE2 = 5,
};

/* Module, NVIDIA's name, slot in the module's table, and our function. */
#define NVTX_ABI_CALLBACKS(X) \
    X(CORE, MarkEx, 1, mark_default) \
    X(CORE, MarkA, 2, annotate_mark) \
    X(CORE, MarkW, 3, mark_wide) \
    X(CORE, RangeStartEx, 4, start_default) \
    X(CORE, RangeStartA, 5, annotate_start) \
    X(CORE, RangeStartW, 6, start_wide) \
    X(CORE, RangeEnd, 7, event_stop) \
    X(CORE, RangePushEx, 8, push_default) \
    X(CORE, RangePushA, 9, annotate_push) \
    X(CORE, RangePushW, 10, push_wide) \
    X(CORE, RangePop, 11, annotate_pop) \
    X(CORE, NameCategoryA, 12, name_default_category) \
    X(CORE, NameCategoryW, 13, name_default_category_wide) \
    X(CORE, NameOsThreadA, 14, name_thread) \
    X(CORE, NameOsThreadW, 15, name_thread_wide) \
    X(CORE2, DomainMarkEx, 1, mark) \
    X(CORE2, DomainRangeStartEx, 2, start) \
    X(CORE2, DomainRangeEnd, 3, stop) \
    X(CORE2, DomainRangePushEx, 4, push) \
    X(CORE2, DomainRangePop, 5, pop) \
    X(CORE2, DomainResourceCreate, 6, name_resource) \
    X(CORE2, DomainNameCategoryA, 8, name_category) \
    X(CORE2, DomainNameCategoryW, 9, name_category_wide) \
    X(CORE2, DomainRegisterStringA, 10, register_string) \
    X(CORE2, DomainRegisterStringW, 11, register_string_wide) \
    X(CORE2, DomainCreateA, 12, create_domain) \
    X(CORE2, DomainCreateW, 13, create_domain_wide) \
    X(OPENCL, NameClDeviceA, 1, name_device) \
    X(OPENCL, NameClDeviceW, 2, name_device_wide) \
    X(OPENCL, NameClContextA, 3, name_context) \
    X(OPENCL, NameClContextW, 4, name_context_wide) \
    X(OPENCL, NameClCommandQueueA, 5, name_stream) \
    X(OPENCL, NameClCommandQueueW, 6, name_stream_wide) \
    X(OPENCL, NameClMemObjectA, 7, name_memory) \
    X(OPENCL, NameClMemObjectW, 8, name_memory_wide) \
    X(OPENCL, NameClSamplerA, 9, name_sampler) \
    X(OPENCL, NameClSamplerW, 10, name_sampler_wide) \
    X(OPENCL, NameClProgramA, 11, name_program) \
    X(OPENCL, NameClProgramW, 12, name_program_wide) \
    X(OPENCL, NameClEventA, 13, name_event) \
    X(OPENCL, NameClEventW, 14, name_event_wide) \
    X(CUDA, NameCuDeviceA, 1, name_numbered_device) \
    X(CUDA, NameCuDeviceW, 2, name_numbered_device_wide) \
    X(CUDA, NameCuContextA, 3, name_context) \
    X(CUDA, NameCuContextW, 4, name_context_wide) \
    X(CUDA, NameCuStreamA, 5, name_stream) \
    X(CUDA, NameCuStreamW, 6, name_stream_wide) \
    X(CUDA, NameCuEventA, 7, name_event) \
    X(CUDA, NameCuEventW, 8, name_event_wide) \
    X(CUDART, NameCudaDeviceA, 1, name_numbered_device) \
    X(CUDART, NameCudaDeviceW, 2, name_numbered_device_wide) \
    X(CUDART, NameCudaStreamA, 3, name_stream) \
    X(CUDART, NameCudaStreamW, 4, name_stream_wide) \
    X(CUDART, NameCudaEventA, 5, name_event) \
    X(CUDART, NameCudaEventW, 6, name_event_wide)

typedef void (*nvtx_abi_function)(void);

struct nvtx_abi_callbacks {
    size_t size;
    /* Gives a table of pointers to the slots that the library calls through. */
    int (*get_module)(enum nvtx_abi_module module, nvtx_abi_function ***slots, unsigned *count);
};

struct nvtx_abi_event {
    uint16_t version, size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type, reserved;
    union {
        uint64_t u64;
        uint32_t u32;
        int32_t i32;
        float f32;
    } payload;
    int32_t message_type;
    const void *message;
};

struct nvtx_abi_resource {
    uint16_t version, size;
    int32_t identifier_type;
    uint64_t identifier;
    int32_t message_type;
    const void *message;
};
