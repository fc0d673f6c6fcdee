#include "record/vulkan/shaders/search.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define LARGEST_MODULE (64 * MIB)

enum { MOST_PATHS = 100000 };

/* At most `limit` bytes, and only from a regular file. False if there were more, or none. */
static bool read_file(const char *path, size_t limit, struct buffer *bytes)
{
    struct stat status = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_regular = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = is_regular ? MIN((size_t)status.st_size, limit) : 0;
    if (size && !file_read_at(fd, buffer_grow(bytes, size), size, 0))
        bytes->count = 0;
    if (fd >= 0)
        close(fd);
    return bytes->count && bytes->count == (size_t)status.st_size;
}

/* False unless it is SPIR-V that names a source. Free the module either way. */
static bool read_debug_module(const char *path, struct spirv *module)
{
    struct buffer code = {0};
    struct error ignored;
    *module = (struct spirv){0};
    bool is_good = read_file(path, LARGEST_MODULE, &code) &&
                   spirv_read(buffer_view(&code), module, &ignored) && module->files.count;
    vec_free(&code);
    return is_good;
}

static void note_file(struct shader_search *search, const FTSENT *found)
{
    const char *path = *vec_push(&search->paths) = xstrdup(found->fts_path);
    struct spirv module = {0};
    bool is_new = false;
    if (strstr(found->fts_name, ".spv") && read_debug_module(path, &module))
        interner_add(&search->essences, module.essence.text, sizeof module.essence.text, &is_new);
    if (is_new)
        *vec_push(&search->debug_paths) = path;
    spirv_free(&module);
}

static void look(struct shader_search *search)
{
    if (search->has_looked || !search->folders)
        return;
    search->has_looked = true;
    FTS *walk = fts_open(search->folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (FTSENT *found; walk && !search->is_incomplete && (found = fts_read(walk));) {
        if (found->fts_info == FTS_D && found->fts_level && *found->fts_name == '.')
            fts_set(walk, found, FTS_SKIP);
        else if (found->fts_info == FTS_F || found->fts_info == FTS_SL)
            note_file(search, found);
        search->is_incomplete = search->paths.count == MOST_PATHS;
    }
    if (walk)
        fts_close(walk);
}

const char *shader_search_debug_module(struct shader_search *search, struct spirv *module)
{
    look(search);
    uint32_t index =
        interner_find(&search->essences, module->essence.text, sizeof module->essence.text);
    if (index == INTERNER_ABSENT)
        return NULL;
    struct spirv debug;
    const char *path = search->debug_paths.items[index];
    bool is_same =
        read_debug_module(path, &debug) && strcmp(debug.essence.text, module->essence.text) == 0;
    if (is_same) {
        spirv_free_files(module);
        memcpy(&module->files, &debug.files, sizeof debug.files);
        memset(&debug.files, 0, sizeof debug.files);
        module->language = debug.language;
    }
    spirv_free(&debug);
    return is_same ? path : NULL;
}

static bool starts_part(const char *path, size_t at)
{
    return !at || path[at - 1] == '/' || path[at - 1] == '\\';
}

/* How many parts they have in common at their ends. A shader may have been built on Windows. */
static size_t common_ending(const char *path, const char *name)
{
    size_t parts = 0;
    for (size_t a = strlen(path), b = strlen(name);
         a && b && path[a - 1] == (name[b - 1] == '\\' ? '/' : name[b - 1]);) {
        a--;
        b--;
        parts += starts_part(path, a) && starts_part(name, b);
    }
    return parts;
}

static bool have_same_text(const char *path, const char *other)
{
    struct buffer a = {0}, b = {0};
    read_file(path, SPIRV_LONGEST_TEXT, &a);
    read_file(other, SPIRV_LONGEST_TEXT, &b);
    bool are_same = strcmp(buffer_text(&a), buffer_text(&b)) == 0;
    vec_free(&a);
    vec_free(&b);
    return are_same;
}

const char *shader_search_source(struct shader_search *search, struct spirv_file *file)
{
    const char *best = NULL;
    size_t most = 0;
    look(search);
    vec_each (path, &search->paths) {
        size_t parts = common_ending(*path, file->name);
        if (parts > most)
            best = *path;
        else if (best && parts == most && !have_same_text(best, *path))
            best = NULL;
        most = MAX(most, parts);
    }
    if (best)
        file->is_cut = !read_file(best, SPIRV_LONGEST_TEXT, &file->text) && file->text.count;
    return file->text.count ? best : NULL;
}

void shader_search_free(struct shader_search *search)
{
    vec_each (path, &search->paths)
        free(*path);
    vec_free(&search->paths);
    interner_free(&search->essences);
    vec_free(&search->debug_paths);
}
