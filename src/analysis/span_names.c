#include "analysis/span_names.h"

#include <ctype.h>

struct span_names *span_names_create(const struct analysis_input *input)
{
    struct span_names *names = NEW(struct span_names);
    names->input = input;
    return names;
}

void span_names_free(struct span_names *names)
{
    interner_free(&names->keys);
    vec_free(&names->by_key);
    arena_free(&names->arena);
    vec_free(&names->key);
    kernel_names_free(&names->kernels);
    free(names);
}

static void add_text(struct span_names *names, const struct label *label, unsigned kind)
{
    struct buffer *key = &names->key;
    bool is_short = names->input->short_names;
    if (kind == KIND_RANGE && (*label->domain || !is_short)) {
        buffer_add_text(key, label->domain);
        buffer_add_char(key, ':');
    }
    if (kind == KIND_RANGE && is_short)
        range_name_add_short(key, label->name);
    else if ((KIND_BIT(kind) & MEMORY_KINDS) && names->naming != NAMING_BARE)
        buffer_format(key, "[%s %s]", source_title(label->source), label->name);
    else
        buffer_add_text(key, label->name);
}

static void add_category(struct buffer *key, const char *source, const struct row *span)
{
    if (span->kind == KIND_RANGE) {
        buffer_add_text(key, span->flags & ROW_DETACHED ? "StartEnd" : "PushPop");
    } else if (KIND_BIT(span->kind) & MEMORY_KINDS) {
        buffer_add_text(key, "MEMORY_OPER");
    } else if (span->kind == KIND_KERNEL || span->kind == KIND_DRAW) {
        for (; *source; source++)
            buffer_add_char(key, (char)toupper((unsigned char)*source));
        buffer_add_text(key, span->kind == KIND_DRAW ? "_DRAW" : "_KERNEL");
    }
}

/* CUPTI appends the version in which a function appeared. Nsight Systems drops it only if it has
 * four characters, as in cudaMalloc_v3020. */
static const char *without_version(struct arena *arena, const char *function)
{
    size_t size = strlen(function), suffix = strlen("_v3020");
    bool has_version = size > suffix && strncmp(function + size - suffix, "_v", 2) == 0 &&
                       isdigit((unsigned char)function[size - 1]);
    return has_version ? arena_copy(arena, function, size - suffix) : function;
}

static void add_name(struct span_names *names, const char *key, unsigned kind)
{
    struct span_name *name = arena_alloc(&names->arena, sizeof *name);
    *name = (struct span_name){
        .text = key,
        .category = strchr(key, '\0') + 1,
        .shown = kind == KIND_API ? without_version(&names->arena, key) : key,
        .is_kernel = kind == KIND_KERNEL,
        .is_call = kind == KIND_API,
    };
    *vec_push(&names->by_key) = name;
}

static struct span_name *name_of_key(struct span_names *names, struct view key, unsigned kind)
{
    bool is_new;
    uint32_t number = interner_add(&names->keys, key.at, key.size, &is_new);
    if (is_new)
        add_name(names, names->keys.entries.items[number].bytes, kind);
    return names->by_key.items[number];
}

void span_name_pack(struct buffer *out, const struct span_name *name)
{
    buffer_add_varint(out, name->is_kernel ? KIND_KERNEL : name->is_call ? KIND_API : KIND_OTHER);
    buffer_add_section(out,
                       view_of(name->text, (size_t)(strchr(name->category, '\0') - name->text)));
}

struct span_name *span_names_unpack(struct span_names *names, struct view *bytes)
{
    unsigned kind = view_at_most(bytes, KIND_COUNT);
    return name_of_key(names, view_section(bytes), kind);
}

struct span_name *span_names_find(struct span_names *names, struct store *store,
                                  const struct row *span)
{
    struct label label = store_label(store, span->label);
    const char *wanted = names->input->device_source;
    if (wanted && span->kind != KIND_RANGE && strcmp(label.source, wanted) != 0)
        return NULL;
    struct buffer *key = &names->key;
    key->count = 0;
    add_text(names, &label, span->kind);
    buffer_add_char(key, '\0');
    add_category(key, names->naming == NAMING_BY_SOURCE ? label.source : "", span);

    if (names->limit && names->by_key.count >= names->limit &&
        interner_find(&names->keys, key->items, key->count) == INTERNER_ABSENT) {
        names->incomplete = true;
        return NULL;
    }
    return name_of_key(names, buffer_view(key), span->kind);
}

void span_names_shorten_kernels(struct span_names *names)
{
    if (!names->input->short_names)
        return;
    vec_each (name, &names->by_key)
        if ((*name)->is_kernel)
            kernel_names_add(&names->kernels, (*name)->text);
    kernel_names_shorten(&names->kernels);
    vec_each (name, &names->by_key)
        if ((*name)->is_kernel)
            (*name)->shown = kernel_names_get(&names->kernels, (*name)->text);
}

int span_name_compare(const struct span_name *a, const struct span_name *b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    int order = strcmp(a->text, b->text);
    return order ? order : strcmp(a->category, b->category);
}
