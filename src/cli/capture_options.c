#include "cli/capture_options.h"

#include <ctype.h>

#include "base/units.h"
#include "cli/console.h"
#include "record/capture/sessions.h"

#define ENDLESS (INT64_MAX / 2)
#define LONGEST_TIME (INT64_MAX / 8)

static const enum option_id starts[] = {
    OPTION_START_FRAMES, OPTION_START_SUBMITS, OPTION_START_MS,      OPTION_DELAY,
    OPTION_START_HOTKEY, OPTION_START_LATER,   OPTION_CAPTURE_RANGE, OPTION_KEEP_LAST,
};
static const enum option_id limits_by_count[] = {OPTION_LIMIT_FRAMES, OPTION_LIMIT_SUBMITS};
static const enum option_id limits_by_time[] = {OPTION_MAX_DURATION, OPTION_DURATION};

static bool is_given(const struct arguments *arguments, enum option_id id)
{
    const char *value = arguments->values[id];
    bool is_switch =
        id == OPTION_START_HOTKEY || id == OPTION_START_LATER || id == OPTION_KEEP_GOING;
    return value && strcmp(value, is_switch                                         ? "false"
                                  : id == OPTION_CAPTURE_RANGE || id == OPTION_KILL ? "none"
                                                                                    : "") != 0;
}

static bool refuse_pair(enum option_id a, enum option_id b, struct error *error)
{
    return fail(error, "--%s and --%s conflict; give one of them", option_name(a), option_name(b));
}

/* Sets OPTION_COUNT if none is given. */
static bool find_one_of(const struct arguments *arguments, const enum option_id *ids, size_t count,
                        enum option_id *found, struct error *error)
{
    *found = OPTION_COUNT;
    for (size_t i = 0; i < count; i++) {
        if (is_given(arguments, ids[i]) && *found != OPTION_COUNT)
            return refuse_pair(*found, ids[i], error);
        *found = is_given(arguments, ids[i]) ? ids[i] : *found;
    }
    return true;
}

static bool read_time(const struct arguments *arguments, enum option_id id, int64_t least,
                      int64_t *ns, struct error *error)
{
    const char *text = arguments->values[id];
    int64_t unit = id == OPTION_START_MS || id == OPTION_MAX_DURATION ? NS_PER_MS : NS_PER_S;
    return !text || (parse_duration(text, unit, ns) && *ns >= least && *ns <= LONGEST_TIME) ||
           fail(error, "--%s takes a time such as 500ms or 10s, not '%s'", option_name(id), text);
}

bool capture_limits_read(const struct arguments *arguments, struct capture_limits *limits,
                         struct error *error)
{
    enum option_id by_count, by_time;
    int64_t count = 0;
    *limits = (struct capture_limits){0};
    if (!find_one_of(arguments, limits_by_count, COUNT_OF(limits_by_count), &by_count, error) ||
        !find_one_of(arguments, limits_by_time, COUNT_OF(limits_by_time), &by_time, error) ||
        (by_count != OPTION_COUNT &&
         !arguments_number(arguments, by_count, 1, INT32_MAX, &count, error)))
        return false;
    limits->closing = by_count == OPTION_LIMIT_FRAMES    ? WIRE_CLOSES_AFTER_FRAMES
                      : by_count == OPTION_LIMIT_SUBMITS ? WIRE_CLOSES_AFTER_SUBMITS
                                                         : WIRE_CLOSES_NEVER;
    limits->closing_count = (uint64_t)count;
    /* To Nsight Systems, a duration of 0 is no limit. */
    return by_time == OPTION_COUNT ||
           read_time(arguments, by_time, by_time != OPTION_DURATION, &limits->duration, error);
}

/* clang-format off */
#define SIGNALS(X) \
    X(HUP) X(INT) X(QUIT) X(ILL) X(TRAP) X(ABRT) X(BUS) X(FPE) X(KILL) X(USR1) X(SEGV) X(USR2) \
    X(PIPE) X(ALRM) X(TERM) X(CHLD) X(CONT) X(STOP) X(TSTP) X(TTIN) X(TTOU) X(URG) X(XCPU) X(XFSZ) \
    X(VTALRM) X(PROF) X(WINCH) X(POLL) X(PWR) X(SYS)
/* clang-format on */

static bool read_signal(const char *text, int *number, struct error *error)
{
    const char *name = strncasecmp(text, "sig", strlen("sig")) == 0 ? text + strlen("sig") : text;
    char *end;
    long given = strtol(text, &end, 10);
    *number = !*end && given > 0 && given < NSIG ? (int)given : 0;
#define X(signal) *number = strcasecmp(#signal, name) == 0 ? SIG##signal : *number;
    SIGNALS(X)
#undef X
    return *number || strcmp(text, "none") == 0 ||
           fail(error, "--kill takes none, or a signal such as sigterm or 9, not '%s'", text);
}

/* As in Nsight Systems: none, stop, stop-shutdown, repeat[:N][:MODE] or repeat-shutdown:N[:MODE].
 */
static bool read_range_end(const char *text, struct capture_options *capture, struct error *error)
{
    static const char *const words[] = {"stop",   "none", "stop-shutdown", "repeat-shutdown",
                                        "repeat", NULL};
    enum { STOP, NONE, STOP_SHUTDOWN, REPEAT_SHUTDOWN, REPEAT };
    size_t size = strcspn(text, ":"), word = 0;
    while (words[word] && (strlen(words[word]) != size || strncmp(words[word], text, size) != 0))
        word++;
    char *rest = (char *)text + size;
    int64_t count = word < REPEAT_SHUTDOWN ? 1 : ENDLESS;
    if (word >= REPEAT_SHUTDOWN && *rest && isdigit(rest[1]))
        count = strtoll(rest + 1, &rest, 10);
    bool has_mode =
        word >= REPEAT_SHUTDOWN &&
        (strcmp(rest, ":defer") == 0 || strcmp(rest, ":sync") == 0 || strcmp(rest, ":async") == 0);
    if (!words[word] || count < 1 || (*rest && !has_mode) ||
        (word == REPEAT_SHUTDOWN && count == ENDLESS))
        return fail(error,
                    "--capture-range-end takes stop, none, repeat, repeat:N, stop-shutdown or "
                    "repeat-shutdown:N, not '%s'",
                    text);
    capture->plan.outlasts_range = word == NONE;
    capture->further_captures = MIN(count, ENDLESS) - 1;
    capture->kill_signal = word == STOP_SHUTDOWN || word == REPEAT_SHUTDOWN ? SIGTERM : 0;
    return true;
}

static bool needs_source(const struct record_options *options, unsigned sources, const char *names,
                         enum option_id id, struct error *error)
{
    return (options->sources & sources) ||
           fail(error, "--%s needs %s among the sources of -t", option_name(id), names);
}

static bool read_range(struct arguments *arguments, struct record_options *options,
                       struct error *error)
{
    static const char *const kinds[] = {"nvtx",  "hgtx", "cudaProfilerApi", "hggcProfilerApi",
                                        "tutti", NULL};
    enum { LAST_BY_RANGE = 1, LAST_BY_CUDA = 3 };
    struct capture_options *capture = &options->capture;
    char *name = arguments->values[OPTION_RANGE_NAME];
    const char *end = arguments->values[OPTION_CAPTURE_RANGE_END];
    int kind;
    if (!arguments_choice(arguments, OPTION_CAPTURE_RANGE, kinds, &kind, error) ||
        (end && !read_range_end(end, capture, error)))
        return false;
    capture->plan.opening = kind <= LAST_BY_RANGE ? WIRE_OPENS_IN_RANGE : WIRE_OPENS_ON_REQUEST;
    if (kind > LAST_BY_RANGE)
        return (!name || fail(error, "--nvtx-capture needs --capture-range nvtx")) &&
               (kind > LAST_BY_CUDA ||
                needs_source(options, 1U << WIRE_SOURCE_CUDA, "cuda", OPTION_CAPTURE_RANGE, error));
    char *at = name ? strrchr(name, '@') : NULL;
    if (!name || at == name)
        return fail(error,
                    "--capture-range nvtx needs a range, as in --nvtx-capture NAME[@DOMAIN]");
    if (at)
        *at++ = '\0';
    capture->range_name = name;
    capture->range_domain = at && strcmp(at, "*") != 0 ? at : NULL;
    return needs_source(options, 1U << WIRE_SOURCE_NVTX, "nvtx", OPTION_CAPTURE_RANGE, error);
}

static bool read_triggers(char *list, struct capture_options *capture, struct error *error)
{
    for (char *item; (item = list_next(&list));) {
        char *sign = strrchr(item, '>'), *end = sign;
        struct slow_trigger trigger = {item};
        while (end && end > item && end[-1] == ' ')
            end--;
        if (!sign || end == item ||
            !parse_duration(sign + 1 + strspn(sign + 1, " "), 0, &trigger.threshold))
            return fail(
                error, "--trigger takes 'NAME>TIME' in quotes, as in 'step>200ms', not '%s'", item);
        *end = '\0';
        *vec_push(&capture->triggers) = trigger;
    }
    return true;
}

static bool read_flight(struct arguments *arguments, struct capture_options *capture,
                        struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(limits_by_count); i++)
        if (is_given(arguments, limits_by_count[i]) || is_given(arguments, limits_by_time[i]))
            return refuse_pair(OPTION_KEEP_LAST,
                               is_given(arguments, limits_by_count[i]) ? limits_by_count[i]
                                                                       : limits_by_time[i],
                               error);
    if (!read_time(arguments, OPTION_KEEP_LAST, 1, &capture->keep_last, error))
        return false;
    capture->keep_after = MIN(capture->keep_last / 10, NS_PER_S);
    return read_time(arguments, OPTION_KEEP_AFTER, 0, &capture->keep_after, error) &&
           read_triggers(arguments->values[OPTION_TRIGGER], capture, error);
}

static bool read_start(struct arguments *arguments, enum option_id id,
                       struct record_options *options, struct error *error)
{
    struct capture_options *capture = &options->capture;
    int64_t count = 0;
    capture->start = START_BY_PLAN;
    switch (id) {
    case OPTION_CAPTURE_RANGE:
        return read_range(arguments, options, error);
    case OPTION_START_HOTKEY:
    case OPTION_START_LATER:
        capture->start = id == OPTION_START_LATER ? START_LATER : START_BY_HOTKEY;
        return true;
    case OPTION_DELAY:
        if (!read_time(arguments, id, 0, &capture->delay, error))
            return false;
        capture->start = capture->delay ? START_AFTER_DELAY : START_WITH_PROGRAM;
        return true;
    case OPTION_START_FRAMES:
    case OPTION_START_SUBMITS:
    case OPTION_START_MS:
        if (!(id == OPTION_START_MS ? read_time(arguments, id, 0, &count, error)
                                    : arguments_number(arguments, id, 0, INT64_MAX, &count, error)))
            return false;
        capture->plan.opening = id == OPTION_START_FRAMES    ? WIRE_OPENS_AFTER_FRAMES
                                : id == OPTION_START_SUBMITS ? WIRE_OPENS_AFTER_SUBMITS
                                                             : WIRE_OPENS_AFTER_TICKS;
        capture->plan.opening_count = (uint64_t)count;
        capture->start = count || id == OPTION_START_SUBMITS ? START_BY_PLAN : START_WITH_PROGRAM;
        return true;
    default:
        capture->start = START_WITH_PROGRAM;
        return id != OPTION_KEEP_LAST || read_flight(arguments, capture, error);
    }
}

static bool check_needs(const struct arguments *arguments, const struct record_options *options,
                        struct error *error)
{
    static const struct {
        enum option_id id, needed;
    } pairs[] = {{OPTION_CAPTURE_RANGE_END, OPTION_CAPTURE_RANGE},
                 {OPTION_RANGE_NAME, OPTION_CAPTURE_RANGE},
                 {OPTION_TRIGGER, OPTION_KEEP_LAST},
                 {OPTION_KEEP_AFTER, OPTION_TRIGGER}};
    static const enum option_id by_submits[] = {OPTION_START_SUBMITS, OPTION_LIMIT_SUBMITS};
    static const enum option_id by_frames[] = {OPTION_START_FRAMES, OPTION_LIMIT_FRAMES};
    const unsigned vulkan = 1U << WIRE_SOURCE_VULKAN;
    const unsigned devices = vulkan | 1U << WIRE_SOURCE_CUDA | 1U << WIRE_SOURCE_OPENCL;
    const struct capture_options *capture = &options->capture;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (is_given(arguments, pairs[i].id) && !is_given(arguments, pairs[i].needed))
            return fail(error, "--%s needs --%s", option_name(pairs[i].id),
                        option_name(pairs[i].needed));
    for (size_t i = 0; i < COUNT_OF(by_submits); i++)
        if ((is_given(arguments, by_submits[i]) &&
             !needs_source(options, devices, "vulkan, cuda or opencl", by_submits[i], error)) ||
            (is_given(arguments, by_frames[i]) &&
             !needs_source(options, vulkan, "vulkan", by_frames[i], error)))
            return false;
    if (capture_is_selective(capture) && arguments_flag(arguments, OPTION_METRICS_PASSES))
        return fail(error, "--%s needs whole runs, without a start condition or a limit",
                    option_name(OPTION_METRICS_PASSES));
    return !capture->further_captures || capture_is_selective(capture) ||
           fail(error, "--keep-going needs a start condition or a limit, such as --duration 10s");
}

static bool refuse_with_pid(const struct arguments *arguments, enum option_id start,
                            struct error *error)
{
    static const enum option_id others[] = {OPTION_LIMIT_FRAMES, OPTION_LIMIT_SUBMITS,
                                            OPTION_KEEP_GOING, OPTION_KILL, OPTION_SESSION};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        start = is_given(arguments, others[i]) ? others[i] : start;
    return start == OPTION_COUNT ||
           fail(error, "--%s needs a program that Tutti starts, and not --pid", option_name(start));
}

bool capture_has_start_condition(const struct arguments *arguments)
{
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (is_given(arguments, starts[i]))
            return true;
    return false;
}

static void say_state(const char *message)
{
    say("%s", message);
}

bool capture_options_read(struct arguments *arguments, struct record_options *options,
                          struct error *error)
{
    struct capture_options *capture = &options->capture;
    char *const *values = arguments->values;
    struct capture_limits limits;
    enum option_id start;
    if (!find_one_of(arguments, starts, COUNT_OF(starts), &start, error) ||
        !capture_limits_read(arguments, &limits, error) ||
        (options->pid && !refuse_with_pid(arguments, start, error)) ||
        !read_start(arguments, start, options, error) ||
        (values[OPTION_KILL] && !read_signal(values[OPTION_KILL], &capture->kill_signal, error)) ||
        (values[OPTION_SESSION] && !session_check_name(values[OPTION_SESSION], error)))
        return false;
    capture->plan.closing = limits.closing;
    capture->plan.closing_count = limits.closing_count;
    capture->duration = limits.duration;
    capture->session = values[OPTION_SESSION];
    capture->say = arguments_flag(arguments, OPTION_QUIET) ? NULL : say_state;
    if (arguments_flag(arguments, OPTION_KEEP_GOING)) {
        if (values[OPTION_CAPTURE_RANGE_END] && !capture->further_captures)
            return refuse_pair(OPTION_KEEP_GOING, OPTION_CAPTURE_RANGE_END, error);
        capture->further_captures = capture->further_captures ? capture->further_captures : ENDLESS;
    }
    return check_needs(arguments, options, error);
}

void capture_options_free(struct capture_options *options)
{
    vec_free(&options->triggers);
}
