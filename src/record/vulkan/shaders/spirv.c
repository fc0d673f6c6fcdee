#include "record/vulkan/shaders/spirv.h"

#include "base/map.h"

#define MAGIC UINT32_C(0x07230203)
#define MOST_TEXT (16 * MIB)

enum { HEADER_WORDS = 5, MOST_FILES = 256, MOST_ENTRIES = 1024, LONGEST_NAME = 4096 };

enum opcode {
    OP_SOURCE_CONTINUED = 2,
    OP_SOURCE = 3,
    OP_SOURCE_EXTENSION = 4,
    OP_NAME = 5,
    OP_MEMBER_NAME = 6,
    OP_STRING = 7,
    OP_LINE = 8,
    OP_EXTENSION = 10,
    OP_EXT_INST_IMPORT = 11,
    OP_EXT_INST = 12,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_DECORATE = 71,
    OP_NO_LINE = 317,
    OP_MODULE_PROCESSED = 330,
    OP_EXECUTION_MODE_ID = 331,
    OP_EXT_INST_WITH_FORWARD_REFS = 4433,
};

enum { MODE_LOCAL_SIZE = 17, MODE_LOCAL_SIZE_ID = 38 };
enum { DECORATION_SPEC_ID = 1, DECORATION_BUILT_IN = 11, BUILT_IN_WORKGROUP_SIZE = 25 };
enum { DEBUG_SOURCE = 35, DEBUG_SOURCE_CONTINUED = 102 };

struct reading {
    struct spirv *module;
    /* By id. Each leads to a place in the code that was checked when it was noted. */
    struct map strings, values, composites, specializations, sizes_by_id, nonsemantic_sets;
    struct map files; /* by the id of the name: an index, plus one */
    uint32_t debug_set, workgroup_size;
    size_t continued, text_size; /* the first is a file's index, plus one */
    struct buffer essence;
};

static uint32_t next_word(struct view *operands)
{
    uint32_t word;
    view_copy(operands, &word, sizeof word);
    return word;
}

static const char *next_text(struct view *operands)
{
    size_t length = operands->size ? strnlen(operands->at, operands->size) : 0;
    struct view text = view_take(operands, (length / 4 + 1) * 4);
    return text.bad ? "" : text.at;
}

/* Notes where the next `size` bytes are. */
static void note_place(struct map *places, uint32_t id, struct view *operands, size_t size)
{
    struct view place = view_take(operands, size);
    if (!place.bad)
        map_put(places, id, (void *)place.at);
}

static uint32_t word_at(const char *place, size_t index, uint32_t otherwise)
{
    if (place)
        memcpy(&otherwise, place + 4 * index, sizeof otherwise);
    return otherwise;
}

/* Gives the index plus one, or 0 if there are too many. */
static size_t file_named(struct reading *reading, uint32_t name_id)
{
    struct spirv *module = reading->module;
    size_t known = (size_t)(uintptr_t)map_get(&reading->files, name_id);
    if (known || module->files.count == MOST_FILES)
        return known;
    const char *name = map_get(&reading->strings, name_id);
    *vec_push(&module->files) =
        (struct spirv_file){xformat("%.*s", LONGEST_NAME, name ? name : "")};
    map_put(&reading->files, name_id, (void *)(uintptr_t)module->files.count);
    return module->files.count;
}

static void continue_text(struct reading *reading, const char *text)
{
    if (!reading->continued || !text)
        return;
    struct spirv_file *file = &reading->module->files.items[reading->continued - 1];
    size_t room = MIN(SPIRV_LONGEST_TEXT - file->text.count, MOST_TEXT - reading->text_size);
    size_t length = strnlen(text, room + 1);
    file->is_cut |= length > room;
    buffer_add(&file->text, text, MIN(length, room));
    reading->text_size += MIN(length, room);
}

/* A file's text may be there in both forms. The first counts. */
static void begin_text(struct reading *reading, uint32_t name_id, const char *text)
{
    size_t file = file_named(reading, name_id);
    reading->continued = file && !reading->module->files.items[file - 1].text.count ? file : 0;
    continue_text(reading, text);
}

static void read_source(struct reading *reading, struct view *operands)
{
    static const char *const languages[] = {
        NULL,   "ESSL",   "GLSL", "OpenCL C", "OpenCL C++", "HLSL", "C++ for OpenCL",
        "SYCL", "HERO-C", "NZSL", "WGSL",     "Slang",      "Zig",  "Rust"};
    uint32_t language = next_word(operands);
    if (language < COUNT_OF(languages) && !reading->module->language)
        reading->module->language = languages[language];
    next_word(operands);
    if (!operands->size)
        return;
    uint32_t name_id = next_word(operands);
    begin_text(reading, name_id, operands->size ? next_text(operands) : NULL);
}

/* True if it is of a set that has no meaning for execution. */
static bool read_extended(struct reading *reading, struct view *operands)
{
    view_take(operands, 8); /* its type and its result */
    uint32_t set = next_word(operands), instruction = next_word(operands);
    if (set == reading->debug_set && instruction == DEBUG_SOURCE) {
        uint32_t name_id = next_word(operands);
        begin_text(reading, name_id,
                   operands->size ? map_get(&reading->strings, next_word(operands)) : NULL);
    } else if (set == reading->debug_set && instruction == DEBUG_SOURCE_CONTINUED) {
        continue_text(reading, map_get(&reading->strings, next_word(operands)));
    }
    return map_get(&reading->nonsemantic_sets, set);
}

static bool read_import(struct reading *reading, struct view *operands)
{
    uint32_t id = next_word(operands);
    const char *name = next_text(operands);
    if (strcmp(name, "NonSemantic.Shader.DebugInfo.100") == 0)
        reading->debug_set = id;
    if (strncmp(name, "NonSemantic.", strlen("NonSemantic.")) != 0)
        return false;
    map_put(&reading->nonsemantic_sets, id, (void *)name);
    return true;
}

/* True if the instruction is only there for debugging. */
static bool read_debug(struct reading *reading, uint32_t opcode, struct view *operands)
{
    uint32_t id;
    switch (opcode) {
    case OP_STRING:
        id = next_word(operands);
        map_put(&reading->strings, id, (void *)next_text(operands));
        return true;
    case OP_SOURCE:
        read_source(reading, operands);
        return true;
    case OP_SOURCE_CONTINUED:
        continue_text(reading, next_text(operands));
        return true;
    case OP_LINE:
        file_named(reading, next_word(operands));
        return true;
    case OP_EXTENSION:
        return strcmp(next_text(operands), "SPV_KHR_non_semantic_info") == 0;
    case OP_EXT_INST_IMPORT:
        return read_import(reading, operands);
    case OP_EXT_INST:
    case OP_EXT_INST_WITH_FORWARD_REFS:
        return read_extended(reading, operands);
    default:
        return opcode == OP_SOURCE_EXTENSION || opcode == OP_NAME || opcode == OP_MEMBER_NAME ||
               opcode == OP_NO_LINE || opcode == OP_MODULE_PROCESSED;
    }
}

static void read_mode(struct reading *reading, struct view *operands)
{
    uint32_t function = next_word(operands), mode = next_word(operands);
    if (mode == MODE_LOCAL_SIZE_ID)
        note_place(&reading->sizes_by_id, function, operands, 12);
    if (mode != MODE_LOCAL_SIZE)
        return;
    struct view sizes = view_take(operands, 12);
    vec_each (entry, &reading->module->entries)
        for (size_t axis = 0; entry->function == function && axis < 3; axis++)
            entry->local_size[axis] =
                (struct spirv_constant){word_at(sizes.at, axis, 0), SPIRV_FIXED};
}

static void read_code(struct reading *reading, uint32_t opcode, struct view *operands)
{
    struct spirv *module = reading->module;
    if (opcode == OP_ENTRY_POINT && module->entries.count < MOST_ENTRIES) {
        uint32_t model = next_word(operands), function = next_word(operands);
        *vec_push(&module->entries) =
            (struct spirv_entry){xstrdup(next_text(operands)), model, function};
    } else if (opcode == OP_EXECUTION_MODE || opcode == OP_EXECUTION_MODE_ID) {
        read_mode(reading, operands);
    } else if (opcode == OP_DECORATE) {
        uint32_t target = next_word(operands), decoration = next_word(operands);
        if (decoration == DECORATION_SPEC_ID)
            note_place(&reading->specializations, target, operands, 4);
        else if (decoration == DECORATION_BUILT_IN &&
                 next_word(operands) == BUILT_IN_WORKGROUP_SIZE)
            reading->workgroup_size = target;
    } else if (opcode == OP_CONSTANT || opcode == OP_SPEC_CONSTANT) {
        next_word(operands);
        note_place(&reading->values, next_word(operands), operands, 4);
    } else if (opcode == OP_CONSTANT_COMPOSITE || opcode == OP_SPEC_CONSTANT_COMPOSITE) {
        next_word(operands);
        uint32_t id = next_word(operands);
        if (operands->size == 12)
            note_place(&reading->composites, id, operands, 12);
    }
}

/* A constant that is marked as the workgroup's size comes before any execution mode. */
static void resolve_local_sizes(const struct reading *reading)
{
    const char *for_all = map_get(&reading->composites, reading->workgroup_size);
    vec_each (entry, &reading->module->entries) {
        const char *ids = map_get(&reading->sizes_by_id, entry->function);
        ids = for_all && (ids || entry->local_size[0].value) ? for_all : ids;
        for (size_t axis = 0; ids && axis < 3; axis++) {
            uint32_t id = word_at(ids, axis, 0);
            entry->local_size[axis] = (struct spirv_constant){
                word_at(map_get(&reading->values, id), 0, 0),
                word_at(map_get(&reading->specializations, id), 0, SPIRV_FIXED)};
        }
    }
}

/* For SPIR-V 1.0, glslang puts its options before the text, which would shift every line. */
static void drop_preamble(struct buffer *text)
{
    static const char start[] = "// OpModuleProcessed", end[] = "\n#line 1\n";
    const char *all = buffer_text(text);
    const char *found = strncmp(all, start, strlen(start)) == 0 ? strstr(all, end) : NULL;
    if (!found)
        return;
    text->count -= (size_t)(found - all) + strlen(end);
    memmove(text->items, found + strlen(end), text->count);
}

static bool read_instructions(struct reading *reading, struct view code, struct error *error)
{
    size_t whole_size = code.size;
    struct view header = view_take(&code, sizeof(uint32_t[HEADER_WORDS]));
    if (next_word(&header) != MAGIC)
        return fail(error, "it does not begin as SPIR-V does");
    while (code.size) {
        size_t offset = whole_size - code.size;
        uint32_t first = code.size < 4 ? 0 : word_at(code.at, 0, 0), opcode = first & UINT16_MAX;
        struct view whole = view_take(&code, 4 * (uint64_t)(first >> 16)), operands = whole;
        next_word(&operands);
        if (!operands.bad && !read_debug(reading, opcode, &operands)) {
            buffer_add(&reading->essence, whole.at, whole.size);
            read_code(reading, opcode, &operands);
        }
        if (operands.bad)
            return fail(error, "the instruction at byte %zu is cut short", offset);
    }
    return true;
}

bool spirv_read(struct view code, struct spirv *module, struct error *error)
{
    struct reading reading = {module};
    *module = (struct spirv){0};
    bool is_whole = read_instructions(&reading, code, error);
    resolve_local_sizes(&reading);
    vec_each (file, &module->files)
        drop_preamble(&file->text);
    module->essence = sha256_of(buffer_view(&reading.essence));
    struct map *maps[] = {&reading.strings,     &reading.values,
                          &reading.composites,  &reading.specializations,
                          &reading.sizes_by_id, &reading.nonsemantic_sets,
                          &reading.files};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i], NULL);
    vec_free(&reading.essence);
    return is_whole;
}

void spirv_free_files(struct spirv *module)
{
    vec_each (file, &module->files) {
        free(file->name);
        vec_free(&file->text);
    }
    vec_free(&module->files);
}

void spirv_free(struct spirv *module)
{
    spirv_free_files(module);
    vec_each (entry, &module->entries)
        free(entry->name);
    vec_free(&module->entries);
}
