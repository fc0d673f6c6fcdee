#include "analysis/python/profile.h"

#include "analysis/python/adding.h"
#include "analysis/python/order.h"

static bool has_calls(const struct analysis_input *input)
{
    return input_has_kinds(input, KIND_BIT(KIND_PYTHON));
}

static enum python_origin origin_of(const struct analysis_input *input)
{
    if (input->python.origin != PYTHON_FROM_EITHER)
        return input->python.origin;
    return has_calls(input) ? PYTHON_FROM_CALLS : PYTHON_FROM_SAMPLES;
}

bool python_profile_applies(const struct analysis_input *input)
{
    return origin_of(input) == PYTHON_FROM_CALLS ? has_calls(input)
                                                 : input_has_sampled_time(input, "python");
}

void python_profile_explain_absence(const struct analysis_input *input, struct error *error)
{
    static const char *const explanations[] = {
        [PYTHON_FROM_EITHER] = "there are no Python samples or traced calls; record a Python "
                               "program with --python-sampling or --python-functions-trace",
        [PYTHON_FROM_CALLS] = "there are no traced Python calls; --python-functions-trace records "
                              "those that outlast --python-functions-threshold",
        [PYTHON_FROM_SAMPLES] = "there are no Python samples; --python-sampling records them",
        [PYTHON_FROM_CPU_TIME] = "there are no Python samples beside CPU samples",
    };
    error_set(error, "%s", explanations[input->python.origin]);
}

struct thread_series {
    uint32_t thread;
    const struct series *series;
};

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct thread_series *)a)->thread,
                   ((const struct thread_series *)b)->thread);
}

static bool is_needed(struct store *store, const struct series *series, enum python_origin origin)
{
    if (origin == PYTHON_FROM_CALLS)
        return series_has_spans(store, series, KIND_BIT(KIND_PYTHON));
    return series_has_sampled_time(store, series, "python") ||
           (origin == PYTHON_FROM_CPU_TIME && series_has_sampled_time(store, series, "cpu"));
}

static void add_threads(struct python_profile *profile, struct store *store,
                        enum python_origin origin, struct filter window)
{
    VEC(struct thread_series) all = {0};
    series_each (series, store_all_series(store))
        if (is_needed(store, series, origin)) {
            uint32_t thread = track_ancestor(&store->catalog, series->track, "thread");
            *vec_push(&all) = (struct thread_series){thread ? thread : series->track, series};
        }
    vec_sort(&all, compare_threads);
    for (size_t at = 0; at < all.count;) {
        struct merge rows;
        merge_init(&rows);
        rows.skips_args = true;
        for (uint32_t thread = all.items[at].thread;
             at < all.count && all.items[at].thread == thread; at++)
            merge_add(&rows, store, all.items[at].series, window);
        if (origin == PYTHON_FROM_CALLS)
            python_add_calls(profile, store, &rows, window);
        else
            python_add_samples(profile, store, &rows, origin == PYTHON_FROM_CPU_TIME);
        merge_free(&rows);
    }
    vec_free(&all);
}

static void add_totals(struct python_totals *sum, const struct python_totals *part)
{
    sum->calls += part->calls;
    sum->primitive_calls += part->primitive_calls;
    sum->self_ns += part->self_ns;
    sum->total_ns += part->total_ns;
}

static struct python_function *without_dirs(struct python_profile *stripped,
                                            const struct python_function *function)
{
    struct python_place place = function->place;
    const char *slash = strrchr(place.file, '/');
    place.file = slash ? slash + 1 : place.file;
    return python_function_at(stripped, place);
}

/* Only once all is added up, or one function within its namesake would pass for recursion. */
static void strip_dirs(struct python_profile *profile)
{
    struct python_profile stripped = {.is_sampled = profile->is_sampled,
                                      .keeps_callers = profile->keeps_callers};
    vec_each (function, &profile->functions) {
        struct python_function *merged = without_dirs(&stripped, *function);
        add_totals(&merged->totals, &(*function)->totals);
        merged->own_samples += (*function)->own_samples;
        map_each (slot, &(*function)->callers) {
            const struct python_caller *caller = slot->value;
            add_totals(python_totals_by_caller(&stripped, merged,
                                               without_dirs(&stripped, caller->function)),
                       &caller->totals);
        }
    }
    python_profile_free(profile);
    *profile = stripped;
}

void python_profile_compute(struct python_profile *profile, const struct analysis_input *input,
                            enum python_detail detail)
{
    enum python_origin origin = origin_of(input);
    *profile = (struct python_profile){.is_sampled = origin != PYTHON_FROM_CALLS,
                                       .keeps_callers = detail == PYTHON_WITH_CALLERS};
    for (size_t i = 0; i < input->store_count; i++)
        add_threads(profile, input->stores[i], origin, input->window);
    if (input->python.strips_dirs)
        strip_dirs(profile);
    vec_each (function, &profile->functions)
        profile->whole_ns += (*function)->totals.self_ns;
    python_order_sort(input->python.order, profile);
}

void python_profile_free(struct python_profile *profile)
{
    vec_each (function, &profile->functions)
        map_free(&(*function)->callers, NULL);
    vec_free(&profile->functions);
    interner_free(&profile->keys);
    vec_free(&profile->scratch);
    arena_free(&profile->arena);
}
