#include "import/json_formats.h"

#include "import/chrome/chrome.h"
#include "import/formats.h"
#include "import/json_scan.h"

static bool recognizes_json(struct view head)
{
    const char *at = json_skip_space(head.at);
    const char *next = *at ? json_skip_space(at + 1) : at;
    /* Folded stacks may begin with "[unknown]". */
    return (*at == '{' && (!*next || *next == '"' || *next == '}')) ||
           (*at == '[' && (!*next || strchr("{[],", *next)));
}

/* Whether an object at the top is itself an event, as in a file with one on each line. */
static bool is_at_event(const struct reader *reader)
{
    static const char *const keys[] = {"\"ph\"",  "\"ts\"",   "\"pid\"",  "\"tid\"",
                                       "\"cat\"", "\"name\"", "\"args\"", "\"dur\""};
    const char *key = json_skip_space(reader->at + 1);
    size_t line_size = strcspn(key, "\n");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncmp(key, keys[i], strlen(keys[i])) == 0)
            return memmem(key, line_size, "\"ph\"", 4) &&
                   !memmem(key, line_size, "\"traceEvents\"", 13);
    return false;
}

/* False if it has nothing of a trace. */
static bool read_top_object(struct json_parser *parser, struct chrome *chrome, struct buffer *keys)
{
    bool is_trace = false;
    while (json_next(parser)) {
        if (json_at_key(parser, "rocprofiler-sdk-tool")) {
            rocprof_json_read(parser);
            is_trace = true;
            continue;
        }
        if (keys->count < 80)
            buffer_format(keys, "%s%.40s", keys->count ? ", " : "", buffer_text(&parser->key));
        is_trace |= chrome_read_member(chrome);
    }
    return is_trace;
}

static bool import_json(struct importer *importer)
{
    static const struct repair trailing = {SEVERITY_WARNING, "trailing_text",
                                           "what follows the JSON was ignored"};
    struct json_parser parser;
    json_init(&parser, importer);
    struct chrome *chrome = chrome_create(&parser);
    struct buffer keys = {0};
    bool is_trace = false;
    for (char next; (next = json_peek(&parser));) {
        if (next == ',') {
            importer->reader.at++;
        } else if (next == '{' && is_at_event(&importer->reader)) {
            is_trace |= chrome_read_event(chrome);
        } else if (json_enter(&parser, '{')) {
            is_trace |= read_top_object(&parser, chrome, &keys);
        } else if (next == '[') {
            is_trace |= chrome_read_events(chrome);
        } else {
            import_count(importer, &trailing, 1);
            break;
        }
    }
    if (!parser.failed && !is_trace)
        error_set(importer->error, "it is JSON, but no Chrome trace or rocprofv3 result%s%s",
                  keys.count ? "; its keys are " : "", buffer_text(&keys));
    bool imported = !parser.failed && is_trace;
    if (imported && !importer->reader.failed)
        chrome_finish(chrome);
    chrome_free(chrome);
    json_free(&parser);
    vec_free(&keys);
    return imported;
}

const struct import_format chrome_json_format = {
    .name = "chrome-json", .recognizes = recognizes_json, .import = import_json};
