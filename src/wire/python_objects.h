/* Reads CPython's strings and code objects, from inside its process or from outside. Nothing that
 * is read is trusted. */
#pragma once

#include "base/utf8.h"
#include "base/view.h"
#include "wire/python_layout.h"

enum { PYTHON_TEXT_LIMIT = 1024 }; /* in bytes, with the NUL */

struct python_memory {
    const struct python_layout *layout;
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
};

static inline uint64_t python_word_at(const char *bytes, size_t offset)
{
    uint64_t value;
    memcpy(&value, bytes + offset, sizeof value);
    return value;
}

static inline int32_t python_int_at(const char *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

static inline bool python_read_word(const struct python_memory *memory, uint64_t address,
                                    uint64_t *out)
{
    return memory->read(memory->context, address, out, sizeof *out);
}

/* A file name's undecodable bytes come back as they were. */
static inline size_t python_put_character(char *out, uint32_t character)
{
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    if (is_escaped_byte)
        *out = (char)character;
    return is_escaped_byte ? 1 : utf8_encode(out, character);
}

/* Gives UTF-8 with a NUL, cut to PYTHON_TEXT_LIMIT. */
static inline bool python_read_text(const struct python_memory *memory, uint64_t object, char *out)
{
    enum { COMPACT = 8, ASCII = 16, STEP = 64, LONGEST_CHARACTER = 4 };
    const struct python_layout *layout = memory->layout;
    struct {
        uint64_t length, hash;
        uint32_t state;
    } head;
    if (!memory->read(memory->context, object + layout->object_size, &head, sizeof head))
        return false;
    uint32_t state = head.state >> (layout->minor >= 14 && layout->is_free_threaded ? 8 : 2);
    size_t width = state & 7, used = 0;
    uint64_t data = object + layout->ascii_size;
    if ((state & (COMPACT | ASCII)) != (COMPACT | ASCII))
        data += layout->minor < 12 ? 24 : 16;
    if ((width != 1 && width != 2 && width != 4) || head.length > INT32_MAX ||
        (!(state & COMPACT) && !python_read_word(memory, data, &data)))
        return false;

    char units[STEP * sizeof(uint32_t)];
    for (size_t i = 0; i < head.length && used + LONGEST_CHARACTER < PYTHON_TEXT_LIMIT; i++) {
        if (i % STEP == 0 && !memory->read(memory->context, data + i * width, units,
                                           MIN(head.length - i, STEP) * width))
            return false;
        uint32_t character = (uint8_t)units[i % STEP];
        if (width > 1)
            memcpy(&character, units + i % STEP * width, width);
        used += python_put_character(out + used, MIN(character, 0x10ffff));
    }
    out[used] = '\0';
    return true;
}

/* Says where the contents of a bytes object lie. */
static inline bool python_find_bytes(const struct python_memory *memory, uint64_t object,
                                     uint64_t *contents, uint64_t *size)
{
    *contents = object + memory->layout->object_size + 2 * sizeof(uint64_t);
    return python_read_word(memory, object + memory->layout->object_size, size);
}

struct python_code {
    uint64_t address, type;
    uint64_t name, file, lines; /* objects */
    uint64_t copies;
    int64_t length, first_traceable; /* in instructions, from 3.11 */
    int32_t first_line;
};

/* How many of a code object's bytes python_code_from needs. */
static inline size_t python_code_head_size(const struct python_layout *layout)
{
    return MAX(MAX(layout->code_lines, layout->code_first_traceable), layout->code_copies) +
           sizeof(uint64_t);
}

static inline struct python_code python_code_from(const struct python_layout *layout,
                                                  uint64_t address, const char *head)
{
    bool is_inline = layout->code_instructions;
    return (struct python_code){
        .address = address,
        .type = python_word_at(head, layout->object_size - sizeof(uint64_t)),
        .name = python_word_at(head, layout->code_name),
        .file = python_word_at(head, layout->code_file),
        .lines = python_word_at(head, layout->code_lines),
        .copies = layout->code_copies ? python_word_at(head, layout->code_copies) : 0,
        .length = is_inline ? (int64_t)python_word_at(head, layout->object_size) : INT32_MAX,
        .first_traceable = is_inline ? python_int_at(head, layout->code_first_traceable) : -1,
        .first_line = python_int_at(head, layout->code_first_line),
    };
}

/* Pairs of bytes: a step in the bytecode, and one in the source. */
static inline int64_t python_line_before_11(int minor, struct view table, int64_t line,
                                            int64_t instruction)
{
    int64_t wanted = minor == 10 ? 2 * instruction : instruction, reached = 0;
    for (size_t i = 0; wanted >= 0 && i + 1 < table.size; i += 2) {
        int step = (int)((uint8_t)table.at[i + 1] ^ 0x80) - 0x80;
        reached += (uint8_t)table.at[i];
        if (minor < 10 && reached > wanted)
            break;
        line += minor == 10 && step == INT8_MIN ? 0 : step;
        if (reached > wanted)
            break;
    }
    return line;
}

static inline int64_t python_signed_varint(const uint8_t *at, const uint8_t *end)
{
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & 0x3f) << shift;
        if (!(*at++ & 0x40))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only an entry's first byte has the top bit. It holds a form, and a number of instructions. */
static inline int64_t python_line_since_11(struct view table, int64_t line, int64_t instruction)
{
    enum { FIRST_ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
    const uint8_t *at = (const uint8_t *)table.at, *end = at + table.size;
    for (int64_t reached = 0; at < end && reached <= instruction; at++) {
        if (!(*at & 0x80))
            continue;
        int form = *at >> 3 & 0xf;
        reached += (*at & 7) + 1;
        if (form == NO_COLUMNS || form == LONG)
            line += python_signed_varint(at + 1, end);
        else if (form >= FIRST_ONE_LINE && form < NO_COLUMNS)
            line += form - FIRST_ONE_LINE;
    }
    return line;
}

/* An instruction that has no line gets that of the one before it. */
static inline uint32_t python_line(const struct python_layout *layout,
                                   const struct python_code *code, struct view table,
                                   int64_t instruction)
{
    int64_t line = layout->minor < 11
                       ? python_line_before_11(layout->minor, table, code->first_line, instruction)
                       : python_line_since_11(table, code->first_line, instruction);
    return (uint32_t)MAX(line, 0);
}
