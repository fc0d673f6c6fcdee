/* Writes a report with the Python samples and calls that standard input lists, one to a line:
 *
 *     python|cpu|call|drawn  THREAD  ROW  START  LENGTH  [FILE  FIRST_LINE  NAME]...
 *
 * Tabs part the fields, and frames come from the root. `drawn` is a span of a derived row.
 * Then it prints the summary that `tutti profile` would. */
#include <fcntl.h>
#include <stdio.h>

#include "cli/summary.h"
#include "model/model.h"

enum { THREADS = 8, ROWS = 8 };

static char *next_field(char **line)
{
    return strsep(line, "\t\n");
}

static int64_t next_number(char **line)
{
    return strtoll(next_field(line), NULL, 10);
}

static uint32_t read_track(struct model *model, uint32_t process, char **line, unsigned flags)
{
    static uint32_t threads[THREADS], rows[THREADS][ROWS];
    int64_t thread = next_number(line) % THREADS, row = next_number(line) % ROWS;
    if (!threads[thread])
        threads[thread] = model_add_thread(model, process, 10 + thread, "python");
    if (!rows[thread][row])
        rows[thread][row] =
            model_add_named_track(model, threads[thread], "python", "Python", flags);
    return rows[thread][row];
}

static uint32_t read_stack(struct model *model, char **line, int64_t ts)
{
    uint32_t stack = 0;
    while (*line && **line) {
        struct location frame = {.file = next_field(line), .language = "python"};
        frame.address = next_number(line);
        frame.function = next_field(line);
        /* A function is found on many lines. */
        frame.line = (uint32_t)(frame.address + ts % 7);
        stack = model_stack(model, stack,
                            *frame.file ? &frame : &(struct location){.function = frame.function});
    }
    return stack;
}

static void add_line(struct model *model, uint32_t process, char *line)
{
    const char *what = next_field(&line);
    bool is_drawn = strcmp(what, "drawn") == 0;
    struct event event = {.track = read_track(model, process, &line, is_drawn ? TRACK_DERIVED : 0)};
    event.ts = next_number(&line);
    int64_t length = next_number(&line);
    event.stack = read_stack(model, &line, event.ts);
    if (is_drawn || strcmp(what, "call") == 0) {
        event.label = model_label(model, (struct label){"module.qualname", "python"});
        event.kind = KIND_PYTHON;
        event.dur = length;
        model_span(model, &event);
    } else {
        event.label = model_label(model, (struct label){"ns", what});
        model_sample(model, &event, (double)length);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    struct model *model = model_create(open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0666));
    uint32_t process = model_add_process(model, 10, "python");
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
        add_line(model, process, line);
    free(line);
    struct error error;
    struct store *store = model_finish(model, argv[1]) ? NULL : report_open(argv[1], &error);
    if (!store)
        return 1;
    summary_print_top(store);
    store_close(store);
    return 0;
}
