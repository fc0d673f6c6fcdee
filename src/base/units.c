#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/macros.h"

static struct short_text format_scaled(double value, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; unit + 1 < unit_count && fabs(value) >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, units[unit]);
    return out;
}

struct short_text format_duration(double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return format_scaled(ns, units, COUNT_OF(units));
}

struct short_text format_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return format_scaled(bytes, units, COUNT_OF(units));
}

struct short_text format_count(int64_t count)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct short_text out = {{0}};
    for (int i = 0, used = 0; i < size; i++) {
        out.text[used++] = digits[i];
        if (digits[i] != '-' && i + 1 < size && (size - i - 1) % 3 == 0)
            out.text[used++] = ',';
    }
    return out;
}

struct short_text format_real(double value)
{
    struct short_text out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value)
            break;
    }
    size_t size = strlen(out.text);
    if (strspn(out.text, "-0123456789") == size)
        memcpy(out.text + size, ".0", sizeof ".0");
    return out;
}

bool parse_duration(const char *text, int64_t default_unit, int64_t *ns)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ns", 1},       {"us", NS_PER_US},    {"µs", NS_PER_US},      {"ms", NS_PER_MS},
        {"s", NS_PER_S}, {"m", 60 * NS_PER_S}, {"min", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S},
    };
    char *end;
    double value = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    int64_t unit = *end ? 0 : default_unit;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(end, units[i].name) == 0)
            unit = units[i].ns;
    value *= (double)unit;
    if (!unit || !(value >= 0 && value < 4e18))
        return false;
    *ns = llround(value);
    return true;
}
