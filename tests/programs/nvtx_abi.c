/* Compares our declarations of NVTX with NVIDIA's headers. */
#define CL_TARGET_OPENCL_VERSION 120
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtOpenCL.h>
#include <stdio.h>

#include "probe/nvtx/abi.h"

#define SAME(ours, theirs) {#ours, (long)(ours), (long)(theirs)},
#define FIELD(type, ours, their_type, theirs) \
    SAME(offsetof(struct nvtx_abi_##type, ours), offsetof(their_type, theirs)) \
    SAME(sizeof((struct nvtx_abi_##type){0}.ours), sizeof((their_type){0}.theirs))
#define EVENT(ours, theirs) FIELD(event, ours, nvtxEventAttributes_t, theirs)
#define RESOURCE(ours, theirs) FIELD(resource, ours, nvtxResourceAttributes_t, theirs)
#define CALLBACK(module, name, slot, function) \
    SAME(slot, NVTX_CBID_##module##_##name) SAME(NVTX_ABI_##module, NVTX_CB_MODULE_##module)

/* clang-format off */
static const struct {
    const char *what;
    long ours, theirs;
} facts[] = {
    NVTX_ABI_CALLBACKS(CALLBACK)
    SAME(sizeof(struct nvtx_abi_event), sizeof(nvtxEventAttributes_t))
    EVENT(category, category) EVENT(color_type, colorType) EVENT(color, color)
    EVENT(payload_type, payloadType) EVENT(payload, payload)
    EVENT(message_type, messageType) EVENT(message, message)
    SAME(sizeof(struct nvtx_abi_resource), sizeof(nvtxResourceAttributes_t))
    RESOURCE(identifier_type, identifierType) RESOURCE(identifier, identifier)
    RESOURCE(message_type, messageType) RESOURCE(message, message)
    SAME(sizeof(struct nvtx_abi_callbacks), sizeof(NvtxExportTableCallbacks))
    FIELD(callbacks, get_module, NvtxExportTableCallbacks, GetModuleFunctionTable)
    SAME(NVTX_ABI_CALLBACKS_TABLE, NVTX_ETID_CALLBACKS)
    SAME(NVTX_ABI_COLOR_ARGB, NVTX_COLOR_ARGB)
    SAME(NVTX_ABI_MESSAGE_ASCII, NVTX_MESSAGE_TYPE_ASCII)
    SAME(NVTX_ABI_MESSAGE_WIDE, NVTX_MESSAGE_TYPE_UNICODE)
    SAME(NVTX_ABI_MESSAGE_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED)
    SAME(NVTX_ABI_PAYLOAD_UINT64, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64)
    SAME(NVTX_ABI_PAYLOAD_INT64, NVTX_PAYLOAD_TYPE_INT64)
    SAME(NVTX_ABI_PAYLOAD_DOUBLE, NVTX_PAYLOAD_TYPE_DOUBLE)
    SAME(NVTX_ABI_PAYLOAD_UINT32, NVTX_PAYLOAD_TYPE_UNSIGNED_INT32)
    SAME(NVTX_ABI_PAYLOAD_INT32, NVTX_PAYLOAD_TYPE_INT32)
    SAME(NVTX_ABI_PAYLOAD_FLOAT, NVTX_PAYLOAD_TYPE_FLOAT)
    SAME(NVTX_ABI_RESOURCE_NATIVE_THREAD, NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE)
    SAME(NVTX_ABI_RESOURCE_POSIX_THREAD, NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX)
    SAME(NVTX_ABI_RESOURCE_CL_DEVICE, NVTX_RESOURCE_TYPE_OPENCL_DEVICE)
    SAME(NVTX_ABI_RESOURCE_CL_CONTEXT, NVTX_RESOURCE_TYPE_OPENCL_CONTEXT)
    SAME(NVTX_ABI_RESOURCE_CL_QUEUE, NVTX_RESOURCE_TYPE_OPENCL_COMMANDQUEUE)
    SAME(NVTX_ABI_RESOURCE_CL_MEMORY, NVTX_RESOURCE_TYPE_OPENCL_MEMOBJECT)
    SAME(NVTX_ABI_RESOURCE_CL_SAMPLER, NVTX_RESOURCE_TYPE_OPENCL_SAMPLER)
    SAME(NVTX_ABI_RESOURCE_CL_PROGRAM, NVTX_RESOURCE_TYPE_OPENCL_PROGRAM)
    SAME(NVTX_ABI_RESOURCE_CL_EVENT, NVTX_RESOURCE_TYPE_OPENCL_EVENT)
};
/* clang-format on */

int main(void)
{
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        printf("%ld %ld %s\n", facts[i].ours, facts[i].theirs, facts[i].what);
    return 0;
}
