#include "cli/python_options.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/launchers.h"

enum { USUAL_FREQUENCY = 500, HIGHEST_FREQUENCY = 1000, USUAL_THRESHOLD_NS = 80000 };

static bool is_off(const char *value)
{
    return !value || strcmp(value, "false") == 0 || strcmp(value, "none") == 0;
}

static unsigned pytorch_features(const char *words)
{
    if (is_off(words))
        return 0;
    if (strcmp(words, "true") == 0 || strstr(words, "shapes"))
        return WIRE_PYTORCH | WIRE_PYTORCH_OPERATORS | WIRE_PYTORCH_SHAPES;
    return WIRE_PYTORCH | (strstr(words, "autograd-") ? WIRE_PYTORCH_OPERATORS : 0U);
}

bool python_options_read(struct arguments *arguments, struct record_options *options,
                         struct error *error)
{
    struct python_capture *python = &options->python;
    char **values = arguments->values;
    int64_t frequency = USUAL_FREQUENCY, depth = DEEPEST_STACK;
    if (!arguments_number(arguments, OPTION_PYTHON_FREQUENCY, 1, HIGHEST_FREQUENCY, &frequency,
                          error) ||
        !arguments_number(arguments, OPTION_PYTHON_DEPTH, 1, DEEPEST_STACK, &depth, error))
        return false;
    const char *threshold = values[OPTION_PYTHON_THRESHOLD];
    python->threshold = USUAL_THRESHOLD_NS;
    if (threshold && (!parse_duration(threshold, 1, &python->threshold) || python->threshold < 0))
        return fail(error, "--%s takes a time such as 80us, or nanoseconds, not '%s'",
                    option_name(OPTION_PYTHON_THRESHOLD), threshold);
    if (!python_selection_read(values[OPTION_PYTHON_FUNCTIONS], &python->rules, error))
        return false;

    bool samples = !values[OPTION_PYTHON_SAMPLING] || !is_off(values[OPTION_PYTHON_SAMPLING]);
    python->period = samples ? NS_PER_S / frequency : 0;
    python->depth = (size_t)depth;
    python->features =
        pytorch_features(values[OPTION_PYTORCH]) | (python->rules.count ? WIRE_PYTHON_CALLS : 0U);
    bool has_ranks = options->job.own.rank >= 0 ||
                     (arguments->operands.count && launchers_include(options->program));
    if (values[OPTION_PYTORCH] ? python->features & WIRE_PYTORCH : has_ranks && options->sources)
        python->features |= WIRE_PYTORCH_COLLECTIVES;
    if (!is_off(values[OPTION_PYTHON_BACKTRACE])) {
        python->features |= WIRE_PYTHON_STACKS;
        if (options->stack_thresholds[WIRE_STACK_OF_DEVICE_CALL] == NO_STACKS)
            options->stack_thresholds[WIRE_STACK_OF_DEVICE_CALL] = 0;
    }
    return true;
}
