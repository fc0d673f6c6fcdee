/* Compiles only if our declarations of CUPTI agree with the headers that it is given. */
#include <cupti.h>
#include <stddef.h>

#include "wire/cupti_abi.h"

#define CHECK_CONSTANT(name, value) _Static_assert(CUPTI_##name == (value), #name);
CUPTI_ABI_CONSTANTS(CHECK_CONSTANT)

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
