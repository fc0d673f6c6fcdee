/* One step from a frame to its caller's, over a copy of the stack. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/view.h"

/* By DWARF's numbers. Beyond the first frame only these named ones are followed, since compilers
 * find their frames by no others. */
#if defined(__aarch64__)
enum { REGISTER_BASE = 19, REGISTER_FP = 29, REGISTER_LINK = 30, REGISTER_SP = 31, REGISTER_PC };
#else
enum { REGISTER_BASE = 3, REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_LINK = 16 };
#endif

struct registers {
    uint64_t values[REGISTER_PC + 1];
    uint64_t known; /* a bit for each */
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

struct stack_copy {
    uint64_t address;
    struct view bytes;
};

struct recipe {
    const Dwarf_Op *steps;
    size_t count; /* 0 if the value stays as it is */
};

struct unwind_rule {
    struct recipe frame, return_address, fp, base;
    bool is_known, is_outermost;
    bool is_signal_frame; /* its caller was interrupted, and has made no call */
};

/* False if the table, which may be NULL, does not cover the address. */
bool unwind_rule_read(struct unwind_rule *rule, Dwarf_CFI *table, uint64_t address,
                      struct arena *arena);

/* Both are false if the caller's frame lies outside the copy, or cannot be found. */
bool unwind_by_rule(const struct unwind_rule *rule, struct registers *registers,
                    const struct stack_copy *stack);
bool unwind_by_frame_pointer(struct registers *registers, const struct stack_copy *stack);
