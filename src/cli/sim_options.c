#include "cli/sim_options.h"

#include <errno.h>
#include <regex.h>
#include <sched.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/units.h"
#include "import/reader.h"
#include "wire/ranks.h"

enum { USUAL_CHART = 20000, LONGEST_CHIP = 64 * KIB };

static const char *read_chip_file(struct arguments *arguments, const char *path,
                                  struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        if (errno == ENOENT && !strpbrk(path, "./"))
            error_unknown(error, "chip", path, chip_names);
        else
            error_set(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct reader reader;
    struct buffer text = {0};
    bool is_whole;
    reader_open(&reader, fileno(file));
    reader_expect_text(&reader);
    for (const char *line; text.count <= LONGEST_CHIP && (line = reader_line(&reader, &is_whole));)
        buffer_format(&text, "%s\n", line);
    bool is_read = !reader.failed && text.count <= LONGEST_CHIP;
    if (!is_read)
        error_set(error, "cannot read %s: %s", path,
                  reader.failed ? reader.error.message : "it is too long for a chip");
    const char *kept = is_read ? arena_strdup(&arguments->texts, buffer_text(&text)) : NULL;
    reader_close(&reader);
    vec_free(&text);
    fclose(file);
    return kept;
}

static bool read_chip(struct arguments *arguments, struct sim_request *request, struct error *error)
{
    const char *name = arguments->values[OPTION_CHIP];
    name = name ? name : "a100";
    struct error cause;
    for (const char *const *known = chip_names; *known; known++)
        request->chip_text = strcasecmp(name, *known) == 0 ? chip_text(*known) : request->chip_text;
    if (!request->chip_text && !(request->chip_text = read_chip_file(arguments, name, error)))
        return false;
    return chip_parse(&request->chip, request->chip_text, &cause) ||
           fail(error, "%s: %s", name, cause.message);
}

static bool check_kernels(const char *patterns, struct error *error)
{
    regex_t expression;
    char cause[128];
    if (!patterns || strncmp(patterns, "regex:", 6) != 0)
        return true;
    int failure = regcomp(&expression, patterns + 6, REG_EXTENDED | REG_NOSUB);
    if (!failure) {
        regfree(&expression);
        return true;
    }
    regerror(failure, &expression, cause, sizeof cause);
    return fail(error, "--kernel-name %s: %s", patterns, cause);
}

static bool check_cores(char *list, const struct chip *chip, struct error *error)
{
    for (char *bar; list && (bar = strchr(list, '|'));)
        *bar = ',';
    int32_t first, last;
    for (const char *rest = list; rest && (*rest || rest == list);)
        if (!ranks_take_stretch(&rest, &first, &last) || last >= chip->multiprocessors)
            return fail(error, "--core-id takes numbers from 0 to %.0f, as in 0,4-7, not '%s'",
                        chip->multiprocessors - 1, list);
    return true;
}

bool sim_options_read(struct arguments *arguments, struct sim_request *request, struct error *error)
{
    static const char *const cache_controls[] = {"all", "none", NULL};
    const char *timeout = arguments->values[OPTION_TIMEOUT];
    cpu_set_t cpus;
    int is_warm = 0;
    *request = (struct sim_request){
        .kernels = arguments->values[OPTION_KERNEL_NAME],
        .cores = arguments->values[OPTION_CORE_ID],
        .settings = {[SETTING_COUNT] = INT64_MAX,
                     [SETTING_CHART] = USUAL_CHART,
                     [SETTING_THREADS] =
                         sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1,
                     [SETTING_SAMPLE_ONLY] = arguments_flag(arguments, OPTION_SKIP_RESULTS)}};
    int64_t *settings = request->settings;
    if (timeout && (!parse_duration(timeout, 1000000000, &settings[SETTING_TIMEOUT]) ||
                    settings[SETTING_TIMEOUT] <= 0))
        return fail(error, "--timeout takes a time such as 30s or 5m, not '%s'", timeout);
    settings[SETTING_TIMEOUT] = MIN(settings[SETTING_TIMEOUT], INT64_MAX / 2);
    bool is_read =
        read_chip(arguments, request, error) && check_kernels(request->kernels, error) &&
        check_cores(arguments->values[OPTION_CORE_ID], &request->chip, error) &&
        arguments_number(arguments, OPTION_LAUNCH_SKIP, 0, INT32_MAX, &settings[SETTING_SKIP],
                         error) &&
        arguments_number(arguments, OPTION_LAUNCH_COUNT, 0, INT32_MAX, &settings[SETTING_COUNT],
                         error) &&
        arguments_number(arguments, OPTION_CHART_LIMIT, 0, 100000000, &settings[SETTING_CHART],
                         error) &&
        arguments_number(arguments, OPTION_THREADS, 1, 1024, &settings[SETTING_THREADS], error) &&
        arguments_choice(arguments, OPTION_CACHE_CONTROL, cache_controls, &is_warm, error);
    settings[SETTING_WARM] = is_warm;
    return is_read;
}
