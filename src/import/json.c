#include "import/json.h"

#include <inttypes.h>

#include "import/json_scan.h"

static const struct repair repairs[JSON_REPAIR_COUNT] = {
    [JSON_TRAILING_COMMA] = {SEVERITY_NOTE, "trailing_comma", "a comma had nothing after it"},
    [JSON_BAD_ESCAPE] = {SEVERITY_NOTE, "unescaped_backslash",
                         "strings had unescaped backslashes, which are kept"},
    [JSON_CONTROL_CHARACTER] = {SEVERITY_NOTE, "control_character",
                                "strings had unescaped control characters, which are kept"},
    [JSON_NOT_A_NUMBER] = {SEVERITY_NOTE, "not_a_number", "numbers were NaN or infinite"},
    [JSON_UNESCAPED_QUOTE] = {SEVERITY_WARNING, "unescaped_quote",
                              "strings had unescaped quotes, so their ends were guessed"},
};
static const struct repair missing_comma = {SEVERITY_NOTE, "missing_comma",
                                            "a comma was missing between two values"};
static const struct repair unterminated = {SEVERITY_NOTE, "unterminated_array",
                                           "the array of events is not closed"};
static const struct repair malformed = {SEVERITY_LOSS, "malformed_json",
                                        "stretches that are not JSON were passed over"};

void json_init(struct json_parser *parser, struct importer *importer)
{
    *parser = (struct json_parser){.importer = importer};
}

void json_free(struct json_parser *parser)
{
    vec_free(&parser->values);
    vec_free(&parser->open);
    vec_free(&parser->key);
}

char json_peek(struct json_parser *parser)
{
    struct reader *reader = &parser->importer->reader;
    while (!parser->ended) {
        /* A crash can leave a file's last blocks as zeros. */
        while (*(reader->at = (char *)json_skip_space(reader->at)) == '\0' &&
               reader->at < reader->end)
            reader->at++;
        if (reader->at < reader->end)
            return *reader->at;
        parser->ended = !reader_load_more(reader);
    }
    return '\0';
}

static void refuse(struct json_parser *parser, const char *what, int limit)
{
    error_set(parser->importer->error, "the JSON at byte %" PRIu64 " %s %d; no trace does",
              reader_offset(&parser->importer->reader), what, limit);
    parser->failed = parser->ended = true;
}

static void refuse_depth(struct json_parser *parser)
{
    refuse(parser, "nests deeper than", JSON_DEPTH_LIMIT);
}

bool json_enter(struct json_parser *parser, char bracket)
{
    if (json_peek(parser) != bracket)
        return false;
    if (parser->open.count == JSON_DEPTH_LIMIT) {
        refuse_depth(parser);
        return false;
    }
    parser->importer->reader.at++;
    *vec_push(&parser->open) = bracket;
    parser->after_value = false;
    return true;
}

static enum scan_result scan_loading(struct json_parser *parser, struct json_scan *scan,
                                     bool guesses)
{
    struct reader *reader = &parser->importer->reader;
    for (;;) {
        *scan = (struct json_scan){reader->at, reader->end, reader->exhausted, guesses};
        enum scan_result result = json_scan_value(scan, parser);
        /* Trouble near the end may be only where the window happens to stop. */
        bool needs_more = result == SCAN_NEEDS_MORE || (guesses && scan->end - scan->at < 256);
        if (!needs_more || scan->is_last || (!reader_load_more(reader) && reader->failed))
            return result;
    }
}

/* Goes to what looks like the start of the next event: a brace after a line's indentation or after
 * another brace and a comma, and before a quote. */
static void pass_over_damage(struct json_parser *parser)
{
    struct reader *reader = &parser->importer->reader;
    char before[2] = {0};
    bool at_line_start = false;
    if (!parser->is_in_damage)
        import_count(parser->importer, &malformed, 1);
    parser->is_in_damage = true;
    parser->after_value = false;
    for (reader->at++; reader->at + 1 < reader->end || reader_load_more(reader); reader->at++) {
        char c = *reader->at;
        if (c == '{' && (at_line_start || (before[0] == '}' && before[1] == ',')))
            return;
        at_line_start |= c == '\n';
        if (!strchr(" \t\r\n", c)) {
            at_line_start = false;
            before[0] = before[1];
            before[1] = c;
        }
    }
    reader->at = reader->end;
    parser->ended = parser->told_of_cut = true;
}

static void note_cut(struct json_parser *parser, const struct repair *repair)
{
    if (!parser->told_of_cut && !parser->failed)
        import_count(parser->importer, repair, 1);
    parser->told_of_cut = parser->ended = true;
}

const struct json_value *json_read(struct json_parser *parser)
{
    struct reader *reader = &parser->importer->reader;
    struct json_scan scan;
    enum scan_result result =
        json_peek(parser) ? scan_loading(parser, &scan, false) : SCAN_NEEDS_MORE;
    if (!parser->ended && (result == SCAN_MALFORMED || result == SCAN_NEEDS_MORE) &&
        !reader->failed && scan_loading(parser, &scan, true) == SCAN_DONE)
        result = SCAN_DONE;
    parser->after_value = true;

    if (result == SCAN_DONE) {
        for (size_t i = 0; i < JSON_REPAIR_COUNT; i++)
            if (UNLIKELY(scan.repairs[i]))
                import_count(parser->importer, &repairs[i], scan.repairs[i]);
        reader->at = (char *)scan.at;
        parser->is_in_damage = false;
        return parser->values.items;
    }
    if (result == SCAN_TOO_DEEP)
        refuse_depth(parser);
    else if (result == SCAN_TOO_LARGE)
        refuse(parser, "has, in one event, more values than", JSON_VALUE_LIMIT);
    else if (result == SCAN_NEEDS_MORE)
        note_cut(parser, &repair_cut_short);
    else
        pass_over_damage(parser);
    return NULL;
}

static bool take_key(struct json_parser *parser)
{
    const struct json_value *key = json_read(parser);
    bool is_key = key && key->type == JSON_STRING;
    json_text(is_key ? key : NULL, &parser->key);
    if (is_key && json_peek(parser) == ':')
        parser->importer->reader.at++;
    else if (key && !parser->ended)
        pass_over_damage(parser);
    return !parser->ended;
}

bool json_next(struct json_parser *parser)
{
    struct importer *importer = parser->importer;
    if (!parser->open.count)
        return false;
    size_t commas = 0;
    char next;
    for (; (next = json_peek(parser)) == ','; commas++)
        importer->reader.at++;
    bool is_object = vec_last(&parser->open) == '{';
    bool closes = next == (is_object ? '}' : ']');
    size_t commas_due = parser->after_value && next && !closes;
    if (UNLIKELY(commas != commas_due) && !parser->is_in_damage)
        import_count(importer, commas ? &repairs[JSON_TRAILING_COMMA] : &missing_comma, 1);

    if (next && !closes && (!is_object || take_key(parser)))
        return true;
    /* Chrome's format lets a bare array stay open, so that a writer can be stopped at any event. */
    if (closes)
        importer->reader.at++;
    else
        note_cut(parser, parser->open.count == 1 && !is_object ? &unterminated : &repair_cut_short);
    parser->open.count--;
    parser->after_value = true;
    return false;
}

void json_skip(struct json_parser *parser)
{
    size_t depth = parser->open.count;
    do {
        if (!json_enter(parser, '{') && !json_enter(parser, '['))
            json_read(parser);
        while (parser->open.count > depth && !json_next(parser))
            ;
    } while (parser->open.count > depth);
}
