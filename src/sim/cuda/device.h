/* The simulated GPU behind both of CUDA's APIs. Work is done when it is queued, so a stream is
 * always idle; its times, and the host's, are those of a clock that only calls and work move. */
#pragma once

#include "sim/dump.h"
#include "sim/engine/grid.h"

/* The runtime and the driver number these alike. Faults are errors too. */
enum {
    CUDA_SUCCESS = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_INVALID_CONFIGURATION = 9,
    CUDA_INVALID_SYMBOL = 13,
    CUDA_INVALID_FUNCTION = 98,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_NO_KERNEL_IMAGE = 209,
    CUDA_INVALID_PTX = 218,
    CUDA_FILE_NOT_FOUND = 301,
    CUDA_INVALID_HANDLE = 400,
    CUDA_ILLEGAL_STATE = 401,
    CUDA_NOT_FOUND = 500,
    CUDA_OUT_OF_RESOURCES = 701,
    CUDA_ALREADY_REGISTERED = 712,
    CUDA_COOPERATIVE_TOO_LARGE = 720,
    CUDA_NOT_SUPPORTED = 801,
    CUDA_CAPTURE_UNSUPPORTED = 900,
    CUDA_GRAPH_UPDATE_FAILED = 910,
};

/* When some work ends. */
struct mark {
    int64_t time, work;
};

struct queue {
    int64_t number;
    unsigned flags; /* 1 if it does not wait for the default stream */
    struct mark end, awaited;
    struct graph *capture;
};

struct event {
    struct mark mark;
    bool is_recorded;
    struct graph *capture;
};

struct kernel {
    struct library *library;
    const char *name;
    const void *host_function;
    struct program *program; /* NULL until it is needed */
    uint32_t most_dynamic_shared, code; /* each 0 until it is set */
};

struct task {
    enum work_form form;
    /* A kernel. */
    struct kernel *kernel;
    struct dimensions blocks, threads;
    size_t dynamic_shared;
    bool is_cooperative;
    char *parameters; /* its own */
    /* A copy or a fill, of `rows` rows of `width` bytes. */
    char *to;
    const char *from;
    size_t width, rows, to_pitch, from_pitch;
    uint32_t value, value_size;
    /* A function of the host. */
    void (*function)(void *data);
    void *data;
};

enum handle_kind {
    HANDLE_QUEUE = 1,
    HANDLE_EVENT,
    HANDLE_LIBRARY,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_EXECUTABLE
};

extern struct gpu {
    struct chip chip;
    struct device_memory memory;
    int64_t settings[SETTINGS];
    int fault; /* which lasts, as on a GPU */
    struct map handles; /* their kinds */
    struct map kernels; /* by themselves, and by their host functions */
} gpu;

/* calls.c. Every entry point lies between the first two, which also lock. */
bool call_begin(void);
int call_end(const char *name, int result);
int call_last_error(bool clears);
int64_t host_time(void);
void host_wait_for(struct mark mark);
void dump_add(enum dump_type type, const struct buffer *payload);
/* For the user, once for each message. An error fails the command. It gives `result`. */
int tell(int result, bool is_error, const char *name, const char *format, ...) PRINTF_LIKE(4, 5);
int tell_unsupported(const char *function, const void *return_address);
void *handle_create(enum handle_kind kind, size_t size);
/* NULL unless it is a live one of that kind. */
void *handle_check(const void *handle, enum handle_kind kind);
int handle_destroy(void *handle, enum handle_kind kind);

/* queues.c */
struct queue *queue_of(const void *handle);
int queue_create(struct queue **handle, unsigned flags);
int queue_destroy(struct queue *handle);
/* Takes over the task. */
int queue_submit(const void *handle, struct task task);
int queue_synchronize(const void *handle);
int queue_wait_for(const void *handle, const struct event *event);
void queues_end_capture(const struct graph *graph);
int device_synchronize(void);
int event_create(struct event **handle);
int event_record(struct event *event, const void *queue_handle);
int event_synchronize(const struct event *event);
int event_elapsed(float *milliseconds, const struct event *start, const struct event *end);

/* transfers.c. Without a queue of its own, a transfer waits for its end. */
#define BLOCKING ((void *)-1)
int memory_take(void **address, size_t size, enum memory_kind kind);
int memory_give_back(void *address, const void *queue);
int memory_register(void *address, size_t size);
enum memory_kind memory_kind_at(const void *address);
struct task copy_task(void *to, const void *from, size_t size);
struct task fill_task(void *to, uint32_t value, uint32_t value_size, size_t count);
int transfer(struct task task, const void *queue);
int transfer_check(const struct task *task);
void transfer_run(const struct task *task, struct dumped_work *work);

/* libraries.c. An image is PTX, a fatbin or nvcc's wrapper of one; a lazy one is read when needed.
 */
int library_open(struct library **handle, const void *image, bool is_lazy);
int library_open_file(struct library **handle, const char *path);
int library_close(struct library *library);
struct kernel *library_add_kernel(struct library *library, const char *name,
                                  const void *host_function);
int library_find_kernel(struct kernel **kernel, struct library *library, const char *name);
int library_find_variable(void **address, size_t *size, struct library *library, const char *name);
void library_add_symbol(struct library *library, const void *symbol, const char *name);
int symbol_find(void **address, size_t *size, const void *symbol);
/* Decodes it. */
int kernel_find(struct kernel **kernel, const void *function);

/* launches.c. Arguments come one by one, or else packed. */
struct launch_request {
    const void *function;
    struct dimensions blocks, threads;
    size_t dynamic_shared;
    void **arguments, **packed;
    bool is_cooperative;
};
int launch_prepare(struct task *task, const struct launch_request *request);
int launch(const struct launch_request *request, const void *queue);
int launch_check_attributes(const void *attributes, unsigned count, bool *is_cooperative);
void launch_run(const struct task *task, struct dumped_work *work, struct buffer *costs);
int kernel_attribute(int *value, int attribute, const void *function);
int kernel_set_attribute(const void *function, int attribute, int value);
int kernel_occupancy(int *blocks, const void *function, int threads, size_t dynamic_shared);

/* graphs.c */
struct node;
struct executable;
int graph_create(struct graph **handle);
int graph_destroy(struct graph *graph);
/* These take over the task. A captured one follows all before it. */
void graph_capture(struct graph *graph, struct task task);
int graph_add(struct node **handle, struct graph *graph, struct node *const *after, size_t count,
              struct task task);
int graph_set_task(struct executable *executable, struct node *node, struct task task);
int graph_add_edges(struct node *const *from, struct node *const *to, size_t count);
int graph_list_nodes(const struct graph *graph, struct node **nodes, size_t *count);
int graph_node_type(const struct node *node, int *type);
int graph_clone(struct graph **handle, const struct graph *graph);
int graph_instantiate(struct executable **handle, const struct graph *graph);
int executable_update(struct executable *executable, const struct graph *graph);
int executable_launch(const struct executable *executable, const void *queue);
int executable_destroy(struct executable *executable);
int capture_begin(const void *handle);
int capture_end(const void *handle, struct graph **graph);
int capture_status(const void *handle, int *status, uint64_t *id, struct graph **graph);

/* properties.c */
int device_attribute(int *value, int attribute, int device);
int device_properties(void *properties, int device, int runtime_major);
void device_name(char *name, size_t capacity);
const char *error_text(int error, bool is_name, bool is_of_driver);
