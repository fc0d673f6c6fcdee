#include "record/vulkan/shaders/modules.h"

#define LARGEST_CODE (256 * MIB)

static void free_code(void *code)
{
    if (code)
        vec_free((struct buffer *)code);
    free(code);
}

static bool embeds_source(const struct spirv *spirv)
{
    vec_each (file, &spirv->files)
        if (file->text.count)
            return true;
    return false;
}

static void add_source(struct model *model, struct event event, const struct shader *shader,
                       struct spirv_file *file, const char *found_in)
{
    struct arg args[4] = {model_int_arg(model, "shader", shader->number),
                          model_text_arg(model, "file", file->name),
                          model_text_arg(model, "source", buffer_text(&file->text))};
    event.label = model_label(model, (struct label){*file->name ? file->name : "source", "vulkan"});
    event.args = args;
    event.arg_count = 3;
    if (found_in)
        args[event.arg_count++] = model_text_arg(model, "found_in", found_in);
    model_instant(model, &event);
    if (file->is_cut)
        model_diagnose(model, DIAGNOSTIC(NOTE, "vulkan", "shader_source_cut", .count = 1),
                       "a shader's source is cut, at 1 MB for a file and 16 MB for a module");
}

static void add_sources(struct shader_search *search, struct model *model, struct event event,
                        struct shader *shader)
{
    struct spirv *spirv = &shader->spirv;
    const char *debug_path =
        embeds_source(spirv) ? NULL : shader_search_debug_module(search, spirv);
    bool found_any = false;
    vec_each (file, &spirv->files) {
        const char *path = file->text.count ? debug_path : shader_search_source(search, file);
        if (file->text.count)
            add_source(model, event, shader, file, path);
        found_any |= file->text.count > 0;
    }
    if (spirv->files.count && *spirv->files.items->name)
        shader->file = xstrdup(spirv->files.items->name);
    if (search->folders && !found_any)
        model_diagnose(model, DIAGNOSTIC(NOTE, "vulkan", "shader_source_missing", .count = 1),
                       "--shader-search-path has no debug build of a shader, and no one file that "
                       "fits its source's name%s",
                       search->is_incomplete ? ", among the first 100,000 files" : "");
}

static struct shader *shader_of(struct shader_modules *modules, struct recording *recording,
                                struct event event, uint32_t number, struct view code)
{
    struct sha256_text hash = sha256_of(code);
    struct error error;
    bool is_new;
    uint32_t index = interner_add(&modules->hashes, hash.text, sizeof hash.text, &is_new);
    if (!is_new)
        return modules->by_hash.items[index];
    struct shader *shader = *vec_push(&modules->by_hash) = NEW(struct shader);
    *shader = (struct shader){number, code.size, hash};
    if (!recording->options->shaders.reads_code)
        return shader;
    if (!spirv_read(code, &shader->spirv, &error))
        model_diagnose(recording->model, DIAGNOSTIC(WARNING, "vulkan", "bad_spirv", .count = 1),
                       "a shader module cannot be read to its end: %s", error.message);
    modules->search.folders = recording->options->shaders.folders;
    add_sources(&modules->search, recording->model, event, shader);
    spirv_free_files(&shader->spirv);
    return shader;
}

void shader_modules_add_code(struct shader_modules *modules, struct recording *recording,
                             uint32_t track, const struct parsed *record, struct view code)
{
    const struct wire_pipeline *body = &record->body.pipeline;
    if (!body->code.offset && body->code.size <= LARGEST_CODE)
        free_code(map_put(&modules->arriving, body->number, NEW(struct buffer)));
    struct buffer *whole = map_get(&modules->arriving, body->number);
    if (!whole)
        return;
    bool follows = body->code.offset == whole->count && body->code.size <= LARGEST_CODE;
    buffer_add(whole, code.at, code.size);
    if (follows && whole->count < body->code.size)
        return;
    struct event event = {track, .kind = KIND_RESOURCE, .ts = record->ts};
    if (follows)
        map_put(&modules->by_number, body->number,
                shader_of(modules, recording, event, body->number, buffer_view(whole)));
    free_code(map_remove(&modules->arriving, body->number));
}

void shader_modules_free(struct shader_modules *modules)
{
    vec_each (shader, &modules->by_hash) {
        spirv_free(&(*shader)->spirv);
        free((*shader)->file);
        free(*shader);
    }
    vec_free(&modules->by_hash);
    interner_free(&modules->hashes);
    map_free(&modules->by_number, NULL);
    map_free(&modules->arriving, free_code);
    shader_search_free(&modules->search);
}
