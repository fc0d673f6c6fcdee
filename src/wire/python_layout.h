/* Where CPython keeps what Tutti reads, in bytes from the start of each structure. From 3.13 the
 * interpreter lists most of this itself, at the start of _PyRuntime. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

#define PYTHON_VERSIONS "3.8 to 3.14"
#define PYTHON_OFFSETS_COOKIE "xdebugpy"

enum { PYTHON_OFFSET_COUNT = 96, PYTHON_FRAME_ROOM = 128, PYTHON_CODE_ROOM = 256 };

/* A field is 0 where a version lacks it. */
struct python_layout {
    int minor;
    bool is_free_threaded;
    size_t main_interpreter; /* in _PyRuntime */
    size_t gil_holder; /* there too, or from 3.12 in the interpreter */
    size_t first_thread; /* in the interpreter */
    size_t thread_frame; /* in 3.11 and 3.12 it leads to a record on the native stack */
    size_t thread_handle, thread_tid;
    size_t frame_caller, frame_code, frame_globals, frame_instruction;
    size_t frame_status; /* its owner, or before 3.11 whether it runs */
    size_t frame_copy; /* which thread's copy of the bytecode it runs */
    size_t code_flags, code_first_line, code_file, code_name, code_qualified_name, code_lines;
    size_t code_first_traceable, code_instructions, code_copies;
    size_t object_size, ascii_size;
};

/* These are the same in all versions. */
enum {
    PYTHON_THREAD_NEXT = 8,
    PYTHON_THREAD_INTERPRETER = 16,
    PYTHON_GIL_SWITCHES = 16, /* after its holder */
    PYTHON_GIL_CONDITION = 24,
};

static inline struct python_layout python_layout_before_11(int minor)
{
    return (struct python_layout){
        .minor = minor,
        .main_interpreter = 40,
        .gil_holder = minor == 8 ? 1160 : 360,
        .first_thread = 8,
        .thread_frame = 24,
        .thread_handle = 176,
        .frame_caller = 24,
        .frame_code = 32,
        .frame_globals = 48,
        .frame_instruction = minor == 10 ? 96 : 104,
        .frame_status = minor == 10 ? 108 : 116,
        .code_flags = 36,
        .code_first_line = 40,
        .code_file = 104,
        .code_name = 112,
        .code_lines = 120,
        .object_size = 16,
        .ascii_size = 48,
    };
}

static inline struct python_layout python_layout_before_13(int minor)
{
    bool is_11 = minor == 11;
    return (struct python_layout){
        .minor = minor,
        .main_interpreter = 48,
        .gil_holder = is_11 ? 368 : 1048,
        .first_thread = is_11 ? 16 : 72,
        .thread_frame = 56,
        .thread_handle = is_11 ? 152 : 136,
        .thread_tid = is_11 ? 160 : 144,
        .frame_caller = is_11 ? 48 : 8,
        .frame_code = is_11 ? 32 : 0,
        .frame_globals = is_11 ? 8 : 24,
        .frame_instruction = 56,
        .frame_status = is_11 ? 69 : 70,
        .code_flags = 48,
        .code_first_line = is_11 ? 72 : 68,
        .code_file = 112,
        .code_name = 120,
        .code_qualified_name = 128,
        .code_lines = 136,
        .code_first_traceable = is_11 ? 168 : 176,
        .code_instructions = is_11 ? 184 : 192,
        .object_size = 16,
        .ascii_size = is_11 ? 48 : 40,
    };
}

static inline struct python_layout python_layout_as_listed(int minor, const uint64_t *listed)
{
#define LISTED(in_13, in_14) listed[minor == 13 ? (in_13) : (in_14)]
    bool has_copies = minor == 14 && listed[2];
    return (struct python_layout){
        .minor = minor,
        .is_free_threaded = listed[2],
        .main_interpreter = listed[5] + sizeof(void *), /* it follows the list's head */
        .gil_holder = LISTED(18, 19),
        .first_thread = listed[9],
        .thread_frame = LISTED(23, 26),
        .thread_handle = LISTED(24, 27),
        .thread_tid = LISTED(25, 28),
        .frame_caller = LISTED(29, 32),
        .frame_code = LISTED(30, 33),
        .frame_instruction = LISTED(31, 34),
        .frame_status = LISTED(33, 36),
        .frame_copy = has_copies ? listed[38] : 0,
        .code_first_line = LISTED(39, 44),
        .code_file = LISTED(35, 40),
        .code_name = LISTED(36, 41),
        .code_qualified_name = LISTED(37, 42),
        .code_lines = LISTED(38, 43),
        .code_first_traceable = LISTED(43, 48) - (has_copies ? 24 : 16),
        .code_instructions = LISTED(43, 48),
        .code_copies = has_copies ? listed[49] : 0,
        .object_size = LISTED(44, 50),
        .ascii_size = LISTED(70, 80),
    };
#undef LISTED
}

/* Readers copy a frame or a code object's head into a fixed buffer, and index that. */
static inline bool python_layout_fits(const struct python_layout *layout)
{
    size_t in_frame = 0, in_code = 0;
    const size_t frame[] = {layout->frame_caller, layout->frame_code, layout->frame_instruction,
                            layout->frame_status, layout->frame_copy};
    const size_t code[] = {layout->code_first_line,      layout->code_file,  layout->code_name,
                           layout->code_qualified_name,  layout->code_lines, layout->code_copies,
                           layout->code_first_traceable, layout->object_size};
    for (size_t i = 0; i < COUNT_OF(frame); i++)
        in_frame = MAX(in_frame, frame[i]);
    for (size_t i = 0; i < COUNT_OF(code); i++)
        in_code = MAX(in_code, code[i]);
    return in_frame <= PYTHON_FRAME_ROOM - sizeof(uint64_t) &&
           in_code <= PYTHON_CODE_ROOM - sizeof(uint64_t) && layout->object_size >= 16;
}

/* `version` is as in sys.hexversion, and `runtime` the first PYTHON_OFFSET_COUNT words of
 * _PyRuntime. False for a version that is not known, as alphas and betas are not. */
static inline bool python_layout_of(uint64_t version, const uint64_t *runtime,
                                    struct python_layout *layout)
{
    enum { CANDIDATE = 0xc };
    int minor = (int)(version >> 16 & 0xff);
    if (version >> 24 != 3 || minor < 8 || minor > 14 || (version >> 4 & 0xf) < CANDIDATE)
        return false;
    if (minor >= 13 && memcmp(runtime, PYTHON_OFFSETS_COOKIE, sizeof *runtime) != 0)
        return false;
    *layout = minor < 11   ? python_layout_before_11(minor)
              : minor < 13 ? python_layout_before_13(minor)
                           : python_layout_as_listed(minor, runtime);
    return python_layout_fits(layout);
}

static inline uint64_t python_gil_holder_address(const struct python_layout *layout,
                                                 uint64_t runtime, uint64_t interpreter)
{
    return (layout->minor < 12 ? runtime : interpreter) + layout->gil_holder;
}
