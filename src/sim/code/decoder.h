/* What the stages of program_decode share. */
#pragma once

#include "sim/code/program.h"

enum { MOST_ARGUMENTS = 96, MOST_GROUPS = 8 };

/* An operand as it is written. */
struct argument {
    enum { ARGUMENT_REGISTER, ARGUMENT_LITERAL, ARGUMENT_IN_FRAME, ARGUMENT_NAME } kind;
    uint32_t operand;
    bool is_predicate;
    struct literal literal; /* also a variable's address, or its offset in the frame */
    uint32_t size; /* of a variable */
    enum space space; /* likewise */
    struct view name;
};

/* What stands between two commas: one argument, a list, or an address. */
struct group {
    const struct argument *items;
    uint32_t count;
    bool is_list, is_address;
    int64_t offset;
};

struct statement {
    struct view mnemonic;
    struct argument arguments[MOST_ARGUMENTS];
    struct group groups[MOST_GROUPS];
    uint32_t argument_count, group_count;
};

struct symbol {
    struct view name;
    uint64_t count; /* of a range of registers, as in %r<7>; else 0 */
    uint32_t serial;
    bool is_wide;
    struct argument meaning;
};

struct reference {
    struct view label;
    uint32_t scope;
};

struct decoder {
    struct program *program;
    struct function *function;
    struct lexer lexer;
    struct error error;

    VEC(struct symbol) symbols;
    VEC(struct scope { uint32_t parent, first_symbol; }) scopes;
    uint32_t scope, last_serial, place;
    struct map registers, labels, lists; /* of this function */
    VEC(struct reference) references; /* one for each of the program's targets */
    struct map constants, shared, places;
    uint64_t shared_bytes, dynamic_shared; /* the second is where that begins */
    bool uses_dynamic_shared, calls_by_pointer;
};

/* symbols.c. Those that give false have set the error. */
void declare_variable(struct decoder *decoder, const struct variable *variable, bool is_of_kernel);
bool declare_registers(struct decoder *decoder);
bool parse_argument(struct decoder *decoder, struct argument *argument);
bool parse_groups(struct decoder *decoder, struct statement *statement);
uint32_t constant_operand(struct decoder *decoder, uint64_t value, bool is_wide);
uint32_t preset_operand(struct decoder *decoder, enum special special, uint32_t detail);
uint64_t scoped_key(struct view name, uint32_t scope);

/* mnemonics.c: sets all that the instruction's name says. */
struct form {
    const char *name;
    enum opcode opcode;
    const char *operands, *choices, *flags;
};
const struct form *mnemonic_read(struct view mnemonic, struct op *op, struct error *error);

/* operands.c */
bool operands_bind(struct decoder *decoder, const struct statement *statement,
                   const struct form *form, struct op *op);

/* flow.c: cuts the function whose instructions begin there into segments. */
void flow_cut(struct program *program, uint32_t function, uint32_t first_op, uint32_t first_target);
/* costs.c and schedule.c */
void costs_assign(struct program *program);
void schedule_program(struct program *program);
uint32_t estimate_registers(const struct program *program);
