#include "sim/chip.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

#define EMBED(name) \
    __asm__(".pushsection .rodata\n" #name "_text:\n.incbin \"" CHIP_FOLDER #name \
            ".chip\"\n.byte 0\n.popsection"); \
    extern const char name##_text[] __attribute__((visibility("hidden")))

EMBED(a100);
EMBED(a6000);
EMBED(h100);

const char *const chip_names[] = {"a100", "a6000", "h100", NULL};
const char *const pipe_names[PIPE_COUNT] = {"SCALAR", "VECTOR", "SPECIAL", "TENSOR", "LOAD_STORE"};
const struct cost_facts cost_facts[COST_COUNT] = {
#define X(name, unit, is_sequence) {#name, UNIT_##unit, is_sequence},
    CHIP_COSTS(X)
#undef X
};

static const struct number {
    const char *name;
    size_t offset;
    double least, most;
} numbers[] = {
#define X(name, least, most) {#name, offsetof(struct chip, name), least, most},
    CHIP_NUMBERS(X)
#undef X
#define X(name, ...) \
    {#name "_latency", offsetof(struct chip, costs[COST_##name].latency), 1, 1e4}, \
        {#name "_lanes", offsetof(struct chip, costs[COST_##name].lanes), 0.01, 1e4},
        CHIP_COSTS(X)
#undef X
};

const char *chip_text(const char *name)
{
    const char *const texts[] = {a100_text, a6000_text, h100_text};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strcasecmp(name, chip_names[i]) == 0)
            return texts[i];
    return NULL;
}

enum pipe pipe_of(enum cost cost)
{
    static const enum pipe pipes[UNIT_COUNT] = {PIPE_SCALAR, PIPE_SCALAR,    PIPE_SCALAR,
                                                PIPE_VECTOR, PIPE_VECTOR,    PIPE_SPECIAL,
                                                PIPE_TENSOR, PIPE_LOAD_STORE};
    return pipes[cost_facts[cost].unit];
}

static double *value_of(struct chip *chip, const struct number *number)
{
    return (double *)((char *)chip + number->offset);
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (size_t size = strlen(text); size && strchr(" \t", text[size - 1]);)
        text[--size] = '\0';
    return text;
}

static bool set_number(struct chip *chip, const char *key, const char *text, struct error *error)
{
    struct suggestion nearest = {.typed = key};
    for (const struct number *number = numbers; number < numbers + COUNT_OF(numbers); number++) {
        suggestion_consider(&nearest, number->name);
        if (strcmp(number->name, key) != 0)
            continue;
        char *end;
        double value = *value_of(chip, number) = strtod(text, &end);
        return (end != text && !*end && value >= number->least && value <= number->most) ||
               fail(error, "%s takes a number from %g to %g, not '%s'", key, number->least,
                    number->most, text);
    }
    return nearest.best ? fail(error, "unknown key '%s'; did you mean '%s'?", key, nearest.best)
                        : fail(error, "unknown key '%s'", key);
}

/* NOLINTNEXTLINE(misc-no-recursion): a built-in file has no base */
static bool read_lines(struct chip *chip, const char *text, struct error *error)
{
    struct error cause;
    bool is_read = true;
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (unsigned number = 1; is_read && *text; number++) {
        char *line = xformat("%.*s", (int)strcspn(text, "#\r\n"), text), *value = line,
             *key = trimmed(strsep(&value, "="));
        text += strcspn(text, "\r\n");
        text += (*text != 0) + (text[0] == '\r' && text[1] == '\n');
        value = value ? trimmed(value) : NULL;
        if (!value)
            is_read = !*key || fail(&cause, "it is not of the form KEY = VALUE");
        else if (strcmp(key, "name") == 0)
            snprintf(chip->name, sizeof chip->name, "%s", value);
        else if (strcmp(key, "base") == 0)
            is_read = chip_text(value)
                          ? read_lines(chip, chip_text(value), &cause)
                          : fail(&cause, "the base is a100, a6000 or h100, not '%s'", value);
        else
            is_read = set_number(chip, key, value, &cause);
        if (!is_read)
            error_set(error, "line %u: %s", number, cause.message);
        free(line);
    }
    return is_read;
}

bool chip_parse(struct chip *chip, const char *text, struct error *error)
{
    *chip = (struct chip){"GPU"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *value_of(chip, &numbers[i]) = -1;
    if (!read_lines(chip, text, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (*value_of(chip, &numbers[i]) < 0)
            return fail(error, "it lacks %s; a first line 'base = a100' gives all that is left out",
                        numbers[i].name);
    return chip->shared_kib < chip->l1_kib ||
           fail(error, "shared_kib must be less than l1_kib, which includes it");
}
