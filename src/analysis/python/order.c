#include "analysis/python/order.h"

static const struct key_name {
    const char *word;
    enum python_key key;
    const char *number; /* what the old profiler called it */
} key_names[] = {
    {"calls", PYTHON_BY_CALLS, "0"},
    {"ncalls", PYTHON_BY_CALLS},
    {"pcalls", PYTHON_BY_PRIMITIVE_CALLS},
    {"time", PYTHON_BY_SELF_TIME, "1"},
    {"tottime", PYTHON_BY_SELF_TIME},
    {"cumulative", PYTHON_BY_TOTAL_TIME, "2"},
    {"cumtime", PYTHON_BY_TOTAL_TIME},
    {"filename", PYTHON_BY_FILE},
    {"module", PYTHON_BY_FILE},
    {"line", PYTHON_BY_LINE},
    {"name", PYTHON_BY_NAME},
    {"nfl", PYTHON_BY_NAME_FILE_LINE},
    {"stdname", PYTHON_BY_STANDARD_NAME, "-1"},
};

static bool may_mean(const char *word, const struct key_name *name)
{
    return strncmp(name->word, word, strlen(word)) == 0 ||
           (name->number && strcmp(name->number, word) == 0);
}

static bool refuse(const char *word, bool is_ambiguous, struct error *error)
{
    VEC(const char *) choices = {0};
    for (const struct key_name *name = key_names; name < key_names + COUNT_OF(key_names); name++)
        if (!is_ambiguous || may_mean(word, name))
            *vec_push(&choices) = name->word;
    struct buffer list = {0};
    for (size_t i = 0; i < choices.count; i++)
        buffer_format(&list, "%s%s",
                      !i                      ? ""
                      : i + 1 < choices.count ? ", "
                                              : " or ",
                      choices.items[i]);
    error_set(error, "%s --sort key '%s'; choose %s", is_ambiguous ? "ambiguous" : "unknown", word,
              buffer_text(&list));
    vec_free(&list);
    vec_free(&choices);
    return false;
}

bool python_order_add(struct python_order *order, const char *word, struct error *error)
{
    const struct key_name *meant = NULL;
    for (const struct key_name *name = key_names; name < key_names + COUNT_OF(key_names); name++) {
        if (!may_mean(word, name))
            continue;
        if (meant && meant->key != name->key)
            return refuse(word, true, error);
        meant = name;
    }
    if (!meant)
        return refuse(word, false, error);
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i] == meant->key)
            return true;
    order->keys[order->count++] = meant->key;
    return true;
}

static int compare_places(const struct python_place *a, const struct python_place *b)
{
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

/* Amounts go from the greatest. UTF-8's bytes sort as Python's characters do. */
static int compare_by(enum python_key key, const struct python_function *a,
                      const struct python_function *b)
{
    switch (key) {
    case PYTHON_BY_SELF_TIME:
        return COMPARE(b->totals.self_ns, a->totals.self_ns);
    case PYTHON_BY_TOTAL_TIME:
        return COMPARE(b->totals.total_ns, a->totals.total_ns);
    case PYTHON_BY_CALLS:
        return COMPARE(b->totals.calls, a->totals.calls);
    case PYTHON_BY_PRIMITIVE_CALLS:
        return COMPARE(b->totals.primitive_calls, a->totals.primitive_calls);
    case PYTHON_BY_FILE:
        return strcmp(a->place.file, b->place.file);
    case PYTHON_BY_LINE:
        return COMPARE(a->place.line, b->place.line);
    case PYTHON_BY_NAME:
        return strcmp(a->place.name, b->place.name);
    case PYTHON_BY_NAME_FILE_LINE:
        return compare_places(&a->place, &b->place);
    default:
        return strcmp(a->standard_name, b->standard_name);
    }
}

static int compare_functions(const void *first, const void *second, void *context)
{
    const struct python_order *order = context;
    const struct python_function *a = *(struct python_function *const *)first;
    const struct python_function *b = *(struct python_function *const *)second;
    int result = 0;
    for (size_t i = 0; !result && i < order->count; i++)
        result = compare_by(order->keys[i], a, b);
    result = result ? result : compare_by(PYTHON_BY_STANDARD_NAME, a, b);
    return result ? result : compare_places(&a->place, &b->place);
}

void python_order_sort(struct python_order order, struct python_profile *profile)
{
    if (!order.count)
        order = (struct python_order){{PYTHON_BY_SELF_TIME}, 1};
    if (profile->functions.count)
        qsort_r(profile->functions.items, profile->functions.count,
                sizeof(struct python_function *), compare_functions, &order);
}
