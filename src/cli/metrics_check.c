#include "cli/metrics_check.h"

#include <stdio.h>

#include "cli/console.h"
#include "record/metrics/pm_library.h"

static void add_chip(struct pm_chips *chips, const char *name)
{
    vec_each (chip, chips)
        if (strcmp(chip->name, name) == 0)
            return;
    *vec_push(chips) = (struct pm_chip){name};
}

bool metrics_find_chips(const struct metrics_request *request, bool or_all, struct pm_chips *chips,
                        struct error *error)
{
    struct gpus gpus = {0};
    vec_each (choice, &request->choices)
        add_chip(chips, architecture_chip(choice->architecture));
    if (!chips->count && !gpus_find(&gpus, request, true, error))
        return false;
    vec_each (gpu, &gpus)
        if (gpu->chip)
            add_chip(chips, gpu->chip);
    or_all &= !chips->count;
    for (const struct architecture *each = architectures; or_all && each->name; each++)
        add_chip(chips, each->example);
    if (chips->count && !pm.version && !pm_load(request->program, error))
        return false;
    vec_each (chip, chips)
        if (!pm_chip_open(chip, error))
            return false;
    return true;
}

static void print_names(const char *heading, const struct gpu *gpu, bool are_given, size_t pass)
{
    vec_each (metric, &gpu->metrics)
        if (metric_is_counted(metric->id) && !metric->provider == !are_given &&
            metric->pass == pass) {
            printf("%s %s", heading, metric->name);
            heading = "";
        }
    if (!*heading)
        putchar('\n');
}

static int check_chip(const struct metrics_request *request, const struct pm_chip *chip)
{
    struct gpu gpu = {.chip = chip->name};
    struct error error;
    bool lacks_listed = false;
    if (!gpu_plan(&gpu, request, &error) || !pm_chip_plan(chip, &gpu, &error))
        return wrong_call(&error);
    vec_each (metric, &gpu.metrics)
        lacks_listed |= metric->is_listed && metric_is_counted(metric->id) && !metric->provider;
    bool fits = gpu.pass_count == 1 || gpu.choice.may_rerun;
    printf("%s: %s, %zu pass%s%s\n", chip->name, fits && !lacks_listed ? "PASS" : "FAIL",
           gpu.pass_count, gpu.pass_count == 1 ? "" : "es",
           fits ? "" : "; ask for fewer, or add --multi-pass-metrics");
    for (size_t pass = 0; pass < gpu.pass_count; pass++) {
        char heading[32];
        snprintf(heading, sizeof heading, "  pass %zu:", pass + 1);
        print_names(heading, &gpu, true, pass);
    }
    print_names("  left out on this chip:", &gpu, false, 0);
    return fits && !lacks_listed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int metrics_check(const struct metrics_request *request)
{
    struct pm_chips chips = {0};
    struct error error;
    int worst = EXIT_SUCCESS;
    if (!metrics_find_chips(request, true, &chips, &error))
        return failed(&error);
    vec_each (chip, &chips) {
        int status = check_chip(request, chip);
        worst = MAX(worst, status);
        fflush(stdout);
    }
    return worst;
}
