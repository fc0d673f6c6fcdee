#include "analysis/window.h"

#include <inttypes.h>

#include "analysis/span_groups.h"
#include "base/text.h"
#include "base/units.h"

enum { NAMES_CONSIDERED = 100000, NAMES_SUGGESTED = 5, SUGGESTION_WIDTH = 80 };

static struct filter window_between(int64_t start, int64_t end)
{
    struct filter window = FILTER_ALL;
    window.min_end = start;
    window.max_ts = end;
    return window;
}

/* A sum of durations such as "1s250ms", perhaps negative. Empty text leaves the time as it is. */
static bool parse_time(char *text, int64_t *time)
{
    bool is_negative = *text == '-', valid = !is_negative || text[1];
    int64_t sum = 0;
    for (char *part = text + is_negative, *end; valid && *part; part = end) {
        (void)strtod(part, &end);
        end += strcspn(end, "0123456789.");
        char next = *end;
        int64_t ns;
        *end = '\0';
        valid = parse_duration(part, next ? 0 : 1, &ns) && !__builtin_add_overflow(sum, ns, &sum);
        *end = next;
        *time = is_negative ? -sum : sum;
    }
    return valid;
}

bool window_of_times(const char *text, struct filter *window, struct error *error)
{
    int64_t start = INT64_MIN, end = INT64_MAX;
    char *copy = xstrdup(text), *rest = copy;
    bool valid = parse_time(strsep(&rest, "/"), &start) && rest && parse_time(rest, &end);
    free(copy);
    if (!valid)
        return fail(error, "a window is START/END, as in 1.5s/2s or 250ms/, not '%s'", text);
    if (start > end)
        return fail(error, "the window '%s' ends before it starts", text);
    *window = window_between(start, end);
    return true;
}

struct range_search {
    const char *name;
    int64_t index, matches;
    bool any_domain; /* a name without a domain finds ranges that have one */
    struct buffer short_name;
};

static bool is_joined(const char *text, const char *first, char separator, const char *second)
{
    size_t size = strlen(first);
    return strncmp(text, first, size) == 0 && text[size] == separator &&
           strcmp(text + size + 1, second) == 0;
}

static bool is_spelling(const struct range_search *search, const char *name, const char *domain)
{
    return ((search->any_domain || !*domain) && strcmp(search->name, name) == 0) ||
           is_joined(search->name, name, '@', domain) || is_joined(search->name, domain, ':', name);
}

static bool is_wanted(struct range_search *search, struct label label)
{
    search->short_name.count = 0;
    range_name_add_short(&search->short_name, label.name);
    return is_spelling(search, label.name, label.domain) ||
           is_spelling(search, buffer_text(&search->short_name), label.domain);
}

static bool find_range(const struct analysis_input *input, struct range_search *search,
                       struct filter *window)
{
    struct merge ranges;
    input_merge_spans(input, KIND_BIT(KIND_RANGE), &ranges);
    const struct merge_source *range;
    while ((range = merge_next(&ranges)))
        if (range->row->kind == KIND_RANGE &&
            is_wanted(search, store_label(range->cursor.store, range->row->label)) &&
            search->matches++ == search->index) {
            *window = window_between(range->row->ts, row_end(range->row));
            break;
        }
    merge_free(&ranges);
    return search->matches > search->index;
}

static bool is_near(const char *typed, const char *candidate)
{
    const char *colon = strchr(candidate, ':');
    struct suggestion nearest = {.typed = typed};
    suggestion_consider(&nearest, candidate);
    suggestion_consider(&nearest, colon ? colon + 1 : candidate);
    return nearest.best || strcasestr(candidate, typed);
}

/* Lists those that took the most time; with `typed`, only among the near ones. */
static void list_names(struct buffer *out, const struct span_groups *ranges, const char *typed)
{
    size_t listed = 0;
    vec_each (group, &ranges->groups.all) {
        const char *name = ((const struct span_group *)*group)->name->text;
        if (listed == NAMES_SUGGESTED || (typed && !is_near(typed, name)))
            continue;
        buffer_add_text(out, listed++ ? ", '" : "'");
        text_add_clipped(out, name, SUGGESTION_WIDTH);
        buffer_add_char(out, '\'');
    }
}

static void refuse_name(struct analysis_input input, const char *name, struct error *error)
{
    input.short_names = true;
    struct span_groups ranges;
    span_groups_compute(
        &ranges, &input,
        &(struct span_grouping){KIND_BIT(KIND_RANGE), .tally_limit = NAMES_CONSIDERED});
    char *without_domain = xformat("%.*s", (int)strcspn(name, "@"), name);
    struct buffer list = {0};
    list_names(&list, &ranges, without_domain);
    bool has_near = list.count;
    if (!has_near)
        list_names(&list, &ranges, NULL);
    error_set(error, "no range is named '%s'; %s%s%s", name,
              has_near     ? "did you mean "
              : list.count ? "the longest are "
                           : "there are no ranges",
              buffer_text(&list), has_near ? "?" : "");
    vec_free(&list);
    free(without_domain);
    span_groups_free(&ranges);
}

static bool find_in_some_domain(const struct analysis_input *input, struct range_search *search,
                                struct filter *window)
{
    bool found = find_range(input, search, window);
    search->any_domain = true;
    found = found || (!search->matches && find_range(input, search, window));
    vec_free(&search->short_name);
    return found;
}

bool window_of_range(const struct analysis_input *input, const char *text, struct filter *window,
                     struct error *error)
{
    char *name = xstrdup(text), *slash = strrchr(name, '/');
    struct range_search search = {name};
    if (slash && slash[1] && !slash[1 + strspn(slash + 1, "0123456789")]) {
        search.index = strtoll(slash + 1, NULL, 10);
        *slash = '\0';
    }
    bool found = find_in_some_domain(input, &search, window);
    if (!found && strcmp(name, text) != 0) /* the number may be a part of the name */
        found = find_in_some_domain(input, &(struct range_search){text}, window);
    if (!found && search.matches)
        error_set(error,
                  "the range '%s' has no instance %" PRId64 "; they count from 0 to %" PRId64, name,
                  search.index, search.matches - 1);
    else if (!found)
        refuse_name(*input, name, error);
    free(name);
    return found;
}
