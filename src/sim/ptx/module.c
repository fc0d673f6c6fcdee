#include "sim/ptx/module.h"

#include "base/hash.h"

#define LARGEST_VARIABLE (UINT64_C(1) << 36)

static uint64_t hash_of(struct view name)
{
    return hash_bytes(0, name.at, name.size);
}

struct variable *module_variable(const struct module *module, struct view name)
{
    intptr_t number = (intptr_t)map_get(&module->names, hash_of(name));
    return number > 0 ? &module->variables.items[number - 1] : NULL;
}

struct ptx_function *module_function(const struct module *module, struct view name)
{
    intptr_t number = (intptr_t)map_get(&module->names, hash_of(name));
    return number < 0 ? &module->functions.items[-number - 1] : NULL;
}

/* To after the bracket that closes the one that was just taken. */
static bool skip_to_close(struct lexer *lexer, char open, char close)
{
    for (size_t depth = 1; depth; lexer_advance(lexer)) {
        if (lexer->kind == TOKEN_END)
            return false;
        depth += at_sign(lexer, open);
        depth -= at_sign(lexer, close);
    }
    return true;
}

static bool parse_qualifiers(struct lexer *lexer, struct variable *variable, uint64_t *elements)
{
    /* After .ptr, the space and the alignment are those of what a parameter points to. */
    for (bool is_pointer = false; lexer->kind == TOKEN_DIRECTIVE;) {
        struct view word = lexer->text;
        uint64_t alignment;
        lexer_advance(lexer);
        if (is_word(word, "align") && take_count(lexer, &alignment))
            variable->alignment = is_pointer ? variable->alignment : MIN(alignment, 4096);
        else if (is_word(word, "attribute") && take_sign(lexer, '('))
            variable->is_managed =
                take_directive(lexer, "managed") & skip_to_close(lexer, '(', ')');
        else if (is_word(word, "v2") || is_word(word, "v4"))
            *elements = (uint64_t)(word.at[1] - '0');
        else if (type_named(word))
            variable->type = type_named(word);
        else if (!(is_pointer |= is_word(word, "ptr")))
            return false;
    }
    return variable->type != TYPE_none;
}

bool variable_parse(struct lexer *lexer, struct variable *variable)
{
    uint64_t elements = 1;
    if (!parse_qualifiers(lexer, variable, &elements) || !take_word(lexer, &variable->name))
        return false;
    variable->size = elements * type_bytes(variable->type);
    variable->alignment = MAX(variable->alignment, variable->size);
    while (take_sign(lexer, '[')) {
        uint64_t count = 0;
        take_count(lexer, &count);
        if (!take_sign(lexer, ']') ||
            __builtin_mul_overflow(variable->size, count, &variable->size))
            return false;
    }
    return variable->size <= LARGEST_VARIABLE;
}

static bool parse_variable(struct module *module, struct lexer *lexer, struct variable variable)
{
    if (!variable_parse(lexer, &variable))
        return false;
    variable.has_initializer = take_sign(lexer, '=');
    variable.initializer = *lexer;
    uint64_t values = 1;
    for (; variable.has_initializer && lexer->kind != TOKEN_END && !at_sign(lexer, ';');
         lexer_advance(lexer))
        values += at_sign(lexer, ',');
    if (!variable.size && variable.has_initializer)
        variable.size = values * type_bytes(variable.type);
    *vec_push(&module->variables) = variable;
    map_put(&module->names, hash_of(variable.name), (void *)module->variables.count);
    return take_sign(lexer, ';');
}

static bool parse_parameters(struct lexer *lexer, struct variables *list)
{
    if (!take_sign(lexer, '(') || take_sign(lexer, ')'))
        return true;
    do {
        struct variable parameter = {.space = take_directive(lexer, "reg") ? SPACE_GENERIC
                                                                           : SPACE_PARAM};
        if ((parameter.space && !take_directive(lexer, "param")) ||
            !variable_parse(lexer, &parameter))
            return false;
        *vec_push(list) = parameter;
    } while (take_sign(lexer, ','));
    return take_sign(lexer, ')');
}

static void parse_tuning(struct lexer *lexer, struct ptx_function *function)
{
    while (lexer->kind == TOKEN_DIRECTIVE) {
        struct view word = lexer->text;
        uint64_t product = 1, count;
        for (lexer_advance(lexer); take_count(lexer, &count); take_sign(lexer, ','))
            product = MIN(product * MIN(count, 1 << 16), 1 << 16);
        if (is_word(word, "pragma"))
            lexer_skip_line(lexer);
        else if (is_word(word, "maxntid") || is_word(word, "reqntid"))
            function->most_threads = (uint32_t)product;
        else if (is_word(word, "maxnreg"))
            function->most_registers = (uint32_t)product;
        else if (is_word(word, "minnctapersm"))
            function->least_blocks = (uint32_t)product;
    }
}

static void free_function(struct ptx_function *function)
{
    vec_free(&function->returns);
    vec_free(&function->parameters);
}

static bool parse_function(struct module *module, struct lexer *lexer, bool is_kernel)
{
    struct ptx_function function = {.is_kernel = is_kernel};
    bool is_parsed = parse_parameters(lexer, &function.returns) &&
                     take_word(lexer, &function.name) &&
                     parse_parameters(lexer, &function.parameters);
    parse_tuning(lexer, &function);
    function.has_body = is_parsed && take_sign(lexer, '{');
    function.body = *lexer;
    is_parsed =
        is_parsed && (function.has_body ? skip_to_close(lexer, '{', '}') : take_sign(lexer, ';'));
    struct ptx_function *known = is_parsed ? module_function(module, function.name) : NULL;
    if (!is_parsed || (known && !function.has_body)) {
        free_function(&function);
    } else if (known) {
        free_function(known);
        *known = function;
    } else {
        *vec_push(&module->functions) = function;
        map_put(&module->names, hash_of(function.name), (void *)-module->functions.count);
    }
    return is_parsed;
}

/* The names of inlined functions are in .debug_str, each as a label and a list of bytes. */
static bool parse_section(struct module *module, struct lexer *lexer)
{
    bool has_strings = take_directive(lexer, "debug_str");
    while (lexer->kind != TOKEN_END && !take_sign(lexer, '{'))
        lexer_advance(lexer);
    for (struct view label; has_strings && take_word(lexer, &label) && take_sign(lexer, ':');) {
        struct buffer text = {0};
        for (uint64_t byte; take_directive(lexer, "b8") || take_sign(lexer, ',');)
            if (take_count(lexer, &byte))
                buffer_add_char(&text, (char)byte);
        free(map_put(&module->debug_strings, hash_of(label), buffer_text(&text)));
    }
    return skip_to_close(lexer, '{', '}');
}

static bool parse_file(struct module *module, struct lexer *lexer)
{
    uint64_t number;
    if (!take_count(lexer, &number) || lexer->kind != TOKEN_STRING)
        return false;
    free(map_put(&module->files, number, xformat("%.*s", (int)lexer->text.size, lexer->text.at)));
    lexer_skip_line(lexer);
    return true;
}

static bool parse_item(struct module *module, struct lexer *lexer)
{
    struct variable variable = {.is_extern = take_directive(lexer, "extern")};
    struct view word;
    uint64_t number = 0;
    if (take_directive(lexer, "visible") || take_directive(lexer, "weak") ||
        take_directive(lexer, "common"))
        return true;
    if (take_directive(lexer, "entry"))
        return parse_function(module, lexer, true);
    if (take_directive(lexer, "func"))
        return parse_function(module, lexer, false);
    if (take_directive(lexer, "section"))
        return parse_section(module, lexer);
    if (take_directive(lexer, "file"))
        return parse_file(module, lexer);
    if (take_directive(lexer, "version"))
        return take_count(lexer, &number);
    if (take_directive(lexer, "address_size"))
        return take_count(lexer, &number) && number == 64;
    if (take_directive(lexer, "target")) {
        for (bool has_more = true; has_more && take_word(lexer, &word);
             has_more = take_sign(lexer, ','))
            if (word.size > 3 && memcmp(word.at, "sm_", 3) == 0)
                module->target = (uint32_t)strtoul(word.at + 3, NULL, 10);
        return module->target;
    }
    if (take_directive(lexer, "pragma")) {
        lexer_skip_line(lexer);
        return true;
    }
    if (lexer->kind != TOKEN_DIRECTIVE || !(variable.space = space_named(lexer->text)))
        return false;
    lexer_advance(lexer);
    return parse_variable(module, lexer, variable);
}

struct module *module_parse(struct view text, struct error *error)
{
    struct module *module = NEW(struct module);
    buffer_add(&module->text, text.at, text.size);
    buffer_text(&module->text);
    struct lexer lexer = lexer_open(buffer_view(&module->text));
    bool is_parsed = true;
    while (is_parsed && lexer.kind != TOKEN_END)
        is_parsed = parse_item(module, &lexer);
    if (is_parsed && module->target)
        return module;
    if (is_parsed)
        error_set(error, "the PTX has no .target");
    else if (lexer.kind == TOKEN_END)
        error_set(error, "the PTX ends too early, at its line %u", lexer.line);
    else
        error_set(error, "line %u of the PTX has '%.*s', which the simulator cannot read there",
                  lexer.line, WORD(lexer.text));
    module_free(module);
    return NULL;
}

void module_free(struct module *module)
{
    vec_each (function, &module->functions)
        free_function(function);
    vec_free(&module->functions);
    vec_free(&module->variables);
    vec_free(&module->text);
    map_free(&module->names, NULL);
    map_free(&module->files, free);
    map_free(&module->debug_strings, free);
    free(module);
}

/* NAME or generic(NAME), perhaps with an offset. */
static bool take_address(const struct module *module, struct lexer *lexer, uint64_t *address)
{
    struct view name;
    struct literal offset = {0};
    if (!take_word(lexer, &name) ||
        (take_sign(lexer, '(') && !(take_word(lexer, &name) && take_sign(lexer, ')'))))
        return false;
    const struct variable *variable = module_variable(module, name);
    const struct ptx_function *function = module_function(module, name);
    if (take_sign(lexer, '+'))
        take_literal(lexer, &offset);
    *address =
        offset.bits + (function   ? FUNCTION_WINDOW + (uint64_t)(function - module->functions.items)
                       : variable ? (uintptr_t)variable->address
                                  : 0);
    return function || (variable && variable->address);
}

/* A packed structure has its pointers byte by byte, as 0xFF00(ADDRESS). */
static bool take_value(const struct module *module, struct lexer *lexer, enum type type,
                       uint64_t *value)
{
    struct literal literal;
    if (!take_literal(lexer, &literal))
        return take_address(module, lexer, value);
    *value = literal_bits(literal, type);
    if (!take_sign(lexer, '('))
        return true;
    if (!literal.bits || !take_address(module, lexer, value))
        return false;
    *value >>= __builtin_ctzll(literal.bits);
    return take_sign(lexer, ')');
}

bool variable_initialize(const struct module *module, const struct variable *variable,
                         struct error *error)
{
    struct lexer lexer = variable->initializer;
    uint64_t size = type_bytes(variable->type), value;
    for (uint64_t offset = 0; variable->has_initializer && !at_sign(&lexer, ';');) {
        if (take_sign(&lexer, '{') || take_sign(&lexer, '}') || take_sign(&lexer, ','))
            continue;
        if (offset + size > variable->size || !take_value(module, &lexer, variable->type, &value))
            return fail(error, "the first value of %.*s, in line %u of the PTX, cannot be read",
                        WORD(variable->name), lexer.line);
        memcpy(variable->address + offset, &value, size);
        offset += size;
    }
    return true;
}
