/* Who a Python function is: its file, its first line and its name. */
#include <ctype.h>

#include "analysis/python/adding.h"

#define NO_FILE "~"
#define DIGITS "0123456789"

static const char *standard_name(struct python_profile *profile, struct python_place place)
{
    struct buffer *text = &profile->scratch;
    size_t size = strlen(place.name);
    text->count = 0;
    if (place.line || strcmp(place.file, NO_FILE) != 0)
        buffer_format(text, "%s:%d(%s)", place.file, place.line, place.name);
    else if (place.name[0] == '<' && place.name[size - 1] == '>')
        buffer_format(text, "{%.*s}", (int)size - 2, place.name + 1);
    else
        return place.name;
    return arena_strdup(&profile->arena, buffer_text(text));
}

struct python_function *python_function_at(struct python_profile *profile,
                                           struct python_place place)
{
    struct buffer *key = &profile->scratch;
    size_t file_size = strlen(place.file) + 1;
    key->count = 0;
    buffer_add(key, place.file, file_size);
    buffer_add(key, place.name, strlen(place.name) + 1);
    buffer_add(key, &place.line, sizeof place.line);
    bool is_new;
    uint32_t number = interner_add(&profile->keys, key->items, key->count, &is_new);
    if (is_new) {
        place.file = profile->keys.entries.items[number].bytes;
        place.name = place.file + file_size;
        struct python_function *function = arena_alloc(&profile->arena, sizeof *function);
        *function = (struct python_function){place, standard_name(profile, place), number};
        *vec_push(&profile->functions) = function;
    }
    return profile->functions.items[number];
}

struct python_function *python_function_of_frame(struct python_profile *profile,
                                                 struct store *store, const struct frame *frame)
{
    struct buffer name = {0};
    frame_add_name(&name, store, frame);
    const char *file = store_string(store, frame->file);
    /* A Python frame's address is its function's first line. */
    int32_t line = file ? (int32_t)MIN(frame->address, INT32_MAX) : 0;
    struct python_function *function = python_function_at(
        profile, (struct python_place){file ? file : NO_FILE, buffer_text(&name), line});
    vec_free(&name);
    return function;
}

/* Where the digits before `end` begin, if there are some and `opening` precedes them. */
static char *number_before(char *text, char *end, char opening)
{
    char *digits = end;
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits < end && digits > text && digits[-1] == opening ? digits : NULL;
}

static int32_t line_at(const char *digits)
{
    unsigned long long line = strtoull(digits, NULL, 10);
    return (int32_t)MIN(line, INT32_MAX);
}

/* "fib (/a/b.py:10)" */
static bool split_viztracer_name(char *text, struct python_place *place)
{
    char *file = strstr(text, " ("), *end = strchr(text, '\0');
    char *digits = file && end[-1] == ')' ? number_before(file, end - 1, ':') : NULL;
    if (!digits)
        return false;
    *file = digits[-1] = '\0';
    *place = (struct python_place){file + strlen(" ("), text, line_at(digits)};
    return true;
}

/* "torch/nn/modules/module.py(1501): _call_impl" */
static bool split_pytorch_name(char *text, struct python_place *place)
{
    char *digits = NULL;
    for (char *end = text; (end = strstr(end, "): ")); end++) {
        char *found = number_before(text, end, '(');
        digits = found ? found : digits;
    }
    if (!digits)
        return false;
    digits[-1] = '\0';
    *place = (struct python_place){text, digits + strspn(digits, DIGITS) + strlen("): "),
                                   line_at(digits)};
    return true;
}

/* "<built-in method dim of Tensor object at 0x7f12>" is one function, whatever the object. */
static void drop_object_address(char *text)
{
    char *at = text[0] == '<' ? strstr(text, " at 0x") : NULL;
    const char *digits = at ? at + strlen(" at 0x") : NULL;
    if (digits && strcmp(digits + strspn(digits, DIGITS "abcdefABCDEF"), ">") == 0)
        memcpy(at, ">", sizeof ">");
}

struct python_function *python_function_named(struct python_profile *profile, const char *name)
{
    char *text = xstrdup(name);
    struct python_place place = {NO_FILE, text, 0};
    if (!split_viztracer_name(text, &place) && !split_pytorch_name(text, &place))
        drop_object_address(text);
    struct python_function *function = python_function_at(profile, place);
    free(text);
    return function;
}

struct python_totals *python_totals_by_caller(struct python_profile *profile,
                                              struct python_function *callee,
                                              const struct python_function *caller)
{
    if (!caller || !profile->keeps_callers)
        return NULL;
    struct python_caller *entry = map_get(&callee->callers, caller->number);
    if (!entry) {
        entry = arena_alloc(&profile->arena, sizeof *entry);
        *entry = (struct python_caller){caller};
        map_put(&callee->callers, caller->number, entry);
    }
    return &entry->totals;
}
