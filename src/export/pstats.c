/* A pstats file is one dictionary in Python's marshal format, with times in seconds:
 *
 *     {(file, line, name): (primitive calls, calls, self, total, callers)}
 *     callers = {(file, line, name): (calls, primitive calls, self, total)}
 */
#include "export/pstats.h"

#include <endian.h>

#include "analysis/python/profile.h"
#include "base/clock.h"
#include "base/text.h"

enum marshal_type {
    MARSHAL_INT = 'i',
    MARSHAL_LONG = 'l',
    MARSHAL_FLOAT = 'g',
    MARSHAL_TEXT = 'u',
    MARSHAL_TUPLE = '(',
    MARSHAL_DICT = '{',
    MARSHAL_DICT_END = '0',
};

static void add_head(struct buffer *out, enum marshal_type type, size_t number)
{
    uint32_t bytes = htole32((uint32_t)number);
    buffer_add_char(out, (char)type);
    buffer_add(out, &bytes, sizeof bytes);
}

static void add_count(struct buffer *out, int64_t count)
{
    enum { DIGIT_BITS = 15 };
    if (count <= INT32_MAX) {
        add_head(out, MARSHAL_INT, (size_t)count);
        return;
    }
    int bits = 64 - __builtin_clzll((uint64_t)count);
    add_head(out, MARSHAL_LONG, (bits + DIGIT_BITS - 1) / DIGIT_BITS);
    for (; count; count >>= DIGIT_BITS) {
        uint16_t digit = htole16((uint16_t)(count % (1 << DIGIT_BITS)));
        buffer_add(out, &digit, sizeof digit);
    }
}

static void add_seconds(struct buffer *out, double ns)
{
    uint64_t bytes = htole64((uint64_t)double_bits(ns / NS_PER_S));
    buffer_add_char(out, MARSHAL_FLOAT);
    buffer_add(out, &bytes, sizeof bytes);
}

/* Python would refuse the whole file for one byte that is not UTF-8. */
static void add_text(struct buffer *out, const char *text)
{
    struct buffer repaired = {0};
    text_add_repaired(&repaired, text);
    add_head(out, MARSHAL_TEXT, repaired.count);
    buffer_add(out, repaired.items, repaired.count);
    vec_free(&repaired);
}

static void add_place(struct buffer *out, const struct python_place *place)
{
    add_head(out, MARSHAL_TUPLE, 3);
    add_text(out, place->file);
    add_count(out, place->line);
    add_text(out, place->name);
}

static void add_caller(struct buffer *out, const struct python_caller *caller)
{
    add_place(out, &caller->function->place);
    add_head(out, MARSHAL_TUPLE, 4);
    add_count(out, caller->totals.calls);
    add_count(out, caller->totals.primitive_calls);
    add_seconds(out, caller->totals.self_ns);
    add_seconds(out, caller->totals.total_ns);
}

static void write_function(struct output *output, const struct python_function *function)
{
    struct buffer *out = &output->pending;
    add_place(out, &function->place);
    add_head(out, MARSHAL_TUPLE, 5);
    add_count(out, function->totals.primitive_calls);
    add_count(out, function->totals.calls);
    add_seconds(out, function->totals.self_ns);
    add_seconds(out, function->totals.total_ns);
    buffer_add_char(out, MARSHAL_DICT);
    map_each (slot, &function->callers) {
        add_caller(out, slot->value);
        output_step(output);
    }
    buffer_add_char(out, MARSHAL_DICT_END);
}

static void write_profile(struct output *output, const struct python_profile *profile)
{
    buffer_add_char(&output->pending, MARSHAL_DICT);
    for (size_t i = 0; i < profile->functions.count && output_step(output); i++)
        write_function(output, profile->functions.items[i]);
    buffer_add_char(&output->pending, MARSHAL_DICT_END);
}

bool export_pstats(struct analysis_input input, struct output *output, struct error *error)
{
    /* pstats leaves ties in the file's order, so this makes them fall as in python_sum. */
    input.python.order = (struct python_order){{PYTHON_BY_STANDARD_NAME}, 1};
    struct python_profile profile;
    python_profile_compute(&profile, &input, PYTHON_WITH_CALLERS);
    bool has_functions = profile.functions.count;
    if (has_functions)
        write_profile(output, &profile);
    else
        python_profile_explain_absence(&input, error);
    python_profile_free(&profile);
    return has_functions;
}
