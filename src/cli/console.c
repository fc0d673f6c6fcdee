#include "cli/console.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

enum { LINES_PER_DIAGNOSTIC = 5 };

static bool is_silenced;

void say_nothing_more(void)
{
    is_silenced = true;
}

void say(const char *format, ...)
{
    if (is_silenced)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = xvformat(format, arguments);
    va_end(arguments);
    struct output line = {.fd = STDERR_FILENO};
    buffer_add_text(&line.pending, "tutti: ");
    text_add_terminal(&line.pending, text);
    buffer_add_char(&line.pending, '\n');
    output_flush(&line);
    vec_free(&line.pending);
    free(text);
}

int failed(const struct error *error)
{
    say("%s", error->message);
    return EXIT_FAILURE;
}

int wrong_call(const struct error *error)
{
    say("%s", error->message);
    return EXIT_WRONG_CALL;
}

size_t terminal_width(int fd)
{
    struct winsize size;
    if (!isatty(fd))
        return 0;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 120;
}

bool choose_table_format(const struct arguments *arguments, enum table_format *format,
                         struct error *error)
{
    static const char *const names[] = {
        [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL};
    int choice = 0;
    bool known = arguments_choice(arguments, OPTION_FORMAT, names, &choice, error);
    *format = choice;
    return known;
}

int finish_output(struct output *output, const char *name)
{
    output_flush(output);
    vec_free(&output->pending);
    if (output->failure && output->failure != EPIPE)
        say("cannot write %s: %s", name, strerror(output->failure));
    return output->failure ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The catalog keeps one copy of each text, so equal pointers mean equal text. */
static void say_one_name(const struct catalog *catalog, const struct diagnostic *first, bool *said)
{
    const struct diagnostic *rows = catalog->diagnostics.items;
    size_t messages = 0;
    for (size_t i = (size_t)(first - rows); i < catalog->diagnostics.count; i++) {
        if (said[i] || rows[i].name != first->name)
            continue;
        int64_t count = 0, dur = 0;
        for (size_t k = i; k < catalog->diagnostics.count; k++)
            if (rows[k].name == first->name && rows[k].message == rows[i].message) {
                said[k] = true;
                count = wrapping_add(count, rows[k].count);
                dur = wrapping_add(dur, rows[k].dur);
            }
        if (++messages <= LINES_PER_DIAGNOSTIC)
            say("%s: %s [%s%s%s%s%s]", severity_name(rows[i].severity), rows[i].message,
                rows[i].name, count > 1 ? ": " : "", count > 1 ? format_count(count).text : "",
                dur ? ", " : "", dur ? format_duration((double)dur).text : "");
    }
    if (messages > LINES_PER_DIAGNOSTIC)
        say("%s: and %zu more like these, in the diagnostics table [%s]",
            severity_name(first->severity), messages - LINES_PER_DIAGNOSTIC, first->name);
}

void say_diagnostics(const struct catalog *catalog, enum severity least)
{
    bool *said = xcalloc(catalog->diagnostics.count, sizeof *said);
    for (size_t i = 0; i < catalog->diagnostics.count; i++) {
        const struct diagnostic *row = &catalog->diagnostics.items[i];
        if (!said[i] && row->severity >= least)
            say_one_name(catalog, row, said);
    }
    free(said);
}
