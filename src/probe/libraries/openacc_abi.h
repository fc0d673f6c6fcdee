/* What is used of OpenACC's profiling interface, as of version 2.6. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
/* Each has its number, and its name in a report. A range's end has the number after its start's. */
#define OPENACC_RANGES(X) \
    X(device_init, 1, "device init") X(device_shutdown, 3, "device shutdown") \
    X(enter_data, 10, "enter data") X(exit_data, 12, "exit data") X(update, 14, "update") \
    X(compute_construct, 16, "compute") X(enqueue_launch, 18, "enqueue launch") \
    X(enqueue_upload, 20, "enqueue upload") X(enqueue_download, 22, "enqueue download") \
    X(wait, 24, "wait")
#define OPENACC_MARKS(X) \
    X(create, 6, "create") X(delete, 7, "delete") X(alloc, 8, "alloc") X(free, 9, "free")
#define OPENACC_COMPUTE_CONSTRUCTS(X) \
    X(parallel, 0, "parallel") X(kernels, 1, "kernels") X(serial, 16, "serial")
/* clang-format on */

#define OPENACC_ENUM(name, number, title) OPENACC_##name = (number),
enum { OPENACC_RANGES(OPENACC_ENUM) OPENACC_MARKS(OPENACC_ENUM) OPENACC_EVENT_COUNT = 26 };
enum { OPENACC_REGISTER = 0 };

/* In both, a runtime may have filled in only the first `valid_bytes`. */
struct openacc_place {
    int event_type, valid_bytes, version, device_type, device_number, thread_id;
    int64_t async, async_queue;
    const char *src_file, *func_name;
    int line_no;
};

struct openacc_event {
    int event_type, valid_bytes, parent_construct, implicit;
    void *tool_info;
    union {
        struct {
            const char *var_name;
            size_t bytes;
        };
        struct {
            const char *kernel_name;
            size_t num_gangs, num_workers, vector_length;
        };
    };
};

typedef void openacc_callback(const struct openacc_place *place, const struct openacc_event *event,
                              const void *api);
typedef void openacc_registrar(int event_type, openacc_callback *callback, int how);
