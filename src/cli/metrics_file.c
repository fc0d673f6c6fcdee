#include "cli/metrics_file.h"

#include "cli/metrics_options.h"
#include "cli/option_file.h"

enum key { ARCHITECTURE, SET_NAME, SET_ID, MULTI_PASS, KEY_COUNT };

static const char *const keys[] = {"architecture", "metric-set-name", "metric-set-id",
                                   "multi-pass-metrics", NULL};

static bool read_value(enum key key, const char *text, struct set_choice *choice,
                       struct error *error)
{
    if (key == SET_NAME || key == SET_ID)
        return metrics_read_set(text, &choice->set, error);
    choice->may_rerun = strcmp(text, "true") == 0;
    return choice->may_rerun || strcmp(text, "false") == 0 ||
           fail(error, "\"%s\" takes true or false", keys[key]);
}

static bool read_entry(struct json_file *file, const struct json_value *entry,
                       struct metrics_request *request, struct buffer *text)
{
    const struct json_value *values[KEY_COUNT + 1];
    struct error cause;
    if (entry->type != JSON_OBJECT)
        return json_file_refuse(file, json_value_place(entry),
                                "an entry is an object such as {\"architecture\": \"Ada\", "
                                "\"metric-set-name\": \"memory\"}");
    if (!option_file_members(file, entry, keys, values))
        return false;
    if (!values[ARCHITECTURE])
        return json_file_refuse(file, entry->text, "this entry has no \"architecture\"");
    if (values[SET_NAME] && values[SET_ID])
        return json_file_refuse(file, json_key_place(values[SET_ID]),
                                "give a set's name or its id, not both");
    struct set_choice *choice =
        metrics_add_choice(request, json_text(values[ARCHITECTURE], text), &cause);
    if (!choice)
        return json_file_refuse(file, json_value_place(values[ARCHITECTURE]), "%s", cause.message);
    for (enum key key = SET_NAME; key < KEY_COUNT; key++)
        if (values[key] && !read_value(key, json_text(values[key], text), choice, &cause))
            return json_file_refuse(file, json_value_place(values[key]), "%s", cause.message);
    return true;
}

bool metrics_file_read(const char *path, struct metrics_request *request, struct error *error)
{
    struct json_file file = {0};
    struct buffer text = {0};
    bool ok = json_file_open(&file, path, error);
    if (ok && file.root->type != JSON_ARRAY)
        ok = read_entry(&file, file.root, request, &text);
    else if (ok)
        json_each(entry, file.root) ok = ok && read_entry(&file, entry, request, &text);
    json_file_close(&file);
    vec_free(&text);
    return ok;
}
