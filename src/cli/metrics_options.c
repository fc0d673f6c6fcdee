#include "cli/metrics_options.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "cli/metrics_file.h"
#include "record/metrics/catalog.h"

bool metrics_read_set(const char *name, enum metric_set *set, struct error *error)
{
    const char *names[SET_COUNT + 1] = {0};
    if ((*set = metric_set_named(name)) != SET_COUNT)
        return true;
    for (size_t i = 0; i < SET_COUNT; i++)
        names[i] = set_kinds[i].name;
    error_unknown(error, "set of metrics", name, names);
    return false;
}

struct set_choice *metrics_add_choice(struct metrics_request *request, const char *architecture,
                                      struct error *error)
{
    const char *known = architecture_named(architecture);
    if (!known) {
        VEC(const char *) names = {0};
        for (const struct architecture *each = architectures; each->name; each++)
            *vec_push(&names) = each->name;
        *vec_push(&names) = "a chip such as GH100";
        *vec_push(&names) = NULL;
        error_unknown(error, "architecture", architecture, names.items);
        vec_free(&names);
        return NULL;
    }
    struct set_choice *choice = vec_push(&request->choices);
    *choice = request->usual;
    choice->architecture = xstrdup(known);
    return choice;
}

/* NVIDIA's names are a unit, two underscores and a counter. */
static bool may_be_known(const char *name)
{
    return metric_named(name) != METRIC_NATIVE || (strstr(name, "__") && !metric_is_ppus(name));
}

bool metrics_read_list(char *list, struct metrics_request *request, struct error *error)
{
    struct buffer complaints = {0};
    for (char *name; (name = list_next(&list));) {
        for (size_t size = strlen(name); size && name[size - 1] == ' ';)
            name[--size] = '\0';
        const char *nearest = metric_suggest(name);
        *vec_push(&request->listed) = name;
        if (may_be_known(name))
            continue;
        buffer_format(&complaints, "%sunknown metric '%s'%s", complaints.count ? "; " : "", name,
                      metric_is_ppus(name) ? " (a PPU's)" : "");
        if (nearest)
            buffer_format(&complaints, ", nearest to '%s'", nearest);
    }
    bool is_known = !complaints.count;
    if (!is_known)
        error_set(error, "%s; --gpu-metrics-list help lists them", buffer_text(&complaints));
    vec_free(&complaints);
    return is_known;
}

static bool read_devices(char *list, struct metrics_request *request, struct error *error)
{
    bool wants_all = false;
    for (const char *word; (word = list_next(&list));) {
        char *end;
        int64_t number = strtoll(word, &end, 10);
        request->is_wanted = strcmp(word, "none") != 0;
        wants_all |= strcmp(word, "all") == 0;
        if (end != word && !*end && number >= 0)
            *vec_push(&request->devices) = number;
        else if (request->is_wanted && strcmp(word, "all") != 0)
            return fail(error,
                        "unknown GPU '%s'; choose all, none, or numbers that "
                        "--gpu-metrics-device help lists",
                        word);
    }
    if (wants_all)
        request->devices.count = 0;
    return true;
}

/* Sets go with architectures in order. With no architecture, one is for all. */
static bool read_choices(char *architecture_list, char *set_list, struct metrics_request *request,
                         struct error *error)
{
    const char *set = list_next(&set_list);
    if (!architecture_list && set && !metrics_read_set(set, &request->usual.set, error))
        return false;
    for (const char *architecture; (architecture = list_next(&architecture_list));) {
        struct set_choice *choice = metrics_add_choice(request, architecture, error);
        if (!choice || (set && !metrics_read_set(set, &choice->set, error)))
            return false;
        if (architecture_list && set_list)
            set = list_next(&set_list);
    }
    return !list_next(&set_list) ||
           fail(error, "each --%s needs an --%s", option_name(OPTION_METRIC_SET_ID),
                option_name(OPTION_ARCHITECTURE));
}

bool metrics_options_read(struct arguments *arguments, struct metrics_request *request,
                          struct error *error)
{
    static const char *const clock_names[] = {"unaltered", "base", "boost", NULL};
    char **values = arguments->values;
    int64_t frequency = USUAL_METRICS_HZ;
    int clocks = 0;
    request->program = arguments->operands.items[0];
    request->usual.may_rerun = arguments_flag(arguments, OPTION_METRICS_PASSES);
    request->is_wanted = values[OPTION_METRICS_SET] || values[OPTION_METRICS_LIST] ||
                         values[OPTION_METRICS_FREQUENCY] || values[OPTION_METRIC_SET_ID] ||
                         values[OPTION_METRICS_FILE] || values[OPTION_ARCHITECTURE] ||
                         request->usual.may_rerun;
    if (!read_devices(values[OPTION_METRICS_DEVICE], request, error) ||
        (values[OPTION_METRICS_SET] &&
         !metrics_read_set(values[OPTION_METRICS_SET], &request->usual.set, error)) ||
        !metrics_read_list(values[OPTION_METRICS_LIST], request, error) ||
        (values[OPTION_METRICS_FILE] &&
         !metrics_file_read(values[OPTION_METRICS_FILE], request, error)) ||
        !read_choices(values[OPTION_ARCHITECTURE], values[OPTION_METRIC_SET_ID], request, error) ||
        !arguments_number(arguments, OPTION_METRICS_FREQUENCY, 1, FASTEST_METRICS_HZ, &frequency,
                          error) ||
        !arguments_choice(arguments, OPTION_GPU_CLOCKS, clock_names, &clocks, error))
        return false;
    request->period = NS_PER_S / frequency;
    request->clocks = clocks;
    request->is_wanted &=
        request->usual.set != SET_NONE || request->listed.count || request->choices.count;
    bool may_rerun = request->usual.may_rerun;
    vec_each (choice, &request->choices)
        may_rerun |= choice->may_rerun;
    return !may_rerun || !values[OPTION_PID] ||
           fail(error, "--%s runs a program again, and so does not work with --pid",
                option_name(OPTION_METRICS_PASSES));
}

void metrics_options_free(struct metrics_request *request)
{
    vec_each (choice, &request->choices)
        free(choice->architecture);
    vec_free(&request->choices);
    vec_free(&request->devices);
    vec_free(&request->listed);
}
