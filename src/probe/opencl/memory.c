#include "probe/opencl/memory.h"

#include "probe/opencl/command.h"
#include "probe/stack.h"

static bool tracks_usage(void)
{
    return settings.options & WIRE_TRACK_GPU_MEMORY;
}

static void write_change(const char *name, unsigned flags, struct wire_allocation change)
{
    stack_write(WIRE_STACK_OF_ALLOCATION, CHANNEL_OPENCL);
    event_write(&(struct record){.type = WIRE_ALLOCATION,
                                 .flags = flags,
                                 .channel = CHANNEL_OPENCL,
                                 .name = text_of(name),
                                 BODY(change)});
}

/* Within the last clReleaseMemObject, or later, when the commands that use it have ended. */
static void CL_CALLBACK on_destruction(cl_mem memory, void *unused)
{
    (void)unused;
    write_change("clReleaseMemObject", WIRE_IN_CALL,
                 (struct wire_allocation){(word)memory, .change = WIRE_RELEASED});
}

static word memory_info(cl_mem memory, cl_mem_info what)
{
    word value = 0;
    below.clGetMemObjectInfo(memory, what, sizeof value, &value, NULL);
    return value;
}

static void track_creation(const struct call *call)
{
    const char *name = call->function->name;
    cl_mem memory = (cl_mem)call->result;
    const word *flags = &call->arguments[strstr(name, "Properties") ? 2 : 1];
    /* These lie in memory that is counted already, or that is the program's own. */
    if (strstr(name, "SubBuffer") || (*flags & CL_MEM_USE_HOST_PTR) ||
        (memory && memory_info(memory, CL_MEM_ASSOCIATED_MEMOBJECT)))
        return;
    struct wire_allocation change = {
        .handle = call->result,
        .size = memory                   ? memory_info(memory, CL_MEM_SIZE)
                : strstr(name, "Buffer") ? flags[1]
                                         : 0,
        .change = memory ? WIRE_ALLOCATED : WIRE_REFUSED,
        .memory = *flags & CL_MEM_ALLOC_HOST_PTR ? WIRE_MEMORY_PINNED : WIRE_MEMORY_DEVICE,
    };
    write_change(name, call->cause_flag, change);
    if (memory)
        below.clSetMemObjectDestructorCallback(memory, on_destruction, NULL);
}

void run_create_memory(struct call *call)
{
    call_traced(call);
    if (call->result)
        event_write_value(WIRE_MEMORY_CREATED, CHANNEL_OPENCL, 0, call->result);
    if (tracks_usage())
        track_creation(call);
}

void run_svm_alloc(struct call *call)
{
    call_traced(call);
    if (call->result)
        write_region(call->result, call->arguments[2], WIRE_MEMORY_MANAGED);
    if (tracks_usage())
        write_change(call->function->name, call->cause_flag,
                     (struct wire_allocation){call->result, call->arguments[2],
                                              call->result ? WIRE_ALLOCATED : WIRE_REFUSED,
                                              WIRE_MEMORY_DEVICE});
}

static void track_svm_release(const struct call *call, word address)
{
    if (tracks_usage() && address)
        write_change(call->function->name, call->cause_flag,
                     (struct wire_allocation){address, .change = WIRE_RELEASED});
}

void run_svm_free(struct call *call)
{
    write_region(call->arguments[1], 0, WIRE_MEMORY_MANAGED);
    call_traced(call);
    track_svm_release(call, call->arguments[1]);
}

/* With a function of the program's own, it is that which frees them. */
void run_enqueue_svm_free(struct call *call)
{
    run_command(call);
    if (call->status == CL_SUCCESS && !call->arguments[3])
        for (cl_uint i = 0; i < ARGUMENT(call, 1, cl_uint); i++)
            track_svm_release(call, ARGUMENT(call, 2, const word *)[i]);
}
