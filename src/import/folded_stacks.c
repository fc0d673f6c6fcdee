/* Folded stacks: a line holds the frames from the root, between semicolons, and then a count. */
#include <math.h>

#include "import/formats.h"
#include "import/text_lines.h"

enum { LINES_JUDGED = 100 };

static bool is_comment(const char *line)
{
    return line[0] == '#' && (!line[1] || is_blank(line[1]));
}

/* Cuts the count off the line. False if it ends in none. */
static bool take_count(char *line, double *count)
{
    char *word = line + strlen(line), *end;
    while (word > line && !is_blank(word[-1]))
        word--;
    if (word == line || *word < '0' || *word > '9' || word[strspn(word, "0123456789.eE+-")])
        return false;
    *count = strtod(word, &end);
    if (*end || !isfinite(*count))
        return false;
    *word = '\0';
    trim_end(line);
    return true;
}

/* Any text may have lines that end in a number, so without semicolons all of them must. */
static bool recognizes(struct view head)
{
    struct buffer copy = {0};
    size_t stacks = 0, others = 0;
    bool has_callers = false, is_text = !memchr(head.at, '\0', MIN(head.size, 512));
    for (char *line; stacks + others < LINES_JUDGED && (line = head_next_line(&head, &copy));) {
        double count;
        if (!*line || is_comment(line))
            continue;
        bool is_stack = take_count(line, &count);
        has_callers |= is_stack && strchr(line, ';');
        stacks += is_stack;
        others += !is_stack;
    }
    vec_free(&copy);
    return is_text && stacks && others <= (has_callers ? stacks : 0);
}

static uint32_t add_stack(struct importer *importer, char *frames)
{
    size_t depth = 1;
    for (const char *at = frames; (at = strchr(at, ';')); at++)
        depth++;
    uint32_t stack = depth > STACK_DEPTH_LIMIT ? import_truncated_root(importer) : 0;
    for (const char *name; (name = strsep(&frames, ";")); depth--)
        if (*name && depth <= STACK_DEPTH_LIMIT)
            stack = model_stack(importer->model, stack, &(struct location){.function = name});
    return stack;
}

static bool import_folded(struct importer *importer)
{
    static const struct repair comment = {SEVERITY_NOTE, "comment_line",
                                          "lines that start with '# ' were taken for comments"};
    uint32_t process = import_process(importer, NO_VALUE, "Folded stacks");
    struct event sample = {
        .track = import_row(importer, process, "samples", "Samples"),
        .label = model_label(importer->model, (struct label){.name = "samples", .source = "cpu"}),
        .flags = ROW_UNTIMED,
    };
    bool is_whole;
    for (char *line; (line = reader_line(&importer->reader, &is_whole));) {
        double count;
        trim_end(line);
        if (is_comment(line)) {
            import_count(importer, &comment, 1);
        } else if (take_count(line, &count)) {
            sample.stack = add_stack(importer, skip_blanks(line));
            model_sample(importer->model, &sample, count);
        } else if (*line) {
            import_count(importer, is_whole ? &repair_unusable_line : &repair_cut_short, 1);
        }
    }
    return true;
}

const struct import_format folded_format = {"folded", recognizes, import_folded};
