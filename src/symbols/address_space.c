#include "symbols/address_space.h"

#include <dirent.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"

static bool names_a_file(const char *path)
{
    static const char *const made_up[] = {"//anon", "/memfd:", "/anon_hugepage", "/dev/zero",
                                          "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(made_up); i++)
        if (strncmp(path, made_up[i], strlen(made_up[i])) == 0)
            return false;
    return *path == '/' || strcmp(path, "[vdso]") == 0;
}

static struct module *module_at(struct address_space *space, const char *path,
                                const struct file_identity *identity)
{
    static const char deleted[] = " (deleted)";
    if (!names_a_file(path))
        return NULL;
    size_t size = strlen(path), suffix = sizeof deleted - 1;
    size -= size > suffix && strcmp(path + size - suffix, deleted) == 0 ? suffix : 0;
    char *bare = xformat("%.*s", (int)size, path);
    struct module *module = modules_find(space->modules, bare, identity);
    free(bare);
    return module;
}

void address_space_map(struct address_space *space, struct stretch code, uint64_t file_offset,
                       const char *path, const struct file_identity *identity)
{
    struct mapping rest = {0};
    size_t kept = 0, place = 0;
    vec_each (each, &space->mappings) {
        struct mapping old = *each;
        if (old.code.start < code.end && old.code.end > code.end)
            rest = (struct mapping){{code.end, old.code.end},
                                    old.file_offset + (code.end - old.code.start),
                                    old.module};
        if (old.code.start < code.start) {
            old.code.end = MIN(old.code.end, code.start);
            place = kept + 1;
        }
        if (old.code.start < code.start || old.code.start >= code.end)
            space->mappings.items[kept++] = old;
    }
    struct mapping added[] = {{code, file_offset, module_at(space, path, identity)}, rest};
    size_t count = rest.code.end ? 2 : 1;
    space->mappings.count = kept;
    vec_extend(&space->mappings, kept + count);
    struct mapping *at = space->mappings.items + place;
    memmove(at + count, at, (kept - place) * sizeof *at);
    memcpy(at, added, count * sizeof *at);
}

void address_space_inherit(struct address_space *space, const struct address_space *parent)
{
    vec_each (mapping, &parent->mappings)
        *vec_push(&space->mappings) = *mapping;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void read_mapping(struct address_space *space, char *line, bool only_gaps)
{
    char *fields[5], *rest = NULL;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " \n", &rest)))
            return;
    if (!strchr(fields[1], 'x'))
        return;
    struct stretch code = {strtoull(line, &line, 16)};
    code.end = strtoull(line + 1, NULL, 16);
    if (only_gaps && STRETCH_HOLDING(&space->mappings, code.start))
        return;
    struct file_identity identity = {.inode = strtoull(fields[4], NULL, 10),
                                     .mapped_at = clock_ns(CLOCK_REALTIME)};
    rest += strspn(rest, " ");
    rest[strcspn(rest, "\n")] = '\0';
    address_space_map(space, code, strtoull(fields[2], NULL, 16), rest, &identity);
}

static bool read_threads_mappings(struct address_space *space, long tid, bool only_gaps)
{
    char path[64], *line = NULL;
    size_t capacity = 0;
    bool has_any = false;
    snprintf(path, sizeof path, "/proc/%d/task/%ld/maps", space->pid, tid);
    FILE *file = fopen(path, "re");
    for (; file && getline(&line, &capacity, file) > 0; has_any = true)
        read_mapping(space, line, only_gaps);
    free(line);
    if (file)
        fclose(file);
    return has_any;
}

void address_space_read(struct address_space *space, bool only_gaps)
{
    if (read_threads_mappings(space, space->pid, only_gaps))
        return;
    /* The first thread may have ended before the others. */
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/task", space->pid);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (read_threads_mappings(space, strtol(entry->d_name, NULL, 10), only_gaps))
            break;
    if (folder)
        closedir(folder);
}

static bool is_same_code(const struct mapping *a, const struct mapping *b)
{
    return a->code.start - a->file_offset == b->code.start - b->file_offset && b->module &&
           strcmp(module_path(a->module), module_path(b->module)) == 0;
}

static bool has_mappings(pid_t pid)
{
    char path[48], line[16];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    return file_first_line(path, line, sizeof line);
}

void address_space_forget_unloaded(struct address_space *space)
{
    struct address_space now = {space->modules, space->pid};
    bool had_mappings = has_mappings(space->pid);
    address_space_read(&now, false);
    /* A process that ends meanwhile cuts the list short. */
    if (had_mappings && !has_mappings(space->pid))
        now.mappings.count = 0;
    size_t kept = 0;
    vec_each (mapping, &space->mappings) {
        const struct mapping *there = STRETCH_HOLDING(&now.mappings, mapping->code.start);
        if (!now.mappings.count || !mapping->module || (there && is_same_code(mapping, there)))
            space->mappings.items[kept++] = *mapping;
    }
    space->mappings.count = kept;
    address_space_free(&now);
}

void address_space_free(struct address_space *space)
{
    vec_free(&space->mappings);
    jit_map_free(&space->jit);
}

const struct site *address_space_site(struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = STRETCH_HOLDING(&space->mappings, address);
    if (!mapping)
        return NULL;
    if (mapping->module)
        return module_site(mapping->module, address - mapping->code.start + mapping->file_offset,
                           space->pid);
    const struct site *site =
        jit_map_site(&space->jit, space->modules, space->pid, space->began, address);
    if (!site && !space->nameless)
        space->nameless = modules_plain_site(space->modules, NULL, "[jit]", 0);
    return site ? site : space->nameless;
}

void address_space_walk(struct address_space *space, struct registers *registers, bool is_at_call,
                        const struct stack_copy *stack, size_t most_frames, struct walk *walk)
{
    walk->sites.count = walk->stack_pointers.count = 0;
    walk->is_cut = true;
    walk->has_strayed = false;
    while (walk->sites.count < most_frames) {
        /* A return address may already belong to the next line, or the next function. */
        const struct site *site =
            address_space_site(space, registers->values[REGISTER_PC] - is_at_call);
        if (!site) {
            walk->has_strayed = true;
            return;
        }
        *vec_push(&walk->sites) = site;
        *vec_push(&walk->stack_pointers) = registers->values[REGISTER_SP];
        const struct unwind_rule *rule = &site->rule;
        walk->is_cut = !rule->is_outermost;
        if (!walk->is_cut || !(rule->is_known ? unwind_by_rule(rule, registers, stack)
                                              : unwind_by_frame_pointer(registers, stack)))
            return;
        is_at_call = !rule->is_signal_frame;
    }
}
