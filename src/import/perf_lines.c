#include "import/perf_lines.h"

#include "import/number.h"
#include "import/text_lines.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define RECORD_PREFIX "PERF_RECORD_"

/* perf pads these fields on the left, which tells them from other numbers. */
enum { ADDRESS_WIDTH = 16, PERIOD_WIDTH = 10 };

enum { LEADING_WORDS = 24 };

struct word {
    char *at;
    size_t size, width; /* the width counts the blanks before it */
};

static struct word next_word(char **text)
{
    struct word word = {.at = skip_blanks(*text)};
    word.size = strcspn(word.at, " \t");
    word.width = (size_t)(word.at - *text) + word.size;
    *text = word.at + word.size;
    return word;
}

static bool consists_of(struct word word, const char *characters)
{
    return word.size && strspn(word.at, characters) == word.size;
}

static bool ends_in_colon(struct word word)
{
    return word.size > 1 && word.at[word.size - 1] == ':';
}

static bool is_record(struct word word)
{
    return strncmp(word.at, RECORD_PREFIX, strlen(RECORD_PREFIX)) == 0;
}

static bool read_number(const char *at, size_t size, int64_t *value)
{
    return strspn(at, "-" DIGITS) == size && number_scaled(view_of(at, size), 0, value);
}

static bool read_time(struct word word, int64_t *ts)
{
    size_t seconds = strspn(word.at, DIGITS);
    return seconds && word.at[seconds] == '.' && ends_in_colon(word) &&
           number_scaled(view_of(word.at, word.size - 1), 9, ts);
}

static bool read_cpu(struct word word, int64_t *cpu)
{
    return word.size > 2 && word.at[0] == '[' && word.at[word.size - 1] == ']' &&
           read_number(word.at + 1, word.size - 2, cpu);
}

static bool read_thread(struct word word, struct perf_heading *heading)
{
    const char *slash = memchr(word.at, '/', word.size), *tid = slash ? slash + 1 : word.at;
    int64_t pid = NO_VALUE;
    if ((slash && !read_number(word.at, (size_t)(slash - word.at), &pid)) ||
        !read_number(tid, (size_t)(word.at + word.size - tid), &heading->tid))
        return false;
    heading->pid = pid;
    return true;
}

/* Cuts the sample's own frame off the line. A data address may come before it. */
static char *cut_frame(char *line)
{
    char *frame = NULL;
    for (struct word word; (word = next_word(&line)).size;)
        if (word.width > ADDRESS_WIDTH && word.size <= ADDRESS_WIDTH &&
            consists_of(word, HEX_DIGITS))
            frame = word.at;
    if (frame)
        frame[-1] = '\0';
    return frame;
}

/* A command may hold spaces and numbers, so the fields before the time are read backwards. */
static void read_leading(const struct word *words, size_t count, struct perf_heading *heading)
{
    struct perf_heading ignored;
    if (count >= 3 && consists_of(words[count - 1], "KUHGgMESp") &&
        (read_cpu(words[count - 2], &ignored.cpu) || read_thread(words[count - 2], &ignored)))
        count--; /* the field `misc` */
    count -= count && read_cpu(words[count - 1], &heading->cpu);
    heading->has_thread = count && read_thread(words[count - 1], heading);
    count -= heading->has_thread;
    if (count) {
        words[count - 1].at[words[count - 1].size] = '\0';
        heading->command = words[0].at;
    }
}

static void read_trailing(char *text, struct perf_heading *heading)
{
    char *rest = text;
    struct word word = next_word(&rest);
    if (read_number(word.at, word.size, &heading->period)) {
        text = rest;
        word = next_word(&rest);
    }
    if (is_record(word)) {
        heading->record = word.at + strlen(RECORD_PREFIX);
        return;
    }
    if (ends_in_colon(word)) {
        word.at[word.size - 1] = '\0';
        heading->event = word.at;
        text = rest;
    }
    text = skip_blanks(text);
    size_t size = strlen(text);
    if (!heading->frame && size && text[size - 1] == ')' && perf_is_frame(text))
        heading->frame = text; /* its padding has been lost */
    else
        heading->has_details = size;
}

/* In a line without a time: how many words come before the period and the event. */
static size_t count_leading(const struct word *words, size_t count)
{
    size_t leading = 0;
    while (leading < count && !is_record(words[leading]) &&
           !(ends_in_colon(words[leading]) && (leading || count == 1)))
        leading++;
    return leading - (leading > 1 && words[leading - 1].width > PERIOD_WIDTH &&
                      consists_of(words[leading - 1], DIGITS));
}

bool perf_parse_heading(char *line, struct perf_heading *heading)
{
    *heading = (struct perf_heading){"", "", NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    struct word words[LEADING_WORDS];
    size_t count = 0;
    char *rest = line;
    while (count < LEADING_WORDS && (words[count] = next_word(&rest)).size &&
           !(heading->is_timed = read_time(words[count], &heading->ts)))
        count++;

    if (heading->is_timed) {
        heading->frame = cut_frame(rest);
    } else if (count) {
        heading->frame = cut_frame(words[0].at + words[0].size);
        while (heading->frame && words[count - 1].at >= heading->frame)
            count--;
        count = count_leading(words, count);
        rest = count ? words[count - 1].at + words[count - 1].size : line;
    }
    read_trailing(rest, heading);
    read_leading(words, count, heading);
    return heading->is_timed || heading->has_thread || *heading->event || heading->record;
}

bool perf_is_frame(const char *line)
{
    line += strspn(line, " \t");
    size_t size = strspn(line, HEX_DIGITS);
    return size && size <= ADDRESS_WIDTH && (!line[size] || is_blank(line[size]));
}

/* Cuts off a last word in parentheses, which may hold others, and gives what was in them. */
static char *cut_parenthesis(char *text)
{
    size_t size = strlen(text), depth = 0;
    if (!size || text[size - 1] != ')')
        return NULL;
    char *at = text + size;
    do {
        at--;
        depth += (*at == ')') - (*at == '(');
    } while (depth && at > text);
    if (depth || (at > text && !is_blank(at[-1])))
        return NULL;
    *at = text[size - 1] = '\0';
    trim_end(text);
    return at + 1;
}

static const char *if_known(const char *name)
{
    return name && *name && strcmp(name, "[unknown]") != 0 ? name : NULL;
}

void perf_parse_frame(char *line, struct perf_frame *frame)
{
    *frame = (struct perf_frame){.location.address = strtoull(line, &line, 16)};
    char *function = skip_blanks(line), *module = cut_parenthesis(function);
    char *offset = strrchr(function, '+');
    if (offset && strncmp(offset, "+0x", 3) == 0 && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
        *offset = '\0';
    frame->is_inlined = module && strcmp(module, "inlined") == 0;
    frame->location.function = if_known(function);
    frame->location.module = frame->is_inlined ? NULL : if_known(module);
}

bool perf_is_source(const char *line)
{
    return strspn(line, " ") == 2 && strpbrk(line, ":[");
}

/* Without debug information it is "??:0", or "MODULE[ADDRESS]". */
void perf_parse_source(char *line, struct perf_frame *frame)
{
    *frame = (struct perf_frame){0};
    line = skip_blanks(line);
    const char *remark = cut_parenthesis(line);
    frame->is_inlined = remark && strcmp(remark, "inlined") == 0;
    char *colon = strrchr(line, ':');
    int64_t number;
    if (!colon || colon == line || *line == '?' ||
        !read_number(colon + 1, strlen(colon + 1), &number))
        return;
    *colon = '\0';
    frame->location.file = line;
    frame->location.line = number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}
