/* Reads the bodies of a kernel and of what it calls, statement by statement. */
#include "base/hash.h"
#include "sim/code/decoder.h"
#include "sim/engine/handlers.h"

enum { MOST_PARAMETER_BYTES = 32764, MOST_REGISTER_BYTES = 1 << 26 };

/* Reads a position, for which `place` gets its file and line; and gives a key to it. */
static uint64_t take_position(struct decoder *decoder, struct source_place *place)
{
    uint64_t file = 0, line = 0, column = 0;
    if (take_count(&decoder->lexer, &file) && take_count(&decoder->lexer, &line))
        take_count(&decoder->lexer, &column);
    place->file = map_get(&decoder->program->module->files, file);
    place->line = (uint32_t)line;
    return hash_mix(hash_mix(hash_mix(0, file), line), column);
}

/* Gives 0 for line 0, which is code that the compiler made up. */
static uint32_t number_place(struct decoder *decoder, struct source_place place)
{
    uint64_t key = hash_bytes(hash_mix(hash_mix((uintptr_t)place.file, place.line), place.caller),
                              place.function.at, place.function.size);
    uintptr_t number = (uintptr_t)map_get(&decoder->places, key);
    if (!number && place.line && place.file) {
        number = decoder->program->places.count;
        *vec_push(&decoder->program->places) = place;
        map_put(&decoder->places, key, (void *)number);
    }
    return (uint32_t)number;
}

/* What is inlined names its caller's position. If that is inlined too, its .loc has come before. */
static void read_location(struct decoder *decoder, struct view function)
{
    struct lexer *lexer = &decoder->lexer;
    struct source_place place = {.function = function}, caller = place;
    uint64_t position = take_position(decoder, &place), offset;
    for (struct view word; take_sign(lexer, ',') && take_word(lexer, &word);) {
        if (is_word(word, "inlined_at")) {
            uintptr_t known = (uintptr_t)map_get(&decoder->places, take_position(decoder, &caller));
            place.caller = known ? (uint32_t)known : number_place(decoder, caller);
        } else if (take_word(lexer, &word)) {
            const char *name =
                map_get(&decoder->program->module->debug_strings, scoped_key(word, 0));
            place.function = name ? view_of(name, strlen(name)) : function;
            if (take_sign(lexer, '+'))
                take_count(lexer, &offset);
        }
    }
    uint32_t number = number_place(decoder, place);
    if (number)
        map_put(&decoder->places, position, (void *)(uintptr_t)(decoder->place = number));
}

static void skip_statement(struct lexer *lexer)
{
    while (lexer->kind != TOKEN_END && !take_sign(lexer, ';'))
        lexer_advance(lexer);
}

static void refuse(struct decoder *decoder, struct op *op)
{
    *op = (struct op){run_unsupported,
                      .guard = op->guard,
                      .location = op->location,
                      .ptx_line = op->ptx_line,
                      .text = op->text,
                      .refusal = arena_strdup(&decoder->program->arena, decoder->error.message)};
}

static bool read_instruction(struct decoder *decoder, struct op *op)
{
    struct statement statement;
    struct argument guard;
    if (take_sign(&decoder->lexer, '@')) {
        if (!parse_argument(decoder, &guard) || guard.kind != ARGUMENT_REGISTER ||
            (guard.operand & OPERAND_WIDE))
            return fail(&decoder->error, "this predicate");
        op->guard = guard.operand;
    }
    if (!take_word(&decoder->lexer, &statement.mnemonic))
        return fail(&decoder->error, "'%.*s' as an instruction", WORD(decoder->lexer.text));
    const struct form *form = mnemonic_read(statement.mnemonic, op, &decoder->error);
    if (!form || !parse_groups(decoder, &statement) ||
        !operands_bind(decoder, &statement, form, op))
        return false;
    decoder->program->needs_order |=
        (op->opcode == OP_ATOMIC || (op->opcode == OP_LOAD && op_has(op, FLAG_volatile))) &&
        op->space != SPACE_SHARED;
    return op_ends_segment(op) || (op->run = handler_of(op)) ||
           fail(&decoder->error, "the instruction %.*s", WORD(statement.mnemonic));
}

static void add_instruction(struct decoder *decoder)
{
    struct lexer start = decoder->lexer;
    struct op op = {.guard = NOWHERE, .location = decoder->place, .ptx_line = start.line};
    bool is_known = read_instruction(decoder, &op);
    while (decoder->lexer.kind != TOKEN_END && !at_sign(&decoder->lexer, ';'))
        lexer_advance(&decoder->lexer);
    op.text = view_of(start.start, (size_t)(decoder->lexer.start - start.start));
    if (!is_known)
        refuse(decoder, &op);
    *vec_push(&decoder->program->ops) = op;
    take_sign(&decoder->lexer, ';');
}

static void read_label(struct decoder *decoder, struct view name)
{
    struct lexer *lexer = &decoder->lexer;
    if (!take_directive(lexer, "branchtargets")) {
        map_put(&decoder->labels, scoped_key(name, decoder->scope),
                (void *)(decoder->program->ops.count + 1));
        return;
    }
    struct extent list = {(uint32_t)decoder->references.count};
    for (struct view label; take_word(lexer, &label); take_sign(lexer, ','), list.size++)
        *vec_push(&decoder->references) = (struct reference){label, decoder->scope};
    free(map_put(&decoder->lists, scoped_key(name, 0), xmemdup(&list, sizeof list)));
    skip_statement(lexer);
}

/* A declaration that is not understood is passed over: what uses it is then unsupported. */
static void read_directive(struct decoder *decoder, struct view function)
{
    struct lexer *lexer = &decoder->lexer;
    if (take_directive(lexer, "loc")) {
        read_location(decoder, function);
        return;
    }
    struct variable variable = {.is_extern = take_directive(lexer, "extern"),
                                .space = space_named(lexer->text)};
    if (take_directive(lexer, "reg")) {
        declare_registers(decoder);
    } else if (variable.space == SPACE_SHARED || variable.space == SPACE_LOCAL ||
               variable.space == SPACE_PARAM) {
        lexer_advance(lexer);
        if (variable_parse(lexer, &variable))
            declare_variable(decoder, &variable, false);
    }
    skip_statement(lexer);
}

static void read_body(struct decoder *decoder, struct view function)
{
    struct lexer *lexer = &decoder->lexer;
    while (lexer->kind != TOKEN_END && decoder->function->register_bytes < MOST_REGISTER_BYTES) {
        struct lexer ahead = *lexer;
        struct view name;
        if (take_sign(lexer, '{')) {
            *vec_push(&decoder->scopes) =
                (struct scope){decoder->scope, (uint32_t)decoder->symbols.count};
            decoder->scope = (uint32_t)decoder->scopes.count - 1;
        } else if (take_sign(lexer, '}')) {
            if (!decoder->scope)
                return;
            decoder->symbols.count = decoder->scopes.items[decoder->scope].first_symbol;
            decoder->scope = decoder->scopes.items[decoder->scope].parent;
        } else if (lexer->kind == TOKEN_DIRECTIVE) {
            read_directive(decoder, function);
        } else if (take_word(&ahead, &name) && take_sign(&ahead, ':')) {
            *lexer = ahead;
            read_label(decoder, name);
        } else if (!take_sign(lexer, ';')) {
            add_instruction(decoder);
        }
    }
}

static bool resolve_labels(struct decoder *decoder)
{
    struct program *program = decoder->program;
    while (program->targets.count < decoder->references.count) {
        const struct reference *reference = &decoder->references.items[program->targets.count];
        uint32_t scope = reference->scope;
        uintptr_t found;
        while (
            !(found = (uintptr_t)map_get(&decoder->labels, scoped_key(reference->label, scope))) &&
            scope)
            scope = decoder->scopes.items[scope].parent;
        if (!found)
            return fail(&decoder->error, "the label %.*s is missing", WORD(reference->label));
        *vec_push(&program->targets) = (uint32_t)found - 1;
    }
    return true;
}

static void declare_all(struct decoder *decoder, const struct variables *variables,
                        bool is_of_kernel, struct extents *out)
{
    vec_each (variable, variables) {
        declare_variable(decoder, variable, is_of_kernel);
        const struct argument *meaning = &vec_last(&decoder->symbols).meaning;
        *vec_push(out) = (struct extent){(uint32_t)meaning->literal.bits, meaning->size};
    }
}

static bool read_function(struct decoder *decoder, uint32_t index)
{
    struct program *program = decoder->program;
    const struct ptx_function *source = &program->module->functions.items[index];
    struct function *function = decoder->function = &program->functions[index];
    uint32_t first_op = (uint32_t)program->ops.count,
             first_target = (uint32_t)program->targets.count;
    decoder->lexer = source->body;
    decoder->symbols.count = decoder->scopes.count = decoder->scope = decoder->place = 0;
    *vec_push(&decoder->scopes) = (struct scope){0};
    declare_all(decoder, &source->returns, false, &function->results);
    declare_all(decoder, &source->parameters, source->is_kernel, &function->parameters);
    read_body(decoder, source->name);
    *vec_push(&program->ops) = (struct op){.guard = NOWHERE,
                                           .flags = 1U << FLAG_IMPLIED,
                                           .opcode = OP_RETURN,
                                           .location = decoder->place,
                                           .text = view_of("ret", 3)};
    bool is_whole = function->register_bytes < MOST_REGISTER_BYTES
                        ? resolve_labels(decoder)
                        : fail(&decoder->error, "it has too many registers");
    if (is_whole)
        flow_cut(program, index, first_op, first_target);
    function->frame_bytes = (uint32_t)aligned_to(function->frame_bytes, 64);
    function->first_register = program->slot_count;
    program->slot_count += operand_slot(function->register_bytes);
    map_free(&decoder->registers, NULL);
    map_free(&decoder->labels, NULL);
    map_free(&decoder->lists, free);
    return is_whole;
}

static bool read_functions(struct decoder *decoder)
{
    static const char *const builtins[] = {"", "vprintf", "__assertfail", "malloc", "free"};
    struct program *program = decoder->program;
    const struct module *module = program->module;
    if (!read_function(decoder, (uint32_t)(program->kernel - program->functions)))
        return false;
    for (bool has_read = true; has_read;) {
        has_read = false;
        for (uint32_t i = 0; i < module->functions.count; i++) {
            const struct ptx_function *source = &module->functions.items[i];
            struct function *function = &program->functions[i];
            if (source->is_kernel || function->entry != NOWHERE ||
                !(function->is_wanted || decoder->calls_by_pointer))
                continue;
            for (enum builtin builtin = BUILTIN_PRINTF; builtin <= BUILTIN_FREE; builtin++)
                function->builtin = !source->has_body && is_word(source->name, builtins[builtin])
                                        ? builtin
                                        : function->builtin;
            program->needs_order |= function->builtin && function->builtin != BUILTIN_ASSERT;
            has_read |= source->has_body;
            if (source->has_body && !read_function(decoder, i))
                return false;
        }
    }
    return program->parameter_bytes <= MOST_PARAMETER_BYTES ||
           fail(&decoder->error, "its parameters are too large");
}

/* Gives where dynamic shared memory should begin. */
static struct program *decode(const struct module *module, const struct ptx_function *kernel,
                              uint64_t *dynamic_shared, struct error *error)
{
    struct program *program = NEW(struct program);
    *program =
        (struct program){module, .name = kernel->name,
                         .functions = xcalloc(module->functions.count, sizeof(struct function))};
    for (size_t i = 0; i < module->functions.count; i++)
        program->functions[i].entry = NOWHERE;
    program->kernel = &program->functions[kernel - module->functions.items];
    *vec_push(&program->places) = (struct source_place){.function = kernel->name};
    struct decoder decoder = {program, .dynamic_shared = *dynamic_shared};
    constant_operand(&decoder, 0, true);
    bool is_read = read_functions(&decoder);
    *dynamic_shared = decoder.uses_dynamic_shared ? aligned_to(decoder.shared_bytes, 16) : 0;
    program->shared_bytes = (uint32_t)MAX(decoder.shared_bytes, *dynamic_shared);
    vec_free(&decoder.symbols);
    vec_free(&decoder.scopes);
    vec_free(&decoder.references);
    map_free(&decoder.constants, NULL);
    map_free(&decoder.shared, free);
    map_free(&decoder.places, NULL);
    if (is_read)
        return program;
    *error = decoder.error;
    program_free(program);
    return NULL;
}

struct program *program_decode(const struct module *module, const struct ptx_function *kernel,
                               const struct chip *chip, uint32_t registers, struct error *error)
{
    uint64_t dynamic_shared = 0;
    struct program *program = decode(module, kernel, &dynamic_shared, error);
    if (program && dynamic_shared) {
        program_free(program);
        program = decode(module, kernel, &dynamic_shared, error);
    }
    if (!program)
        return NULL;
    program->chip = chip;
    costs_assign(program);
    schedule_program(program);
    uint32_t threads = MAX(kernel->most_threads, LANES) * MIN(MAX(kernel->least_blocks, 1), LANES);
    uint32_t most = kernel->most_registers ? kernel->most_registers
                                           : MAX((uint32_t)chip->registers / threads / 8 * 8, 16);
    program->registers = MIN(registers ? registers : estimate_registers(program), MIN(most, 255));
    return program;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    for (size_t i = 0; i < program->module->functions.count; i++) {
        vec_free(&program->functions[i].results);
        vec_free(&program->functions[i].parameters);
        vec_free(&program->functions[i].presets);
    }
    free(program->functions);
    free(program->order);
    vec_free(&program->ops);
    vec_free(&program->segments);
    vec_free(&program->targets);
    vec_free(&program->places);
    vec_free(&program->constants);
    arena_free(&program->arena);
    free(program);
}

static bool is_toolkits(const char *file)
{
    const char *include = strstr(file, "/include/");
    return include && (strstr(file, "/targets/") || strncmp(file, "/usr/include/", 13) == 0 ||
                       memmem(file, (size_t)(include - file), "/cuda", 5));
}

const struct source_place *program_place_of(const struct program *program, const struct op *op)
{
    const struct source_place *places = program->places.items;
    for (uint32_t at = op->location; at; at = places[at].caller)
        if (!is_toolkits(places[at].file))
            return &places[at];
    return &places[op->location];
}
