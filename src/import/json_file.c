#include "import/json_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "import/json_scan.h"

enum { LARGEST_MIB = 16 };

bool json_file_refuse(struct json_file *file, const char *at, const char *format, ...)
{
    size_t line = 1, column = 1;
    for (const char *c = file->reader.at; c < at; c++) {
        bool ends_line = *c == '\n' || (*c == '\r' && c[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((*c & 0xc0) != 0x80); /* in characters */
    }
    va_list arguments;
    va_start(arguments, format);
    char *cause = xvformat(format, arguments);
    va_end(arguments);
    error_set(file->error, "%s:%zu:%zu: %s", file->path, line, column, cause);
    free(cause);
    return false;
}

static bool load(struct json_file *file)
{
    struct reader *reader = &file->reader;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(file->error, "cannot read %s: %s", file->path, strerror(errno));
    reader_open(reader, fd);
    reader_expect_text(reader);
    while (reader_view(reader).size <= LARGEST_MIB * MIB && reader_load_more(reader))
        continue;
    close(fd);
    if (reader->failed)
        return fail(file->error, "cannot read %s: %s", file->path, reader->error.message);
    if (reader_view(reader).size > LARGEST_MIB * MIB)
        return fail(file->error, "%s is larger than %d MiB", file->path, LARGEST_MIB);
    return true;
}

static bool check_encoding(struct json_file *file)
{
    uint32_t character;
    for (const char *at = file->reader.at; at < file->reader.end;) {
        size_t size = utf8_decode(at, &character);
        if (!size || !character)
            return json_file_refuse(file, at, "byte 0x%02x is not text in UTF-8", (uint8_t)*at);
        at += size;
    }
    return true;
}

static bool refuse_unexpected(struct json_file *file, const char *at, const char *expected)
{
    uint32_t character;
    if (at == file->reader.end)
        return json_file_refuse(file, at, "expected %s, but the file ends", expected);
    if (*at == '#' || (*at == '/' && (at[1] == '/' || at[1] == '*')))
        return json_file_refuse(file, at, "JSON has no comments");
    if (*at == '\'')
        return json_file_refuse(file, at, "JSON takes double quotes, not single ones");
    size_t size = utf8_decode(at, &character);
    if (character < ' ' || character > '~') /* it may be invisible, or look like a quote */
        return json_file_refuse(file, at, "expected %s, not U+%04X", expected, character);
    size = MAX(size, strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"));
    return json_file_refuse(file, at, "expected %s, not '%.*s'", expected, (int)size, at);
}

static bool refuse_flaw(struct json_file *file, const char *at, enum json_flaw flaw)
{
    static const char *const expected[] = {
        [FLAW_NO_VALUE] = "a value",
        [FLAW_NO_KEY] = "a key in double quotes",
        [FLAW_NO_COLON] = "':'",
        [FLAW_AFTER_MEMBER] = "',' or '}'",
        [FLAW_AFTER_ELEMENT] = "',' or ']'",
    };
    switch (flaw) {
    case FLAW_TRAILING_COMMA:
        return json_file_refuse(file, at, "JSON takes no comma after the last item");
    case FLAW_ESCAPE:
        return json_file_refuse(file, at, "unknown escape; a backslash itself is written \\\\");
    case FLAW_IN_STRING:
        return json_file_refuse(file, at, "%s",
                                !*at || *at == '\n' || *at == '\r'
                                    ? "the string has no closing quote"
                                    : "the string holds a control character");
    default:
        return refuse_unexpected(file, at, expected[flaw]);
    }
}

/* The scanner also takes True, None, NaN and whatever begins with a digit. */
static bool is_loose_word(const struct json_value *value)
{
    double number;
    if (value->type == JSON_NUMBER)
        return strspn(value->text, "0123456789+-.eE") != value->size || !json_real(value, &number);
    return value->type < JSON_NUMBER && !json_equals(value, "null") &&
           !json_equals(value, "false") && !json_equals(value, "true");
}

static bool parse(struct json_file *file)
{
    struct json_scan scan = {.at = file->reader.at, .end = file->reader.end, .is_last = true};
    enum scan_result result = json_scan_value(&scan, &file->parser);
    if (scan.flaw_at)
        return refuse_flaw(file, scan.flaw_at, scan.flaw);
    if (result != SCAN_DONE)
        return json_file_refuse(file, scan.at, "%s",
                                result == SCAN_TOO_DEEP ? "nested too deeply" : "too many values");
    vec_each (value, &file->parser.values)
        if (is_loose_word(value))
            return refuse_unexpected(file, value->text, "a value");
    const char *rest = json_skip_space(scan.at);
    file->root = file->parser.values.items;
    return rest == scan.end || refuse_unexpected(file, rest, "the end of the file");
}

bool json_file_open_text(struct json_file *file, const char *path, struct error *error)
{
    *file = (struct json_file){.path = path, .error = error};
    return load(file) && check_encoding(file);
}

bool json_file_open(struct json_file *file, const char *path, struct error *error)
{
    return json_file_open_text(file, path, error) && parse(file);
}

void json_file_close(struct json_file *file)
{
    json_free(&file->parser);
    reader_close(&file->reader);
}
