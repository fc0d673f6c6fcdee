#include "record/vulkan/pipelines.h"

#include <inttypes.h>

#include "record/vulkan/shaders/modules.h"
#include "record/vulkan/shaders/stages.h"

#define NAME_PATIENCE (100 * NS_PER_MS)

enum { MOST_STAGES = 65536, MOST_STATISTICS = 256 };

struct stage {
    const struct shader *shader; /* may be NULL */
    const char *entry_point;
    uint32_t bit, local_size[3];
    int64_t compile_time;
};

/* It is kept until it has been created, or for ever if it is a library. */
struct draft {
    VEC(struct stage) stages;
    VEC(struct arg) executable; /* the one that is being told */
    uint32_t executable_label;
};

struct compilation {
    uint32_t number, label;
    int64_t ts, dur, due;
    struct event_ref call;
};

struct pipelines {
    struct recording *recording;
    struct model *model;
    uint32_t track, shader_track;
    struct shader_modules modules;
    struct interner entry_points;
    struct map drafts; /* by number */
    VEC(struct compilation) unnamed;
    struct compilation latest;
};

static struct pipelines *pipelines_of(struct process *process)
{
    if (process->pipelines)
        return process->pipelines;
    struct model *model = process->recording->model;
    struct pipelines *all = process->pipelines = NEW(struct pipelines);
    *all = (struct pipelines){process->recording, model};
    all->track = model_add_named_track(model, process->track, "pipelines", "Pipelines", 0);
    all->shader_track = model_add_named_track(model, all->track, "pipelines", "Shaders", 0);
    return all;
}

static struct draft *draft_of(struct pipelines *all, uint32_t number)
{
    struct draft *draft = map_get(&all->drafts, number);
    if (!draft)
        map_put(&all->drafts, number, draft = NEW(struct draft));
    return draft;
}

static void free_draft(void *draft)
{
    vec_free(&((struct draft *)draft)->stages);
    vec_free(&((struct draft *)draft)->executable);
    free(draft);
}

static uint32_t label_of(struct pipelines *all, const char *name)
{
    return model_label(all->model, (struct label){name, "vulkan"});
}

static void add_instant(struct pipelines *all, uint32_t track, uint32_t label, int64_t ts,
                        const struct arg *args, size_t count)
{
    model_instant(all->model,
                  &(struct event){track, label, 0, KIND_RESOURCE, 0, ts, 0, args, count});
}

static uint32_t specialized(struct spirv_constant constant, struct view specializations)
{
    struct wire_specialization given;
    while (constant.specialization != SPIRV_FIXED &&
           view_copy(&specializations, &given, sizeof given))
        if (given.id == constant.specialization)
            return given.value;
    return constant.value;
}

static void add_stage(struct pipelines *all, const struct parsed *record, struct view payload)
{
    const struct wire_pipeline *body = &record->body.pipeline;
    struct stage stage = {map_get(&all->modules.by_number, body->stage.shader),
                          interner_keep(&all->entry_points, record->name), body->stage.stage,
                          .compile_time = (int64_t)body->stage.duration};
    const struct spirv_entry *entry =
        stage.shader ? shader_stage_entry(&stage.shader->spirv, stage.bit, record->name) : NULL;
    for (size_t axis = 0; entry && axis < 3; axis++)
        stage.local_size[axis] = specialized(entry->local_size[axis], payload);
    if (body->stage.shader && !stage.shader)
        model_diagnose(all->model, DIAGNOSTIC(LOSS, "vulkan", "shader_lost", .count = 1),
                       "a shader's code was dropped, or is over 256 MB");
    *vec_push(&draft_of(all, body->number)->stages) = stage;
}

static void add_library(struct pipelines *all, const struct wire_pipeline *body)
{
    const struct draft *library = map_get(&all->drafts, body->library);
    struct draft *draft = draft_of(all, body->number);
    if (!library || library == draft || draft->stages.count + library->stages.count > MOST_STAGES)
        return;
    vec_each (stage, &library->stages) {
        *vec_push(&draft->stages) = *stage;
        vec_last(&draft->stages).compile_time = 0;
    }
}

static void store_stage(struct pipelines *all, uint32_t pipeline, const struct stage *stage,
                        int64_t ts)
{
    struct model *model = all->model;
    const struct shader *shader = stage->shader;
    const char *name = shader_stage_name(stage->bit);
    struct arg args[10] = {model_int_arg(model, "pipeline", pipeline),
                           model_text_arg(model, "stage", name),
                           model_text_arg(model, "entry_point", stage->entry_point)};
    size_t count = 3;
    if (shader) {
        args[count++] = model_int_arg(model, "shader", shader->number);
        args[count++] = model_int_arg(model, "bytes", (int64_t)shader->size);
    }
    if (shader && all->recording->options->shaders.keeps_hashes)
        args[count++] = model_text_arg(model, "hash", shader->hash.text);
    if (shader && shader->file)
        args[count++] = model_text_arg(model, "file", name = shader->file);
    if (shader && shader->spirv.language)
        args[count++] = model_text_arg(model, "language", shader->spirv.language);
    if (stage->local_size[0]) {
        char *size = xformat("%" PRIu32 " %" PRIu32 " %" PRIu32, stage->local_size[0],
                             stage->local_size[1], stage->local_size[2]);
        args[count++] = model_text_arg(model, "local_size", size);
        free(size);
    }
    if (stage->compile_time > 0)
        args[count++] = model_int_arg(model, "compile_time", stage->compile_time);
    add_instant(all, all->shader_track, label_of(all, name), ts, args, count);
}

static void store_executable(struct pipelines *all, struct draft *draft, int64_t ts)
{
    if (draft->executable.count)
        add_instant(all, all->shader_track, draft->executable_label, ts, draft->executable.items,
                    draft->executable.count);
    draft->executable.count = 0;
}

static void begin_executable(struct pipelines *all, const struct parsed *record)
{
    const struct wire_pipeline *body = &record->body.pipeline;
    struct draft *draft = draft_of(all, body->number);
    struct buffer stages = {0};
    store_executable(all, draft, record->ts);
    for (uint32_t bits = body->executable.stages; bits; bits &= bits - 1)
        buffer_format(&stages, "%s%s", stages.count ? ", " : "", shader_stage_name(bits));
    draft->executable_label = label_of(all, record->name);
    *vec_push(&draft->executable) = model_int_arg(all->model, "pipeline", body->number);
    *vec_push(&draft->executable) = model_text_arg(all->model, "executable", record->name);
    *vec_push(&draft->executable) = model_text_arg(all->model, "stages", buffer_text(&stages));
    *vec_push(&draft->executable) =
        model_int_arg(all->model, "subgroup_size", body->executable.subgroup_size);
    vec_free(&stages);
}

static void add_statistic(struct pipelines *all, const struct parsed *record)
{
    const struct wire_pipeline *body = &record->body.pipeline;
    struct draft *draft = draft_of(all, body->number);
    int64_t value = (int64_t)body->statistic.value;
    enum arg_type type = body->statistic.type == WIRE_REAL                ? ARG_REAL
                         : body->statistic.type == WIRE_UINT && value < 0 ? ARG_UINT
                                                                          : ARG_INT;
    if (draft->executable.count && draft->executable.count < MOST_STATISTICS)
        *vec_push(&draft->executable) =
            (struct arg){model_string(all->model, record->name), type, value};
}

/* Pipelines of one call are laid end to end, since the driver tells only how long each took. */
static void note_compilation(struct pipelines *all, struct compilation own)
{
    const struct compilation *latest = &all->latest;
    int64_t room = own.call.end - own.call.ts;
    own.dur = own.dur < 0 ? room : MIN(own.dur, room);
    own.ts = latest->call.id == own.call.id ? MIN(latest->ts + latest->dur, own.call.end - own.dur)
                                            : own.call.ts;
    own.due = own.call.end + NAME_PATIENCE;
    *vec_push(&all->unnamed) = all->latest = own;
}

static void add_pipeline(struct pipelines *all, const struct parsed *record, struct event_ref call)
{
    static const char *const types[][2] = {{"graphics", "graphics library"},
                                           {"compute", "compute library"},
                                           {"ray tracing", "ray tracing library"}};
    const struct wire_pipeline *body = &record->body.pipeline;
    struct model *model = all->model;
    struct timebase *timebase = &all->recording->timebase;
    struct draft *draft = draft_of(all, body->number);
    unsigned flags = body->created.flags;
    bool is_library = flags & WIRE_IS_LIBRARY;
    int64_t began = timebase_convert(timebase, body->created.began);
    int64_t ended = timebase_convert(timebase, body->created.ended);
    int64_t time = flags & WIRE_HAS_CALL_ALONE ? wrapping_sub(ended, began)
                   : flags & WIRE_HAS_FEEDBACK ? (int64_t)body->created.duration
                                               : -1;
    const char *type = types[body->created.type % WIRE_PIPELINE_TYPE_COUNT][is_library];
    char *name = xformat("%s%s %" PRIu32, type, is_library ? "" : " pipeline", body->number);
    uint32_t label = label_of(all, name);
    free(name);

    struct arg args[4] = {model_int_arg(model, "pipeline", body->number),
                          model_text_arg(model, "type", type)};
    size_t count = 2;
    if (time >= 0)
        args[count++] = model_int_arg(model, "compile_time", time);
    if (flags & WIRE_HAS_FEEDBACK)
        args[count++] = model_text_arg(model, "cache", flags & WIRE_CACHE_HIT ? "hit" : "miss");
    add_instant(all, all->track, label, ended, args, count);
    vec_each (stage, &draft->stages)
        store_stage(all, body->number, stage, ended);
    store_executable(all, draft, record->ts);
    if (flags & WIRE_LACKS_STATISTICS)
        model_diagnose(model, DIAGNOSTIC(NOTE, "vulkan", "no_executable_statistics", .count = 1),
                       "a pipeline was created in a way that leaves no room to ask for its "
                       "executables' statistics");
    if (call.id)
        note_compilation(all, (struct compilation){body->number, label, .dur = time, .call = call});
    if (!is_library)
        free_draft(map_remove(&all->drafts, body->number));
}

static void name_pipeline(struct pipelines *all, const struct parsed *record)
{
    uint32_t number = record->body.pipeline.number, label = label_of(all, record->name);
    struct arg args[] = {model_int_arg(all->model, "pipeline", number),
                         model_text_arg(all->model, "debug_name", record->name)};
    add_instant(all, all->track, label, record->ts, args, COUNT_OF(args));
    vec_each (compilation, &all->unnamed)
        if (compilation->number == number)
            compilation->label = label;
}

void pipeline_record(struct process *process, const struct parsed *record, struct event_ref call)
{
    const struct wire_pipeline *body = &record->body.pipeline;
    struct pipelines *all = pipelines_of(process);
    struct view rest = record->args, payload = view_take(&rest, body->payload_size);
    switch (body->what) {
    case WIRE_SHADER_CODE:
        shader_modules_add_code(&all->modules, all->recording, all->shader_track, record, payload);
        break;
    case WIRE_SHADER_GONE:
        map_remove(&all->modules.by_number, body->number);
        break;
    case WIRE_PIPELINE_STAGE:
        add_stage(all, record, payload);
        break;
    case WIRE_PIPELINE_LIBRARY:
        add_library(all, body);
        break;
    case WIRE_PIPELINE_EXECUTABLE:
        begin_executable(all, record);
        break;
    case WIRE_PIPELINE_STATISTIC:
        add_statistic(all, record);
        break;
    case WIRE_PIPELINE_CREATED:
        add_pipeline(all, record, call);
        break;
    case WIRE_PIPELINE_NAMED:
        name_pipeline(all, record);
        break;
    default:
        break;
    }
}

void pipelines_settle(struct process *process, int64_t now)
{
    struct pipelines *all = process->pipelines;
    size_t kept = 0;
    if (!all)
        return;
    vec_each (each, &all->unnamed) {
        if (each->due > now) {
            all->unnamed.items[kept++] = *each;
            continue;
        }
        struct arg number = model_int_arg(all->model, "pipeline", each->number);
        struct event_ref span =
            model_span(all->model, &(struct event){all->track, each->label, .ts = each->ts,
                                                   .dur = each->dur, &number, 1});
        model_link(all->model, LINK_PARENT, each->call.id, each->call.ts, span.id, span.ts);
    }
    all->unnamed.count = kept;
}

void pipelines_finish(struct process *process)
{
    struct pipelines *all = process->pipelines;
    if (!all)
        return;
    pipelines_settle(process, INT64_MAX);
    shader_modules_free(&all->modules);
    interner_free(&all->entry_points);
    map_free(&all->drafts, free_draft);
    vec_free(&all->unnamed);
    free(all);
    process->pipelines = NULL;
}
