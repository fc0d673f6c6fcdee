/* A PTX module's variables and functions. Bodies are only found here, and decoded when launched. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "sim/ptx/lexer.h"

/* A function's address is this plus its index. */
#define FUNCTION_WINDOW (UINT64_C(0x7d) << 56)

struct variable {
    struct view name;
    enum space space;
    enum type type;
    uint64_t size, alignment;
    bool is_extern, is_managed, has_initializer;
    struct lexer initializer;
    char *address; /* of a global or constant one, once it is placed */
};

struct variables {
    struct variable *items;
    size_t count, capacity;
};

struct ptx_function {
    struct view name;
    bool is_kernel, has_body;
    struct variables returns, parameters;
    struct lexer body; /* after its brace */
    uint32_t most_threads, most_registers, least_blocks; /* each 0 if it is not given */
};

struct module {
    struct buffer text;
    uint32_t target; /* as 80 for sm_80 */
    struct variables variables;
    VEC(struct ptx_function) functions;
    struct map names; /* by hash: an index plus 1, negative for a function */
    struct map files, debug_strings; /* texts, by number and by their label's hash */
};

/* Copies the text. The error has the line. */
struct module *module_parse(struct view text, struct error *error);
void module_free(struct module *module);

/* Both give NULL if there is none. */
struct variable *module_variable(const struct module *module, struct view name);
struct ptx_function *module_function(const struct module *module, struct view name);

/* Reads a declaration from after its space to after its name and dimensions. */
bool variable_parse(struct lexer *lexer, struct variable *variable);
/* Writes its first value, once all variables have their addresses. */
bool variable_initialize(const struct module *module, const struct variable *variable,
                         struct error *error);

static inline uint64_t aligned_to(uint64_t offset, uint64_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}
