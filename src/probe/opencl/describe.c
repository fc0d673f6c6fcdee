/* What each command is: its kind, its sizes, and the memory that it moves. The numbers are
 * positions of arguments, as the OpenCL specification lists them. */
#include "probe/opencl/command.h"

struct place {
    word where;
    enum wire_memory memory;
};

static struct place object_at(const struct call *call, size_t index)
{
    return (struct place){call->arguments[index], WIRE_MEMORY_DEVICE};
}

static struct place address_at(const struct call *call, size_t index)
{
    return (struct place){call->arguments[index], WIRE_MEMORY_ADDRESS};
}

static void add_size(struct command *command, enum wire_key key, size_t size)
{
    command->args[command->arg_count++] = (struct probe_arg){key, WIRE_UINT, size, NULL};
}

static void set_route(struct command *command, enum wire_work work, struct place from,
                      struct place to)
{
    command->launch.work = work;
    command->launch.from = from.where;
    command->launch.from_memory = from.memory;
    command->launch.to = to.where;
    command->launch.to_memory = to.memory;
}

static void set_copy(struct command *command, struct place from, struct place to, size_t bytes)
{
    set_route(command, WIRE_WORK_COPY, from, to);
    add_size(command, WIRE_KEY_bytes, bytes);
}

static void set_fill(struct command *command, struct place to, size_t bytes)
{
    set_route(command, WIRE_WORK_FILL, (struct place){0}, to);
    add_size(command, WIRE_KEY_bytes, bytes);
}

static size_t volume_at(const struct call *call, size_t index)
{
    const size_t *region = ARGUMENT(call, index, const size_t *);
    return region ? region[0] * region[1] * region[2] : 0;
}

static size_t image_bytes(const struct call *call, size_t image_index, size_t region_index)
{
    size_t pixel = 0;
    below.clGetImageInfo(ARGUMENT(call, image_index, cl_mem), CL_IMAGE_ELEMENT_SIZE, sizeof pixel,
                         &pixel, NULL);
    return pixel * volume_at(call, region_index);
}

void read_kernel_name(cl_kernel kernel, char *name, size_t capacity)
{
    size_t size = 0;
    name[0] = '\0';
    if (below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, capacity, name, NULL) ==
            CL_SUCCESS ||
        below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS)
        return;
    /* A query answers whole or not at all, and C++ names can be very long. */
    char whole[MIN(size, 64 * KIB) + 1];
    if (below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof whole, whole, NULL) ==
        CL_SUCCESS)
        *(char *)mempcpy(name, whole, MIN(size, capacity - 1)) = '\0';
    event_report_problem(CHANNEL_OPENCL, WIRE_NAME_TRUNCATED, NULL);
}

void describe_task(const struct call *call, struct command *command)
{
    command->launch.work = WIRE_WORK_KERNEL;
    read_kernel_name(ARGUMENT(call, 1, cl_kernel), command->kernel_name,
                     sizeof command->kernel_name);
    command->name = command->kernel_name;
}

void describe_kernel(const struct call *call, struct command *command)
{
    describe_task(call, command);
    cl_uint dimensions = ARGUMENT(call, 2, cl_uint);
    const size_t *global = ARGUMENT(call, 4, const size_t *);
    const size_t *local = ARGUMENT(call, 5, const size_t *);
    for (unsigned axis = 0; global && axis < 3; axis++) {
        size_t items = axis < dimensions ? global[axis] : 1;
        size_t group = local && axis < dimensions ? local[axis] : 1;
        add_size(command, WIRE_KEY_global_x + axis, items);
        if (local && group) {
            add_size(command, WIRE_KEY_block_x + axis, group);
            add_size(command, WIRE_KEY_grid_x + axis, (items + group - 1) / group);
        }
    }
}

void describe_native_kernel(const struct call *call, struct command *command)
{
    (void)call;
    command->launch.work = WIRE_WORK_KERNEL;
    command->name = "native kernel";
}

#define DESCRIBE(what, statement) \
    void describe_##what(const struct call *call, struct command *command) \
    { \
        statement; \
    }
#define COPY(what, from, to, bytes) DESCRIBE(what, set_copy(command, from, to, bytes))
#define OBJECT(index) object_at(call, index)
#define ADDRESS(index) address_at(call, index)

COPY(read_buffer, OBJECT(1), ADDRESS(5), call->arguments[4])
COPY(write_buffer, ADDRESS(5), OBJECT(1), call->arguments[4])
COPY(copy_buffer, OBJECT(1), OBJECT(2), call->arguments[5])
COPY(read_rectangle, OBJECT(1), ADDRESS(10), volume_at(call, 5))
COPY(write_rectangle, ADDRESS(10), OBJECT(1), volume_at(call, 5))
COPY(copy_rectangle, OBJECT(1), OBJECT(2), volume_at(call, 5))
COPY(read_image, OBJECT(1), ADDRESS(7), image_bytes(call, 1, 4))
COPY(write_image, ADDRESS(7), OBJECT(1), image_bytes(call, 1, 4))
COPY(copy_image, OBJECT(1), OBJECT(2), image_bytes(call, 1, 5))
COPY(copy_image_to_buffer, OBJECT(1), OBJECT(2), image_bytes(call, 1, 4))
COPY(copy_buffer_to_image, OBJECT(1), OBJECT(2), image_bytes(call, 2, 5))
COPY(svm_copy, ADDRESS(3), ADDRESS(2), call->arguments[4])
DESCRIBE(fill_buffer, set_fill(command, OBJECT(1), call->arguments[5]))
DESCRIBE(fill_image, set_fill(command, OBJECT(1), image_bytes(call, 1, 4)))
DESCRIBE(svm_fill, set_fill(command, ADDRESS(1), call->arguments[4]))

static void add_access(struct command *command, cl_map_flags flags)
{
    const char *access = flags & CL_MAP_WRITE_INVALIDATE_REGION ? "overwrite"
                         : !(flags & CL_MAP_WRITE)              ? "read"
                         : flags & CL_MAP_READ                  ? "read-write"
                                                                : "write";
    command->args[command->arg_count++] = (struct probe_arg){WIRE_KEY_access, WIRE_TEXT, 0, access};
}

/* By convention a buffer with CL_MEM_ALLOC_HOST_PTR is pinned, and mapped for copies to use. */
static void set_map(const struct call *call, struct command *command, size_t bytes)
{
    cl_mem_flags flags = 0;
    below.clGetMemObjectInfo(ARGUMENT(call, 1, cl_mem), CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    enum wire_memory memory =
        flags & CL_MEM_ALLOC_HOST_PTR ? WIRE_MEMORY_PINNED : WIRE_MEMORY_PAGEABLE;
    write_region(call->result, bytes, memory);
    set_copy(command, OBJECT(1), (struct place){call->result, memory}, bytes);
    add_access(command, call->arguments[3]);
    command->name = "map";
}

DESCRIBE(map_buffer, set_map(call, command, call->arguments[5]))
DESCRIBE(map_image, set_map(call, command, image_bytes(call, 1, 5)))

void describe_unmap(const struct call *call, struct command *command)
{
    set_route(command, WIRE_WORK_COPY, ADDRESS(2), OBJECT(1));
    command->launch.flags |= WIRE_REGION_SIZED;
    command->unmapped = call->arguments[2];
    command->name = "unmap";
}

void describe_svm_map(const struct call *call, struct command *command)
{
    set_copy(command, ADDRESS(3), (struct place){0, WIRE_MEMORY_PINNED}, call->arguments[4]);
    write_region(call->arguments[3], call->arguments[4], WIRE_MEMORY_MANAGED);
    add_access(command, call->arguments[2]);
    command->name = "map";
}

void describe_svm_unmap(const struct call *call, struct command *command)
{
    set_route(command, WIRE_WORK_COPY, (struct place){call->arguments[1], WIRE_MEMORY_PINNED},
              ADDRESS(1));
    command->launch.flags |= WIRE_REGION_SIZED;
    command->unmapped = call->arguments[1];
    command->name = "unmap";
}

void describe_migrate(const struct call *call, struct command *command)
{
    const cl_mem *objects = ARGUMENT(call, 2, const cl_mem *);
    size_t total = 0;
    for (cl_uint i = 0; i < ARGUMENT(call, 1, cl_uint); i++) {
        size_t size = 0;
        below.clGetMemObjectInfo(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL);
        total += size;
    }
    add_size(command, WIRE_KEY_bytes, total);
    command->name = "migrate";
}

void describe_marker(const struct call *call, struct command *command)
{
    command->name = "marker";
    if (!ARGUMENT(call, 1, cl_uint))
        command->launch.flags |= WIRE_AFTER_ALL;
}

void describe_barrier(const struct call *call, struct command *command)
{
    describe_marker(call, command);
    command->name = "barrier";
    command->launch.flags |= WIRE_BARRIER;
}

DESCRIBE(graph, set_route(command, WIRE_WORK_GRAPH, OBJECT(2), (struct place){0}))
DESCRIBE(other, command->name = call->function->name + strlen("clEnqueue"))
