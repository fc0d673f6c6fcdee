#include "record/python/stack_reader.h"

enum { MOST_CODES = 1 << 15, LARGEST_LINE_TABLE = 64 << 20 };

struct known_code {
    char head[PYTHON_CODE_ROOM]; /* another object may come to have its address */
    struct python_code code;
    char *name, *file;
    struct buffer lines;
    int64_t position; /* the last one met */
    uint32_t line;
};

static void free_code(void *value)
{
    struct known_code *known = value;
    if (!known)
        return;
    free(known->name);
    free(known->file);
    vec_free(&known->lines);
    free(known);
}

static bool is_code_type(struct stack_reader *reader, uint64_t type)
{
    const struct python_memory *memory = &reader->memory;
    char name[sizeof "code"];
    uint64_t text;
    if (!reader->code_type &&
        python_read_word(memory, type + memory->layout->object_size + sizeof(uint64_t), &text) &&
        memory->read(memory->context, text, name, sizeof name) &&
        memcmp(name, "code", sizeof name) == 0)
        reader->code_type = type;
    return type && type == reader->code_type;
}

static struct known_code *learn_code(struct stack_reader *reader, uint64_t address,
                                     const char *head)
{
    const struct python_memory *memory = &reader->memory;
    const struct remote *remote = memory->context;
    struct python_code code = python_code_from(memory->layout, address, head);
    char name[PYTHON_TEXT_LIMIT], file[PYTHON_TEXT_LIMIT];
    uint64_t table, size;
    if (!is_code_type(reader, code.type) || !python_read_text(memory, code.name, name) ||
        !python_read_text(memory, code.file, file) ||
        !python_find_bytes(memory, code.lines, &table, &size) || size > LARGEST_LINE_TABLE)
        return NULL;
    struct known_code *known = NEW(struct known_code);
    *known = (struct known_code){
        .code = code, .name = xstrdup(name), .file = xstrdup(file), .position = INT64_MIN};
    memcpy(known->head, head, python_code_head_size(memory->layout));
    if (!remote_read_directly(remote->pid, table, buffer_grow(&known->lines, size), size)) {
        free_code(known);
        return NULL;
    }
    if (reader->codes.count == MOST_CODES)
        map_free(&reader->codes, free_code);
    free_code(map_put(&reader->codes, address, known));
    return known;
}

static struct known_code *code_at(struct stack_reader *reader, uint64_t address)
{
    const struct python_memory *memory = &reader->memory;
    size_t size = python_code_head_size(memory->layout);
    size_t counts = memory->layout->object_size - sizeof(uint64_t); /* of references */
    char head[PYTHON_CODE_ROOM];
    if (!memory->read(memory->context, address, head, size))
        return NULL;
    struct known_code *known = map_get(&reader->codes, address);
    return known && memcmp(known->head + counts, head + counts, size - counts) == 0
               ? known
               : learn_code(reader, address, head);
}

static bool pack_frame(struct stack_reader *reader, const struct python_frame *frame,
                       struct read_stack *stack, size_t *depth)
{
    static const struct known_code hidden;
    const struct known_code *shown = &hidden;
    if (frame->code) {
        struct known_code *known = code_at(reader, frame->code);
        int64_t position;
        if (!known || !python_frame_position(&reader->memory, frame, &known->code, &position))
            return false;
        if (position != known->position)
            known->line = python_line(reader->memory.layout, &known->code,
                                      buffer_view(&known->lines), known->position = position);
        shown = python_frame_shows(frame, &known->code, position) ? known : &hidden;
    }
    *depth += shown != &hidden;
    if (*depth > reader->depth)
        return stack->is_cut = true;
    vec_reserve(&stack->packed, PYTHON_PACKED_LIMIT);
    stack->packed.count +=
        python_frame_pack(stack->packed.items + stack->packed.count, frame, shown->name,
                          shown->file, shown->code.first_line, shown->line);
    return true;
}

/* All frames come first, and what they refer to later: only they change from moment to moment. */
static bool read_frames(struct stack_reader *reader, uint64_t thread, struct read_stack *stack)
{
    enum { MOST_HIDDEN = 8 };
    const struct python_layout *layout = reader->memory.layout;
    struct python_walk walk = python_walk_from(&reader->memory, thread);
    uint64_t start = walk.next ? walk.next : thread + layout->thread_frame;
    uint64_t end = start + (walk.next ? python_frame_head_size(layout) : sizeof(uint64_t));
    struct python_frame frame;
    reader->frames.count = 0;
    for (size_t depth = 0; !stack->is_cut && python_walk_next(&walk, &frame);) {
        *vec_push(&reader->frames) = frame;
        depth += frame.code != 0;
        stack->is_cut = depth > reader->depth + MOST_HIDDEN;
        /* From 3.11 callers lie just below, in memory that only this thread writes. */
        if (layout->minor >= 11 && walk.next < start && end - walk.next <= PEEK_LIMIT)
            start = walk.next;
    }
    stack->peek = remote_note(reader->memory.context, start, end - start);
    return !walk.is_broken;
}

bool stack_reader_read(struct stack_reader *reader, uint64_t thread, struct read_stack *stack)
{
    size_t depth = 0;
    stack->packed.count = 0;
    stack->is_cut = false;
    if (!read_frames(reader, thread, stack))
        return false;
    vec_each (frame, &reader->frames)
        if (depth <= reader->depth && !pack_frame(reader, frame, stack, &depth))
            return false;
    if (!depth)
        stack->packed.count = 0;
    return true;
}

void stack_reader_free(struct stack_reader *reader)
{
    map_free(&reader->codes, free_code);
    vec_free(&reader->frames);
}
