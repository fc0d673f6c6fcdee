#include "probe/python/stack.h"

#include "probe/python/api.h"
#include "wire/python_frames.h"

struct python_scratch {
    char name[PYTHON_TEXT_LIMIT], file[PYTHON_TEXT_LIMIT];
    char frames[WIRE_STACK_LIMIT];
};

static _Atomic bool is_on;
static _Atomic unsigned readers;

static bool describe(const struct python_frame *frame, struct python_scratch *scratch,
                     struct python_code *code, uint32_t *line)
{
    int64_t position;
    uint64_t table, size;
    *code = python_code_from(&py.layout, frame->code, (const char *)frame->code);
    if (!python_frame_position(&py.memory, frame, code, &position) ||
        !python_frame_shows(frame, code, position) ||
        !python_find_bytes(&py.memory, code->lines, &table, &size))
        return false;
    *line = python_line(&py.layout, code, view_of((const void *)table, size), position);
    return python_read_text(&py.memory, code->name, scratch->name) &&
           python_read_text(&py.memory, code->file, scratch->file);
}

static size_t pack_frames(uint64_t thread, struct python_scratch *scratch, bool *is_cut)
{
    struct python_walk walk = python_walk_from(&py.memory, thread);
    size_t size = 0, depth = 0;
    for (struct python_frame frame; python_walk_next(&walk, &frame);) {
        struct python_code code = {0};
        uint32_t line = 0;
        bool shows = frame.code && describe(&frame, scratch, &code, &line);
        depth += shows;
        *is_cut = size + PYTHON_PACKED_LIMIT > sizeof scratch->frames ||
                  depth > settings.numbers[WIRE_PYTHON_DEPTH];
        if (*is_cut)
            break;
        size += python_frame_pack(scratch->frames + size, &frame, shows ? scratch->name : NULL,
                                  scratch->file, code.first_line, line);
    }
    return size;
}

void python_stack_write(struct writer *writer)
{
    if (!atomic_load_explicit(&is_on, memory_order_relaxed))
        return;
    if (!writer->python_scratch)
        writer->python_scratch = guest_alloc(sizeof *writer->python_scratch);
    bool is_cut = false;
    readers++;
    void *thread = is_on && writer->python_scratch ? py.PyGILState_GetThisThreadState() : NULL;
    size_t size = thread ? pack_frames((uintptr_t)thread, writer->python_scratch, &is_cut) : 0;
    readers--;
    if (size)
        record_write_undeclared(writer, &(struct record){.type = WIRE_PYTHON_STACK,
                                                         .flags = is_cut ? WIRE_CLIPPED : 0,
                                                         .body = writer->python_scratch->frames,
                                                         .body_size = size});
}

void python_stacks_restart(void)
{
    readers = 0;
    is_on = python_wants(WIRE_PYTHON_STACKS);
}

void python_stacks_stop(void)
{
    is_on = false;
    while (readers)
        syscall(SYS_sched_yield);
}
