/* Walks a Python thread's frames from the innermost, and packs them for the recorder. */
#pragma once

#include "wire/python_objects.h"
#include "wire/records.h"

enum { PYTHON_OWNED_BY_THREAD, PYTHON_OWNED_BY_GENERATOR, PYTHON_OWNED_BY_STACK = 3 };

struct python_frame {
    uint64_t code; /* 0 in one that only marks an entry */
    uint64_t instruction; /* an address, or before 3.11 an index */
    uint64_t anchor; /* of an entry: an address in that call's native frame, or 0 */
    uint32_t copy;
    uint16_t is_entry; /* the outermost that one native call of the evaluator runs */
    uint16_t is_generator;
};

struct python_walk {
    const struct python_memory *memory;
    uint64_t next, native_record;
    uint64_t landmark, steps; /* to notice a cycle */
    bool may_end, is_broken;
};

static inline size_t python_frame_head_size(const struct python_layout *layout)
{
    return MAX(MAX(layout->frame_instruction + sizeof(uint64_t), layout->frame_status + 1),
               layout->frame_copy + sizeof(uint32_t));
}

static inline struct python_walk python_walk_from(const struct python_memory *memory,
                                                  uint64_t thread)
{
    int minor = memory->layout->minor;
    struct python_walk walk = {memory, .may_end = true};
    walk.is_broken = !python_read_word(memory, thread + memory->layout->thread_frame, &walk.next);
    if (!walk.is_broken && walk.next && (minor == 11 || minor == 12)) {
        walk.native_record = walk.next;
        walk.is_broken = !python_read_word(memory, walk.next + (minor == 11 ? 8 : 0), &walk.next);
    }
    return walk;
}

static inline void python_walk_take(struct python_walk *walk, const char *head,
                                    struct python_frame *frame)
{
    enum { TAG_BITS = 3, CALLING_RECORD = 16 };
    const struct python_layout *layout = walk->memory->layout;
    uint8_t status = (uint8_t)head[layout->frame_status];
    *frame = (struct python_frame){
        .code = python_word_at(head, layout->frame_code) & ~(uint64_t)TAG_BITS,
        .instruction = python_word_at(head, layout->frame_instruction),
        .copy = layout->frame_copy ? (uint32_t)python_int_at(head, layout->frame_copy) : 0,
        .is_generator = status == PYTHON_OWNED_BY_GENERATOR,
    };
    if (layout->minor < 11) {
        *frame = (struct python_frame){
            frame->code, (uint64_t)python_int_at(head, layout->frame_instruction), .is_entry = 1};
        /* A generator that has yielded has no caller, and would pass for a whole stack. */
        walk->may_end = status == (layout->minor == 10 ? 0 : 1);
        return;
    }
    if (layout->minor == 11 && head[layout->frame_status - 1]) {
        frame->is_entry = 1;
        frame->anchor = walk->native_record;
        walk->is_broken |= !python_read_word(walk->memory, walk->native_record + CALLING_RECORD,
                                             &walk->native_record);
    } else if (layout->minor > 11 && status >= PYTHON_OWNED_BY_STACK) {
        *frame = (struct python_frame){.anchor = walk->next, .is_entry = 1};
        walk->is_broken |= status > PYTHON_OWNED_BY_STACK + 1;
    }
    walk->may_end = frame->is_entry;
    walk->is_broken |= !frame->code && !frame->is_entry;
}

/* False at the end, or with `is_broken` if what was read is no stack. */
static inline bool python_walk_next(struct python_walk *walk, struct python_frame *frame)
{
    const struct python_memory *memory = walk->memory;
    char head[PYTHON_FRAME_ROOM];
    walk->is_broken |= walk->next ? walk->next == walk->landmark : !walk->may_end;
    if (walk->is_broken || !walk->next)
        return false;
    if (!(walk->steps & (walk->steps + 1)))
        walk->landmark = walk->next;
    walk->steps++;
    walk->is_broken =
        !memory->read(memory->context, walk->next, head, python_frame_head_size(memory->layout));
    if (walk->is_broken)
        return false;
    python_walk_take(walk, head, frame);
    walk->next = python_word_at(head, memory->layout->frame_caller);
    return !walk->is_broken;
}

/* The index of the instruction that a frame is at, -1 before the first. False if it has none. */
static inline bool python_frame_position(const struct python_memory *memory,
                                         const struct python_frame *frame,
                                         const struct python_code *code, int64_t *position)
{
    uint64_t first = code->address + memory->layout->code_instructions;
    if (frame->copy &&
        !python_read_word(memory, code->copies + (1 + (uint64_t)frame->copy) * sizeof first,
                          &first))
        return false;
    *position = memory->layout->code_instructions ? (int64_t)(frame->instruction - first) / 2
                                                  : (int64_t)frame->instruction;
    return *position >= -1 && *position <= code->length;
}

/* Tracebacks leave out a frame that is still being set up, and the interpreter's own helpers. */
static inline bool python_frame_shows(const struct python_frame *frame,
                                      const struct python_code *code, int64_t position)
{
    return frame->is_generator || position >= code->first_traceable;
}

enum {
    PYTHON_PACKED_LIMIT =
        sizeof(struct wire_python_frame) + (size_t)2 * PYTHON_TEXT_LIMIT + WIRE_UNIT
};

/* Gives the size, in whole units. Without a name it packs only whether the frame is an entry. */
static inline size_t python_frame_pack(char *out, const struct python_frame *frame,
                                       const char *name, const char *file, int32_t first_line,
                                       uint32_t line)
{
    struct wire_python_frame packed = {frame->anchor, frame->is_entry, .line = line,
                                       .first_line = (uint32_t)first_line};
    if (!name && !frame->is_entry)
        return 0;
    char *text = out + sizeof packed;
    if (name)
        packed.text_size = (uint32_t)(stpcpy(stpcpy(text, name) + 1, file) + 1 - text);
    memcpy(out, &packed, sizeof packed);
    size_t size = wire_python_frame_size(&packed);
    memset(text + packed.text_size, 0, size - sizeof packed - packed.text_size);
    return size;
}
