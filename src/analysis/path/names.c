#include "analysis/path/names.h"

#include <ctype.h>

#include "model/report.h"

/* The key holds the text. */
static uint32_t add_name(struct path_names *names, unsigned kind, bool is_work)
{
    bool is_new;
    buffer_add(&names->key, (char[]){'\0', (char)kind, (char)is_work}, 3);
    uint32_t number = interner_add(&names->keys, names->key.items, names->key.count, &is_new);
    const char *text = names->keys.entries.items[number].bytes;
    if (is_new)
        *vec_push(&names->all) = (struct path_name){
            text, text, kind, kind < KIND_COUNT ? traits_of(text, kind, is_work) : 0, is_work};
    names->key.count = 0;
    return number;
}

void path_names_init(struct path_names *names, struct store *store)
{
    static const char *const fixed[] = {[NAME_OTHER] = "Other",
                                        [NAME_LAUNCH_LATENCY] = "Launch latency",
                                        [NAME_QUEUE_GAP] = "Gap in queue"};
    *names = (struct path_names){store};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        buffer_add_text(&names->key, fixed[i]);
        add_name(names, i == NAME_OTHER ? KIND_OTHER : KIND_GAP, false);
    }
}

void path_names_free(struct path_names *names)
{
    vec_free(&names->all);
    interner_free(&names->keys);
    vec_free(&names->by_label);
    vec_free(&names->by_stack);
    kernel_names_free(&names->kernels);
    vec_free(&names->key);
}

/* As in cudaMalloc_v3020. */
static size_t size_without_version(const char *function)
{
    const char *version = strrchr(function, '_');
    bool has_one = version && version[1] == 'v' && strlen(version) >= strlen("_v3020") &&
                   isdigit((unsigned char)version[2]);
    return has_one ? (size_t)(version - function) : strlen(function);
}

uint32_t path_name_of_span(struct path_names *names, const struct row *span, bool is_work)
{
    enum { MOST_LABELS = 1 << 26 };
    size_t slot = span->label < MOST_LABELS ? (size_t)span->label * 2 + is_work : 0;
    vec_extend(&names->by_label, slot + 1);
    uint32_t *known = &names->by_label.items[slot];
    if (*known && slot && names->all.items[*known - 1].kind == span->kind)
        return *known - 1;
    const char *name = store_label(names->store, span->label).name;
    if (span->kind == KIND_RANGE) {
        range_name_add_short(&names->key, name);
        const char *shapes = strstr(buffer_text(&names->key), ", sizes = ");
        names->key.count = shapes ? (size_t)(shapes - names->key.items) : names->key.count;
    } else {
        buffer_add(&names->key, name,
                   span->kind == KIND_API ? size_without_version(name) : strlen(name));
    }
    *known = add_name(names, span->kind < KIND_COUNT ? span->kind : KIND_OTHER, is_work) + 1;
    return *known - 1;
}

static bool module_is_among(const char *module, const char *const *starts)
{
    module = strrchr(module, '/') ? strrchr(module, '/') + 1 : module;
    while (*starts && strncmp(module, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

static bool is_systems(struct store *store, const struct frame *frame)
{
    static const char *const starts[] = {"[",        "libc.",     "libc-",  "libm.",
                                         "libm-",    "ld-",       "linux-", "libpthread",
                                         "libtutti", "libstdc++", "libgcc", NULL};
    const char *module = store_string(store, frame->module);
    const char *function = store_string(store, frame->function);
    return module ? module_is_among(module, starts) : !function || *function == '[';
}

/* Nearly all of an OpenMP runtime's own time is spent waiting for the team. */
static bool is_spinning(struct store *store, const struct frame *frame)
{
    static const char *const starts[] = {"libgomp", "libomp.", "libomp-", "libiomp", NULL};
    const char *module = store_string(store, frame->module);
    return module && module_is_among(module, starts);
}

static void add_function(struct path_names *names, const struct frame *frame)
{
    struct buffer whole = {0};
    frame_add_name(&whole, names->store, frame);
    const char *text = buffer_text(&whole);
    struct view base = strchr(text, '(') ? kernel_base_name(text) : buffer_view(&whole);
    buffer_add(&names->key, base.at, base.size);
    vec_free(&whole);
}

uint32_t path_name_of_stack(struct path_names *names, uint32_t stack)
{
    struct frame leaf, frame;
    if (stack < names->by_stack.count && names->by_stack.items[stack])
        return names->by_stack.items[stack] - 1;
    if (!store_frame(names->store, stack, &leaf))
        return NAME_OTHER;
    frame = leaf;
    while (is_systems(names->store, &frame))
        if (!store_frame(names->store, frame.parent, &frame)) {
            frame = leaf;
            break;
        }
    buffer_add_text(&names->key, SAMPLED_PREFIX);
    add_function(names, &frame);
    uint32_t function = frame.function;
    unsigned traits = is_spinning(names->store, &frame) ? IS_SPINNING : 0;
    while (store_frame(names->store, frame.parent, &frame) && !is_systems(names->store, &frame))
        if (frame.function != function) {
            buffer_add_text(&names->key, " (in ");
            add_function(names, &frame);
            buffer_add_char(&names->key, ')');
            break;
        }
    vec_extend(&names->by_stack, (size_t)stack + 1);
    uint32_t name = add_name(names, KIND_SAMPLED, false);
    names->all.items[name].traits = traits;
    names->by_stack.items[stack] = name + 1;
    return name;
}

void path_names_shorten(struct path_names *names)
{
    vec_each (name, &names->all)
        if (name->kind == KIND_KERNEL)
            kernel_names_add(&names->kernels, name->text);
    kernel_names_shorten(&names->kernels);
    vec_each (name, &names->all)
        if (name->kind == KIND_KERNEL)
            name->shown = kernel_names_get(&names->kernels, name->text);
}

const char *path_kind_name(const struct path_name *name)
{
    return name->kind == KIND_GAP
               ? "gap"
               : event_kind_name(name->kind == KIND_SAMPLED ? KIND_OTHER : name->kind);
}
