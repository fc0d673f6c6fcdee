#include "cli/metrics_help.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/metrics_check.h"
#include "cli/metrics_options.h"
#include "cli/project.h"

static int list_devices(struct metrics_request *request)
{
    struct gpus gpus = {0};
    struct buffer name = {0};
    struct error error;
    request->devices.count = 0;
    gpus_find(&gpus, request, true, &error);
    printf("--gpu-metrics-device takes all, none (the default), or numbers between commas.\n\n%s",
           gpus.count ? "" : "This machine shows no GPU.\n");
    vec_each (gpu, &gpus) {
        name.count = 0;
        text_add_terminal(&name, gpu->identity.name);
        printf("  %" PRId64 ": %s", gpu->identity.number, buffer_text(&name));
        if (*gpu->identity.bus)
            printf(", at %s", gpu->identity.bus);
        if (gpu->chip && architecture_of(gpu->chip))
            printf(", chip %s (%s)", gpu->chip, architecture_of(gpu->chip));
        printf("\n     gives %s%straced activity\n", gpu->counters ? "counters, " : "",
               gpu->finder && gpu->finder->read ? "sensors and " : "");
        if (*gpu->no_counters.message)
            printf("     but no counters: %s\n", gpu->no_counters.message);
    }
    return EXIT_SUCCESS;
}

static int list_sets(struct metrics_request *request)
{
    enum { INDENT = 5, WIDTH = 96 };
    (void)request;
    printf("--gpu-metrics-set and --metric-set-id take one of these. A GPU gives those of a set's\n"
           "metrics that it has.\n\n");
    for (enum metric_set set = 0; set < SET_COUNT; set++) {
        int used = WIDTH;
        printf("  %d  %s: %s", set, set_kinds[set].name, set_kinds[set].help);
        for (const struct metric_kind *kind = metric_kinds; kind < metric_kinds + METRIC_COUNT;
             kind++)
            if (kind->sets & 1U << set) {
                if (used + (int)strlen(kind->name) >= WIDTH)
                    used = printf("\n%*s", INDENT, "");
                used += printf(" %s", kind->name);
            }
        putchar('\n');
    }
    printf("\n--architecture takes a chip, or one of these:\n\n");
    for (const struct architecture *each = architectures; each->name; each++)
        printf("  %-18ssuch as %s\n", each->name, each->example);
    return EXIT_SUCCESS;
}

static int list_metrics(struct metrics_request *request)
{
    struct pm_chips chips = {0};
    struct error error;
    const char *category = "";
    printf("--gpu-metrics-list takes these, between commas.\n");
    for (const struct metric_kind *kind = metric_kinds; kind < metric_kinds + METRIC_COUNT;
         kind++) {
        if (strcmp(category, kind->category) != 0)
            printf("\n%s\n", category = kind->category);
        printf("  %-20s%s (%s): %s\n", kind->name, kind->title, kind->unit, kind->help);
    }
    printf(
        "\nIt also takes NVIDIA's names, with an ending such as .sum, .pct or .avg.per_second.\n");
    if (!metrics_find_chips(request, false, &chips, &error))
        return failed(&error);
    if (!chips.count)
        printf("Add --architecture to list those of a chip.\n");
    vec_each (chip, &chips) {
        struct pm_names names = {0};
        pm_chip_list(chip, &names);
        printf("\n%s\n", chip->name);
        vec_each (name, &names) {
            const char *help = pm_chip_explain(chip, *name);
            printf("  %s: %s\n", *name, help ? help : "");
        }
    }
    return EXIT_SUCCESS;
}

static int explain_frequency(struct metrics_request *request)
{
    (void)request;
    printf("--gpu-metrics-frequency takes 1 to %d samples a second; the default is %d.\n"
           "It holds for counters and traced activity. Sensors are read at most 20 times a second\n"
           "on NVIDIA's GPUs, and 50 on AMD's.\n",
           FASTEST_METRICS_HZ, USUAL_METRICS_HZ);
    return EXIT_SUCCESS;
}

static const struct question {
    enum option_id option;
    int (*answer)(struct metrics_request *request);
} questions[] = {
    {OPTION_METRICS_DEVICE, list_devices},
    {OPTION_METRICS_SET, list_sets},
    {OPTION_METRIC_SET_ID, list_sets},
    {OPTION_ARCHITECTURE, list_sets},
    {OPTION_METRICS_LIST, list_metrics},
    {OPTION_METRICS_CHECK, list_metrics},
    {OPTION_METRICS_FREQUENCY, explain_frequency},
};

static bool asks_for_help(const struct arguments *arguments, enum option_id id)
{
    return arguments->values[id] && strcmp(arguments->values[id], "help") == 0;
}

static const struct question *question_in(const struct arguments *arguments)
{
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (asks_for_help(arguments, questions[i].option))
            return &questions[i];
    return NULL;
}

bool metrics_has_question(const struct arguments *arguments)
{
    return question_in(arguments) || arguments->values[OPTION_METRICS_CHECK];
}

static int answer(struct arguments *arguments)
{
    const struct question *question = question_in(arguments);
    struct metrics_request request = {0};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (asks_for_help(arguments, questions[i].option))
            replace_string(&arguments->values[questions[i].option], NULL);
    /* A list is checked by itself, unless a set is named too. */
    char *checked = arguments->values[OPTION_METRICS_CHECK];
    enum metric_set set = checked ? metric_set_named(checked) : SET_COUNT;
    if (!question)
        request.usual.set = set == SET_COUNT ? SET_NONE : set;
    if (!metrics_options_read(arguments, &request, &error) ||
        (set == SET_COUNT && !metrics_read_list(checked, &request, &error)))
        return wrong_call(project_locate(arguments, &error));
    return question ? question->answer(&request) : metrics_check(&request);
}

/* In a child, as some builds of CUPTI crash where there is no driver. */
int metrics_answer(struct arguments *arguments)
{
    struct error error;
    int status;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        status = answer(arguments);
        _exit(fflush(stdout) == 0 ? status : EXIT_FAILURE);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        error_set(&error, "cannot start a process");
    else if (WIFEXITED(status) || WTERMSIG(status) == SIGPIPE)
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + SIGPIPE;
    else
        error_set(&error, "a driver or CUPTI crashed (%s); TUTTI_CUPTI can name another CUPTI",
                  strsignal(WTERMSIG(status)));
    return failed(&error);
}
