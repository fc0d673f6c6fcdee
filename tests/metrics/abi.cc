// Compiles only if our declarations of NVML and of CUPTI's PM sampling agree with the headers that
// it is given. It is C++ because the second's are.
#include <cstddef>

#if __has_include(<nvml.h>)
#include <nvml.h>

#include "record/metrics/nvml_abi.h"

#define CHECK_NVML_CONSTANT(name, value) static_assert(NVML_##name == (value), #name);
NVML_ABI_CONSTANTS(CHECK_NVML_CONSTANT)

#define SAME_FIELD(ours, theirs, field) \
    static_assert(offsetof(ours, field) == offsetof(theirs, field) && \
                      sizeof(ours::field) == sizeof(theirs::field) && \
                      sizeof(ours) == sizeof(theirs), \
                  #field)
SAME_FIELD(nvml_pci, nvmlPciInfo_t, domain);
SAME_FIELD(nvml_pci, nvmlPciInfo_t, bus);
SAME_FIELD(nvml_pci, nvmlPciInfo_t, device);
SAME_FIELD(nvml_utilization, nvmlUtilization_t, gpu);
SAME_FIELD(nvml_utilization, nvmlUtilization_t, memory);
SAME_FIELD(nvml_memory, nvmlMemory_t, used);

// A digit for each parameter: its size.
template <typename Result, typename... Parameters>
constexpr size_t shape_of(Result (*)(Parameters...))
{
    size_t shape = sizeof(Result);
    ((shape = shape * 10 + sizeof(Parameters)), ...);
    return shape;
}

#define CHECK_NVML_FUNCTION(name, ...) \
    static_assert(shape_of(nvml##name) == shape_of((unsigned (*)(__VA_ARGS__)) nullptr), #name);
NVML_ABI_FUNCTIONS(CHECK_NVML_FUNCTION)
#pragma message "checked NVML"
#endif

#if __has_include(<cupti_pmsampling.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "record/metrics/pm_abi.h"

#define CHECK_PM_CONSTANT(name, value) static_assert(CUPTI_##name == (value), #name);
PM_ABI_CONSTANTS(CHECK_PM_CONSTANT)

#define CHECK_PM_FIELD(type, name) \
    static_assert(offsetof(ours, name) == offsetof(theirs, name) && \
                      sizeof(type) == sizeof(theirs::name), \
                  #name);
#define CHECK_PM_FUNCTION(function, their_name, last, fields) \
    namespace function \
    { \
    using ours = pm_##function; \
    using theirs = CUpti_##their_name##_Params; \
    CUptiResult (*const same_function)(theirs *) = cupti##function; \
    static_assert(PM_ABI_SIZE_##function <= CUpti_##their_name##_Params_STRUCT_SIZE && \
                      sizeof(ours) >= sizeof(theirs), \
                  #function); \
    fields \
    }
PM_ABI_FUNCTIONS(CHECK_PM_FUNCTION, CHECK_PM_FIELD)
#pragma message "checked PM sampling"
#endif
