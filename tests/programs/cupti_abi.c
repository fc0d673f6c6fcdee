/* Compiles only if our declarations of CUPTI agree with the headers that it is given. */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <stddef.h>

#include "wire/cupti_pc_abi.h"

#define CHECK_CONSTANT(name, value) _Static_assert(CUPTI_##name == (value), #name);
CUPTI_ABI_CONSTANTS(CHECK_CONSTANT)
CUPTI_ABI_PC_CONSTANTS(CHECK_CONSTANT)

#define SAME_PLACE(ours, field, theirs, their_field) \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field), #field)
#define CHECK_FIELD(type, name) \
    SAME_PLACE(ours, name, theirs, name); \
    _Static_assert(sizeof(type) == sizeof(((theirs *)0)->name), #name);
#define SKIP(...)
#define CHECK_AS(name, their_name, LATER) \
    { \
        typedef struct cupti_##name ours; \
        typedef their_name theirs; \
        CUPTI_ABI_##name(CHECK_FIELD, LATER, SKIP) \
    }
#define CHECK(name, their_name) CHECK_AS(name, their_name, SKIP)
#define CHECK_WHOLE(name, their_name) CHECK_AS(name, CUpti_Activity##their_name, CHECK_FIELD)
#define SAME_SIZE(name, theirs) _Static_assert(sizeof(struct cupti_##name) == sizeof(theirs), #name)
#define CHECK_PARAMETERS(name, theirs) \
    CHECK(name, theirs) _Static_assert(sizeof(struct cupti_##name) == theirs##Size, #name);
#define CHECK_SETTING(field, their_field) \
    SAME_PLACE(struct cupti_pc_setting, attributeData.field, CUpti_PCSamplingConfigurationInfo, \
               attributeData.their_field)

int main(void)
{
    /* NOLINTBEGIN(bugprone-sizeof-expression) */
    CUPTI_ABI_RECORDS(CHECK)
    CUPTI_ABI_OTHER_STRUCTURES(CHECK)
    SAME_PLACE(struct cupti_memory, memoryPoolConfig.address, CUpti_ActivityMemory3,
               memoryPoolConfig.address);
    SAME_PLACE(struct cupti_memory, memoryPoolConfig.size, CUpti_ActivityMemory3,
               memoryPoolConfig.pool.size);
    SAME_PLACE(struct cupti_object_id, threadId, CUpti_ActivityObjectKindId, pt.threadId);
    CUPTI_ABI_PC_STRUCTURES(CHECK)
    CUPTI_ABI_PC_PARAMETERS(CHECK_PARAMETERS)
    CHECK_PARAMETERS(pc_switch, CUpti_PCSamplingDisableParams)
    SAME_SIZE(stall, CUpti_PCSamplingStallReason);
    SAME_SIZE(pc_buffer, CUpti_PCSamplingData);
    SAME_SIZE(pc_setting, CUpti_PCSamplingConfigurationInfo);
    CHECK_SETTING(number, samplingPeriodData.samplingPeriod);
    CHECK_SETTING(reasons.count, stallReasonData.stallReasonCount);
    CHECK_SETTING(reasons.indexes, stallReasonData.pStallReasonIndex);
    _Static_assert(sizeof(CUpti_PCSamplingPCData) == CUPTI_ABI_PC_SIZE(CUPTI_API_VERSION), "a PC");
    _Static_assert(CUPTI_API_VERSION >= CUPTI_ABI_OLDEST && CUPTI_API_VERSION <= CUPTI_ABI_NEWEST,
                   "a known version");

#if CUPTI_API_VERSION >= 130000
    CUPTI_ABI_LATER_CONSTANTS(CHECK_CONSTANT)
    SAME_PLACE(struct cupti_notification, message, CUpti_StateData, notification.message);
    CHECK_WHOLE(kernel, Kernel10)
    CHECK_WHOLE(copy, Memcpy6)
    CHECK_WHOLE(graph, GraphTrace2)
    CHECK_WHOLE(device, Device5)
    CHECK_WHOLE(context, Context3)
    CHECK_WHOLE(event, CudaEvent2)
    CHECK_WHOLE(wait, Synchronization2)
    CHECK_WHOLE(memory, Memory4)
    CHECK_WHOLE(pool, MemoryPool3)
    CHECK_WHOLE(overhead, Overhead3)
    CHECK_WHOLE(unified, UnifiedMemoryCounter3)
#endif
    /* NOLINTEND(bugprone-sizeof-expression) */
    return 0;
}
