/* The text of `perf script`: samples with their stacks, on a row for each thread and event. */
#include "import/formats.h"
#include "import/number.h"
#include "import/perf_lines.h"
#include "import/text_lines.h"

enum { LINES_JUDGED = 16 };

#define STACK_TEXT_LIMIT (64 * MIB)

struct script {
    struct importer *importer;
    struct buffer copy; /* of a line, to try a parser on */
    struct buffer unit;

    /* A sample is stored when the next begins, since its stack comes leaf first. */
    bool has_sample, has_chain, is_truncated, has_details;
    struct event sample;
    double weight;
    VEC(struct perf_frame) frames;
    struct arena names; /* of the frames */
    size_t name_bytes;
};

static bool is_chain_line(const char *line)
{
    return *line == '\t' && perf_is_frame(line);
}

static bool is_unmistakable(const struct perf_heading *heading)
{
    return heading->frame ||
           (heading->has_thread && heading->is_timed && (*heading->event || !heading->has_details));
}

static bool recognizes(struct view head)
{
    struct buffer copy = {0};
    bool found = false, follows_heading = false;
    size_t judged = 0;
    for (char *line; !found && judged < LINES_JUDGED && (line = head_next_line(&head, &copy));) {
        if (!*line || *line == '#') {
            found = strncmp(line, "# perf version :", 16) == 0;
            continue;
        }
        judged++;
        found = follows_heading && is_chain_line(line);
        struct perf_heading heading;
        follows_heading = perf_parse_heading(line, &heading);
        found |= follows_heading && is_unmistakable(&heading);
    }
    vec_free(&copy);
    return found;
}

static void read_header_line(struct model *model, const char *line)
{
    static const struct {
        const char *prefix, *key;
    } facts[] = {{"# hostname : ", "host"},
                 {"# os release : ", "kernel"},
                 {"# nrcpus online : ", "cpu_count"},
                 {"# cmdline : ", "command"}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (strncmp(line, facts[i].prefix, strlen(facts[i].prefix)) == 0)
            model_set_meta(model, facts[i].key, "%s", line + strlen(facts[i].prefix));
}

static const char *keep_name(struct script *script, const char *name)
{
    script->name_bytes += name ? strlen(name) : 0;
    return name ? arena_strdup(&script->names, name) : NULL;
}

static void add_frame(struct script *script, char *text)
{
    script->is_truncated |=
        script->frames.count == STACK_DEPTH_LIMIT || script->name_bytes > STACK_TEXT_LIMIT;
    if (script->is_truncated)
        return;
    struct perf_frame *frame = vec_push(&script->frames);
    perf_parse_frame(text, frame);
    frame->location.function = keep_name(script, frame->location.function);
    frame->location.module = keep_name(script, frame->location.module);
}

static void add_source(struct script *script, char *line)
{
    struct perf_frame source, *frame = &vec_last(&script->frames);
    if (script->is_truncated || frame->location.file)
        return;
    perf_parse_source(line, &source);
    frame->is_inlined |= source.is_inlined;
    frame->location.file = keep_name(script, source.location.file);
    frame->location.line = source.location.line;
}

static uint32_t store_stack(struct script *script)
{
    uint32_t stack = script->is_truncated ? import_truncated_root(script->importer) : 0;
    struct location caller = {0};
    for (size_t i = script->frames.count; i--;) {
        struct location location = script->frames.items[i].location;
        if (script->frames.items[i].is_inlined && location.address == caller.address)
            location.module = caller.module;
        stack = model_stack(script->importer->model, stack, &location);
        caller = location;
    }
    return stack;
}

static void finish_sample(struct script *script)
{
    static const struct repair details = {SEVERITY_NOTE, "event_details",
                                          "the fields of tracepoints and the like are not kept"};
    if (script->has_sample && import_check_times(script->importer, &script->sample)) {
        script->sample.stack = store_stack(script);
        model_sample(script->importer->model, &script->sample, script->weight);
        import_count(script->importer, &details, script->has_details);
    }
    script->has_sample = script->has_chain = script->is_truncated = false;
    script->frames.count = script->name_bytes = 0;
    arena_free(&script->names);
    script->names = (struct arena){0};
}

/* By default perf prints no pid. A thread has the name of its last sample: an exec changes it. */
static uint32_t find_thread(struct importer *importer, const struct perf_heading *heading)
{
    bool has_pid = heading->pid != NO_VALUE;
    uint32_t process =
        import_process(importer, heading->pid, has_pid ? heading->command : "All processes");
    uint32_t thread = import_thread(importer, process, heading->tid,
                                    heading->tid == NO_VALUE ? "All threads" : heading->command);
    if (*heading->command && heading->tid != NO_VALUE) {
        model_rename(importer->model, thread, heading->command);
        if (heading->pid == heading->tid)
            model_rename(importer->model, process, heading->command);
    }
    return thread;
}

/* A period counts the event, named without modifiers such as ":u"; that of a clock counts time. */
static uint32_t label_unit(struct script *script, const struct perf_heading *heading)
{
    const char *event = heading->event, *colon = strrchr(event, ':');
    bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")];
    struct buffer *unit = &script->unit;
    unit->count = 0;
    buffer_add(unit, event, has_modifiers ? (size_t)(colon - event) : strlen(event));
    if (heading->period == NO_VALUE)
        buffer_add_text(unit, *event ? " samples" : "samples");
    else if (!*event)
        buffer_add_text(unit, "events");
    const char *name = buffer_text(unit);
    bool is_clock = strncmp(name, "cpu-clock", 9) == 0 || strncmp(name, "task-clock", 10) == 0;
    name = is_clock && heading->period != NO_VALUE ? "ns" : name;
    return model_label(script->importer->model, (struct label){.name = name, .source = "cpu"});
}

static void count_record(struct importer *importer, const char *record)
{
    static const struct repair lost = {SEVERITY_LOSS, "perf_lost",
                                       "perf lost events while it recorded"};
    static const struct repair other = {SEVERITY_NOTE, "perf_record",
                                        "PERF_RECORD lines are no samples, and were left out"};
    int64_t count;
    const char *last = strrchr(record, ' ');
    if (strncmp(record, "LOST", 4) != 0)
        import_count(importer, &other, 1);
    else if (last && number_scaled(view_of(last, strlen(last)), 0, &count) && count > 0)
        import_count(importer, &lost, MIN(count, UINT32_MAX));
    else
        import_count(importer, &lost, 1);
}

static void begin_sample(struct script *script, const struct perf_heading *heading)
{
    struct importer *importer = script->importer;
    finish_sample(script);
    if (heading->record) {
        count_record(importer, heading->record);
        return;
    }
    script->has_sample = true;
    script->has_details = heading->has_details;
    script->weight = heading->period == NO_VALUE ? 1 : (double)heading->period;
    if (heading->frame)
        add_frame(script, heading->frame);
    script->sample = (struct event){
        .track = import_row(importer, find_thread(importer, heading), "samples",
                            *heading->event ? heading->event : "Samples"),
        .flags = heading->is_timed ? 0 : ROW_UNTIMED,
        .ts = heading->is_timed ? heading->ts : 0,
        .label = label_unit(script, heading),
    };
}

static void read_chain_line(struct script *script, char *line)
{
    if (!script->has_chain)
        script->frames.count = 0; /* the chain repeats the sample's own frame */
    script->has_chain = true;
    add_frame(script, line);
}

/* Fields such as " ilen: 3" follow the call chain on a line of their own. */
static bool is_late_field(const struct script *script, const char *line)
{
    return script->has_sample && (script->has_chain || !(script->sample.flags & ROW_UNTIMED)) &&
           *line == ' ' && line[strcspn(line + 1, " ")] == ':';
}

static void read_line(struct script *script, char *line)
{
    /* A command may look like an address or a source line, so a heading is tried first. */
    script->copy.count = 0;
    buffer_add_text(&script->copy, *line == '\t' ? "" : line);
    struct perf_heading heading;
    bool may_be_heading = perf_parse_heading(buffer_text(&script->copy), &heading);
    bool is_heading = may_be_heading && (heading.is_timed || heading.has_thread);

    if (!heading.is_timed && is_late_field(script, line))
        script->has_details = true;
    else if (!is_heading && script->has_sample && is_blank(*line) && perf_is_frame(line))
        read_chain_line(script, line);
    else if (!is_heading && script->frames.count && perf_is_source(line))
        add_source(script, line);
    else if (is_heading || (may_be_heading && (heading.frame || !heading.has_details)))
        begin_sample(script, &heading);
    else
        import_count(script->importer, &repair_unusable_line, 1);
}

/* A last line without its newline may be whole all the same. */
static bool looks_whole(const char *line)
{
    return !*line || *line == '#' || line[strlen(line) - 1] == ')';
}

static bool import_script(struct importer *importer)
{
    struct script script = {importer};
    bool is_whole;
    for (char *line; (line = reader_line(&importer->reader, &is_whole));) {
        trim_end(line);
        if (!is_whole && !looks_whole(line)) {
            import_count(importer, &repair_cut_short, 1);
            script.is_truncated |= *line == '\t';
        } else if (line[0] == '#' && (!line[1] || line[1] == ' ')) {
            read_header_line(importer->model, line);
        } else if (*line) {
            read_line(&script, line);
        } else if (script.has_chain) {
            finish_sample(&script);
        }
    }
    finish_sample(&script);
    vec_free(&script.frames);
    vec_free(&script.copy);
    vec_free(&script.unit);
    return true;
}

const struct import_format perf_script_format = {"perf-script", recognizes, import_script};
