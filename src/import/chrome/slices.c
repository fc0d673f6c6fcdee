/* Events on the host: what kind each is, by its category. */
#include <math.h>

#include "import/chrome/state.h"

#define WORD(text) text, sizeof(text) - 1

static const struct category {
    const char *name;
    size_t size;
    enum event_kind kind;
    const char *source; /* NULL for that of the devices */
} categories[] = {
    {WORD("cpu_op"), KIND_RANGE, "pytorch"},
    {WORD("cuda_runtime"), KIND_API},
    {WORD("python_function"), KIND_PYTHON, "python"},
    {WORD("user_annotation"), KIND_RANGE, "pytorch"},
    {WORD("cuda_driver"), KIND_API},
    {WORD("Operator"), KIND_RANGE, "pytorch"},
    {WORD("Runtime"), KIND_API},
    {WORD("Python"), KIND_PYTHON, "python"},
    {WORD("mtia_runtime"), KIND_API, "mtia"},
    {WORD("xpu_runtime"), KIND_API, "xpu"},
    {WORD("xpu_driver"), KIND_API, "xpu"},
    {WORD("privateuse1_runtime"), KIND_API},
    {WORD("overhead"), KIND_OVERHEAD, "pytorch"},
    {WORD("cpu_instant_event"), KIND_OTHER, "pytorch"},
    {WORD("enqueue"), KIND_OTHER, "pytorch"},
    {WORD("dequeue"), KIND_OTHER, "pytorch"},
};

static bool has_prefix(const struct json_value *value, const char *prefix)
{
    return value && value->size >= strlen(prefix) &&
           memcmp(value->text, prefix, strlen(prefix)) == 0;
}

/* Ascend's host calls have no category: they are the events of a process called CANN. */
static bool is_ascend_call(const struct chrome *chrome, const struct chrome_event *event)
{
    const char *process = event->line->process->name;
    return !event->category &&
           ((process && strcmp(process, "CANN") == 0) ||
            (chrome->args.correlation != NO_VALUE && json_member(event->args, "level")));
}

static bool is_ascend_summary(const struct chrome *chrome, const struct chrome_event *event)
{
    const char *process = event->line->process->name;
    return !event->category && process &&
           (strcmp(chrome->device_source, "ascend") == 0 || strcmp(process, "HCCL") == 0 ||
            strcmp(process, "Overlap Analysis") == 0);
}

static struct category classify(struct chrome *chrome, const struct chrome_event *event)
{
    const struct json_value *given = event->category;
    if (chrome->is_ours) {
        struct category own = {.kind = KIND_OTHER,
                               .source = json_text(chrome->args.source, &chrome->source)};
        for (unsigned kind = 0; kind < KIND_COUNT; kind++)
            own.kind = json_equals(given, event_kind_name(kind)) ? kind : own.kind;
        return own;
    }
    for (const struct category *known = categories;
         given && known < categories + COUNT_OF(categories); known++)
        if (known->size == given->size && memcmp(known->name, given->text, known->size) == 0) {
            if (known->kind == KIND_API && known->source)
                chrome->device_source = known->source;
            else if (known->kind == KIND_API && has_prefix(event->name, "hip"))
                chrome->device_source = "hip";
            chrome->is_pytorch = true;
            return *known;
        }
    /* VizTracer's function entry and exit. */
    if (json_equals(given, "fee") || json_equals(given, "FEE"))
        return (struct category){.kind = KIND_PYTHON, .source = "python"};
    if (event->line->process->is_simulated_core)
        return (struct category){.kind = KIND_INSTRUCTION, .source = "ascend"};
    if (is_ascend_call(chrome, event))
        return (struct category){.kind = KIND_API, .source = chrome->device_source = "ascend"};
    if (is_ascend_summary(chrome, event))
        return (struct category){.kind = has_prefix(event->name, "hcom_") ? KIND_COLLECTIVE
                                                                          : KIND_OTHER,
                                 .source = "ascend"};
    /* The profiler's own span over the whole trace is no range of the program's. */
    bool is_profilers = json_equals(given, "Trace") && has_prefix(event->name, "PyTorch Profiler");
    return (struct category){.kind = is_profilers ? KIND_OTHER : KIND_RANGE,
                             .source = is_profilers ? "pytorch" : "chrome"};
}

static void add_category(struct chrome *chrome, const struct json_value *category)
{
    if (!chrome->category_key)
        chrome->category_key = model_string(chrome->model, "category");
    if (!chrome->last_category || category->size != chrome->category.count ||
        memcmp(category->text, buffer_text(&chrome->category), category->size) != 0)
        chrome->last_category = model_string(chrome->model, json_text(category, &chrome->category));
    chrome->args.items[chrome->args.count++] =
        (struct arg){chrome->category_key, ARG_TEXT, chrome->last_category};
}

struct event chrome_describe(struct chrome *chrome, const struct chrome_event *event,
                             enum line_row *row)
{
    struct chrome_args *args = &chrome->args;
    struct category category = classify(chrome, event);
    struct label label = {json_text(event->name, &chrome->name),
                          category.source ? category.source : chrome->device_source};
    if (args->domain)
        label.domain = json_text(args->domain, &chrome->domain);
    if (args->color && args->color->size == strlen("#rrggbb"))
        label.color = 0xff000000 | (uint32_t)strtoul(args->color->text + 1, NULL, 16);
    if (event->category && !chrome->is_ours)
        add_category(chrome, event->category);
    if (chrome->is_ours && category.kind == KIND_API && !event->line->rows[ROW_API])
        chrome->device_source = interner_keep(&chrome->model->store->catalog.strings, label.source);

    *row = category.kind == KIND_RANGE    ? ROW_RANGES
           : category.kind == KIND_PYTHON ? ROW_PYTHON
           : category.kind == KIND_API    ? ROW_API
                                          : ROW_OTHER;
    if (!chrome->host && *row != ROW_OTHER)
        chrome->host = event->line->process;
    return (struct event){
        .label = model_label(chrome->model, label),
        .kind = category.kind,
        .flags = args->flags,
        .ts = event->ts,
        .dur = event->dur,
        .args = args->items,
        .arg_count = args->count,
    };
}

void chrome_take_complete(struct chrome *chrome, const struct chrome_event *given)
{
    struct chrome_event event = *given;
    struct event times = {.ts = event.ts, .dur = event.dur};
    if (!import_check_times(chrome->importer, &times))
        return;
    event.dur = times.dur;
    chrome_read_args(chrome, event.args);
    chrome_take_bound_flow(chrome, &event);
    if (chrome_take_device_work(chrome, &event))
        return;
    enum line_row row;
    struct event span = chrome_describe(chrome, &event, &row);
    span.track = chrome_row(chrome, event.line, row);
    struct event_ref stored = model_span(chrome->model, &span);
    if (span.kind == KIND_API)
        chrome_take_call(chrome, &event, stored);
}

void chrome_take_instant(struct chrome *chrome, const struct chrome_event *event)
{
    enum line_row row;
    chrome_read_args(chrome, event->args);
    struct chrome_process *host = chrome->host;
    struct event instant = chrome_describe(chrome, event, &row);
    chrome->host = host;
    if (!chrome->is_ours)
        instant.kind = strchr("iIRn", event->phase) ? KIND_MARK : KIND_OTHER;
    instant.track =
        chrome_row(chrome, event->line, instant.kind == KIND_MARK ? ROW_RANGES : ROW_OTHER);
    model_instant(chrome->model, &instant);
}

/* Each argument is a series. A lone one's key is its unit, unless that is just "value". */
void chrome_take_counter(struct chrome *chrome, const struct chrome_event *event)
{
    struct importer *importer = chrome->importer;
    bool is_lone = event->args && event->args->extent == 2, has_any = false;
    uint32_t process = chrome_process_track(chrome, event->line->process);
    json_each(series, event->args)
    {
        double value;
        if (!json_real(series, &value) || isnan(value))
            continue;
        has_any = true;
        chrome->numbers_as_strings += series->type == JSON_STRING;
        const char *key = json_key_text(series, &chrome->key);
        bool is_unit = is_lone && (chrome->is_ours || strchr(key, '/') ||
                                   strstr("B KB MB GB MHz Hz W % ns us ms", key));
        json_text(event->name, &chrome->name);
        if (event->id)
            buffer_format(&chrome->name, " %s", json_text(event->id, &chrome->text));
        if (!is_unit && strcmp(key, "value") != 0 && strcmp(key, buffer_text(&chrome->name)) != 0)
            buffer_format(&chrome->name, " %s", key);
        const char *unit = is_unit && strcmp(key, "value") != 0 ? key : NULL;
        model_counter(chrome->model,
                      import_counter(importer, process, buffer_text(&chrome->name), unit),
                      event->ts, value);
    }
    import_count(importer, &repair_unusable_event, !has_any);
}
