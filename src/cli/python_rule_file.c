#include "cli/python_rule_file.h"

#include "cli/option_file.h"

/* An entry of the file, or one of its functions. */
struct item {
    const struct json_value *module, *domain, *selected;
};

struct rule_reader {
    struct json_file file;
    struct python_rules *rules;
    struct buffer text;
};

static bool has_control_character(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == 0x7f || (*c == 0xc2 && c[1] < 0xa0))
            return true;
    return false;
}

bool python_is_dotted_name(const char *text)
{
    return *text && *text != '.' && text[strlen(text) - 1] != '.' && !strstr(text, "..") &&
           !strpbrk(text, " \"'()*,/:;\\") && !has_control_character(text);
}

static bool refuse_type(struct rule_reader *reader, const struct json_value *value,
                        const char *rule)
{
    static const char *const types[] = {
        [JSON_NULL] = "null",        [JSON_FALSE] = "false",     [JSON_TRUE] = "true",
        [JSON_NUMBER] = "a number",  [JSON_STRING] = "a string", [JSON_ARRAY] = "a list",
        [JSON_OBJECT] = "an object",
    };
    return json_file_refuse(&reader->file, json_value_place(value), "%s, not %s", rule,
                            types[value->type]);
}

/* `example` is NULL where any text will do. */
static bool check_name(struct rule_reader *reader, const struct json_value *value, const char *what,
                       const char *example)
{
    if (!value)
        return true;
    if (value->type != JSON_STRING) {
        reader->text.count = 0;
        buffer_format(&reader->text, "a %s is named by a string", what);
        return refuse_type(reader, value, buffer_text(&reader->text));
    }
    const char *name = json_text(value, &reader->text), *at = json_value_place(value);
    /* json_text spells a NUL out. */
    bool has_nul = strstr(name, "\\x00") && memmem(value->text, value->size, "\\u0000", 6);
    if (has_nul || has_control_character(name))
        return json_file_refuse(&reader->file, at, "the %s's name holds a control character", what);
    return !example || python_is_dotted_name(name) ||
           json_file_refuse(&reader->file, at, "a %s has a name such as %s, not '%s'", what,
                            example, name);
}

/* Overrides the module and domain that `item` has inherited. */
static bool read_item(struct rule_reader *reader, const struct json_value *object,
                      const char *selecting_key, struct item *item)
{
    /* The last two are Nsight Systems', and have no effect. */
    const char *const keys[] = {"module", "domain", selecting_key, "color", "category", NULL};
    const struct json_value *values[COUNT_OF(keys)];
    if (!option_file_members(&reader->file, object, keys, values))
        return false;
    if (values[0])
        item->module = values[0];
    if (values[1] && values[1]->type != JSON_NULL)
        item->domain = values[1];
    item->selected = values[2];
    return check_name(reader, item->module, "module", "torch.nn") &&
           check_name(reader, item->domain, "domain", NULL);
}

static char *copy_name(struct rule_reader *reader, const struct json_value *value)
{
    return value && value->size ? xstrdup(json_text(value, &reader->text)) : NULL;
}

static bool add_rule(struct rule_reader *reader, const struct json_value *whole, struct item item)
{
    if (!item.module)
        return json_file_refuse(&reader->file, json_value_place(whole), "%s",
                                item.selected
                                    ? "neither this function nor its entry has a \"module\""
                                    : "this entry has no \"module\"");
    *vec_push(reader->rules) = (struct python_rule){
        .module = copy_name(reader, item.module),
        .function = copy_name(reader, item.selected),
        .domain = copy_name(reader, item.domain),
    };
    return true;
}

static bool read_function(struct rule_reader *reader, const struct json_value *function,
                          struct item item)
{
    item.selected = function;
    if (function->type == JSON_OBJECT && !read_item(reader, function, "function", &item))
        return false;
    if (!item.selected)
        return json_file_refuse(&reader->file, function->text, "this object has no \"function\"");
    return check_name(reader, item.selected, "function", "relu or Adam.step") &&
           add_rule(reader, function, item);
}

static bool read_entry(struct rule_reader *reader, const struct json_value *entry)
{
    struct item item = {0};
    if (entry->type != JSON_OBJECT)
        return refuse_type(reader, entry, "an entry is an object such as {\"module\": \"torch\"}");
    if (!read_item(reader, entry, "functions", &item))
        return false;
    if (!item.selected) {
        bool is_comment = entry->extent > 1;
        json_each(member, entry) is_comment &= *member->key == '_';
        return is_comment || add_rule(reader, entry, item);
    }
    if (item.selected->type != JSON_ARRAY)
        return refuse_type(reader, item.selected, "\"functions\" takes a list");
    json_each(function, item.selected) if (!read_function(reader, function, item)) return false;
    return true;
}

static bool read_entries(struct rule_reader *reader, const struct json_value *root)
{
    if (root->type != JSON_ARRAY)
        return read_entry(reader, root);
    json_each(entry, root) if (!read_entry(reader, entry)) return false;
    return true;
}

bool python_rule_file_read(const char *path, struct python_rules *rules, struct error *error)
{
    struct rule_reader reader = {.rules = rules};
    size_t before = rules->count;
    bool ok = json_file_open(&reader.file, path, error) && read_entries(&reader, reader.file.root);
    if (ok && rules->count == before)
        ok = json_file_refuse(&reader.file, reader.file.root->text, "the file selects no function");
    json_file_close(&reader.file);
    vec_free(&reader.text);
    return ok;
}
