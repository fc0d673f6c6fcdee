/* What the device says of itself, and of errors. */
#include <stdio.h>

#include "sim/cuda/api.h"

enum {
    NAME_BYTES = 256,
    PROPERTIES_BYTES_12 = 1032,
    PROPERTIES_BYTES_13 = 1008,
    MEMORY_FIELD = 288,
    BUS_BITS = 1024
};

/* An attribute's number, and where cudaDeviceProp has it in CUDA 12 and 13; 0 for nowhere. */
struct property {
    int attribute;
    uint16_t offset_12, offset_13;
    double value;
};

/* Every value fits the low four bytes of its field. */
static size_t list_properties(struct property *out)
{
    const struct chip *chip = &gpu.chip;
    int architecture = (int)chip->architecture, major = architecture / 10;
    const struct property all[] = {
        {1, 320, 320, 1024},
        {2, 324, 324, 1024},
        {3, 328, 328, 1024},
        {4, 332, 332, 64}, /* blocks */
        {5, 336, 336, INT32_MAX},
        {6, 340, 340, 65535},
        {7, 344, 344, 65535}, /* grids */
        {8, 296, 296, 48 * KIB}, /* shared memory of a block */
        {9, 352, 352, 64 * KIB}, /* constant memory */
        {10, 308, 308, LANES},
        {11, 312, 312, INT32_MAX}, /* a warp; a pitch */
        {12, 304, 304, chip->registers},
        {82, 648, 632, chip->registers},
        {13, 348, 0, chip->clock_mhz * 1000},
        {14, 368, 368, 512},
        {51, 376, 376, 32}, /* alignments */
        {16, 388, 384, chip->multiprocessors},
        {38, 616, 596, chip->l2_kib * KIB},
        {36, 608, 0, chip->dram_gb_per_s * 4e6 / BUS_BITS},
        {37, 612, 592, BUS_BITS}, /* memory's clock and bus */
        {39, 624, 604, chip->warps * LANES},
        {106, 712, 688, chip->blocks},
        {40, 600, 584, 2}, /* copy engines */
        {75, 360, 360, major},
        {76, 364, 364, architecture % 10},
        {81, 640, 624, chip->shared_kib * KIB},
        {97, 696, 672, (chip->shared_kib - 1) * KIB},
        {111, 720, 696, KIB}, /* a block's most, and the driver's */
        /* Overlap, mapping, concurrency, unified addresses, priorities, caches, managed memory,
         * registering, cooperative launches and pools. */
        {15, 384, 0, 1},
        {19, 400, 392, 1},
        {31, 576, 560, 1},
        {41, 604, 588, 1},
        {78, 628, 608, 1},
        {79, 632, 612, 1},
        {80, 636, 616, 1},
        {83, 652, 636, 1},
        {89, 676, 656, 1},
        {91, 684, 664, 1},
        {99, 728, 704, 1},
        {95, 688, 668, 1},
        {115, 744, 720, 1},
    };
    memcpy(out, all, sizeof all);
    return COUNT_OF(all);
}

enum { MOST_PROPERTIES = 64 };

int device_attribute(int *value, int attribute, int device)
{
    struct property all[MOST_PROPERTIES];
    int found = 0;
    for (size_t i = list_properties(all); i-- > 0;)
        found = all[i].attribute == attribute ? (int)MIN(all[i].value, INT32_MAX) : found;
    return THEN(FIRST_DEVICE(device), ANSWER(value, found));
}

void device_name(char *name, size_t capacity)
{
    snprintf(name, capacity, "Simulated %s", gpu.chip.name);
}

int device_properties(void *properties, int device, int runtime_major)
{
    struct property all[MOST_PROPERTIES];
    char *out = properties;
    if (!out || device)
        return out ? CUDA_INVALID_DEVICE : CUDA_INVALID_VALUE;
    memset(out, 0, runtime_major == 12 ? PROPERTIES_BYTES_12 : PROPERTIES_BYTES_13);
    device_name(out, NAME_BYTES);
    memcpy(out + MEMORY_FIELD, &gpu.memory.size, sizeof gpu.memory.size);
    for (size_t i = list_properties(all); i-- > 0;) {
        size_t offset = runtime_major == 12 ? all[i].offset_12 : all[i].offset_13;
        memcpy(out + offset, &(int32_t){(int32_t)MIN(all[i].value, INT32_MAX)},
               offset ? sizeof(int32_t) : 0);
    }
    return CUDA_SUCCESS;
}

const char *error_text(int error, bool is_name, bool is_of_driver)
{
#define ERROR(number, runtime, driver, text) \
    { \
        number, "cudaError" runtime, "CUDA_ERROR_" driver, text \
    }
    static const struct {
        int number;
        const char *runtime, *driver, *text;
    } errors[] = {
        {CUDA_SUCCESS, "cudaSuccess", "CUDA_SUCCESS", "no error"},
        ERROR(CUDA_INVALID_VALUE, "InvalidValue", "INVALID_VALUE", "invalid argument"),
        ERROR(CUDA_OUT_OF_MEMORY, "MemoryAllocation", "OUT_OF_MEMORY", "out of memory"),
        ERROR(CUDA_INVALID_CONFIGURATION, "InvalidConfiguration", "INVALID_VALUE",
              "invalid configuration argument"),
        ERROR(CUDA_INVALID_SYMBOL, "InvalidSymbol", "NOT_FOUND", "invalid device symbol"),
        ERROR(CUDA_INVALID_FUNCTION, "InvalidDeviceFunction", "INVALID_HANDLE",
              "invalid device function"),
        ERROR(CUDA_NO_DEVICE, "NoDevice", "NO_DEVICE", "there is no device"),
        ERROR(CUDA_INVALID_DEVICE, "InvalidDevice", "INVALID_DEVICE", "invalid device ordinal"),
        ERROR(CUDA_NO_KERNEL_IMAGE, "NoKernelImageForDevice", "NO_BINARY_FOR_GPU",
              "there is no PTX to simulate"),
        ERROR(CUDA_INVALID_PTX, "InvalidPtx", "INVALID_PTX", "the PTX cannot be read"),
        ERROR(CUDA_FILE_NOT_FOUND, "FileNotFound", "FILE_NOT_FOUND", "file not found"),
        ERROR(CUDA_INVALID_HANDLE, "InvalidResourceHandle", "INVALID_HANDLE",
              "invalid resource handle"),
        ERROR(CUDA_ILLEGAL_STATE, "IllegalState", "ILLEGAL_STATE", "not possible in this state"),
        ERROR(CUDA_NOT_FOUND, "SymbolNotFound", "NOT_FOUND", "named symbol not found"),
        ERROR(FAULT_ADDRESS, "IllegalAddress", "ILLEGAL_ADDRESS",
              "a kernel made an illegal memory access"),
        ERROR(CUDA_OUT_OF_RESOURCES, "LaunchOutOfResources", "LAUNCH_OUT_OF_RESOURCES",
              "a block needs too many resources"),
        ERROR(FAULT_TIMEOUT, "LaunchTimeout", "LAUNCH_TIMEOUT", "a kernel timed out"),
        ERROR(FAULT_ASSERTION, "Assert", "ASSERT", "a kernel's assertion failed"),
        ERROR(CUDA_ALREADY_REGISTERED, "HostMemoryAlreadyRegistered",
              "HOST_MEMORY_ALREADY_REGISTERED", "already registered"),
        ERROR(FAULT_UNSUPPORTED, "IllegalInstruction", "ILLEGAL_INSTRUCTION",
              "a kernel has an unsupported instruction"),
        ERROR(FAULT_MISALIGNED, "MisalignedAddress", "MISALIGNED_ADDRESS", "misaligned address"),
        ERROR(FAULT_OTHER, "LaunchFailure", "LAUNCH_FAILED", "a kernel failed"),
        ERROR(CUDA_COOPERATIVE_TOO_LARGE, "CooperativeLaunchTooLarge",
              "COOPERATIVE_LAUNCH_TOO_LARGE", "too many blocks to cooperate"),
        ERROR(CUDA_NOT_SUPPORTED, "NotSupported", "NOT_SUPPORTED",
              "the simulator does not support this"),
        ERROR(CUDA_CAPTURE_UNSUPPORTED, "StreamCaptureUnsupported", "STREAM_CAPTURE_UNSUPPORTED",
              "not allowed during a capture"),
        ERROR(CUDA_GRAPH_UPDATE_FAILED, "GraphExecUpdateFailure", "GRAPH_EXEC_UPDATE_FAILURE",
              "the graph cannot be updated so"),
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].number == error)
            return !is_name ? errors[i].text : is_of_driver ? errors[i].driver : errors[i].runtime;
    return "unknown error";
}
