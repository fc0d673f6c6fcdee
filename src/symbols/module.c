#include "symbols/module.h"

#include <inttypes.h>
#include <sys/auxv.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "symbols/symbol_table.h"

#define VDSO "[vdso]"

enum { ENTRY_CODE_SIZE = 96 };

struct module {
    struct modules *all;
    const char *path;
    struct file_identity identity;
    bool was_opened, is_readable;
    struct elf_file file, debug;
    Dwarf_CFI *frames; /* .eh_frame */
    struct symbol_table symbols;
    struct source_map sources;
    struct map sites; /* by offset */
};

static int64_t changed_at(const struct stat *status)
{
    return status->st_ctim.tv_sec * NS_PER_S + status->st_ctim.tv_nsec;
}

struct module *modules_find(struct modules *modules, const char *path,
                            const struct file_identity *identity)
{
    struct buffer key = {0};
    struct stat status;
    buffer_add_with_end(&key, path);
    buffer_add(&key, identity->build_id, identity->build_id_size);
    /* A file that is built anew often gets the inode of the old one. */
    if (!identity->build_id_size)
        buffer_format(&key, "%" PRIu64 " %" PRId64, identity->inode,
                      stat(path, &status) == 0 ? changed_at(&status) : 0);
    bool is_new;
    uint32_t index = interner_add(&modules->keys, key.items, key.count, &is_new);
    vec_free(&key);
    if (is_new)
        *vec_push(&modules->by_key) =
            xmemdup(&(struct module){modules, modules->keys.entries.items[index].bytes, *identity},
                    sizeof(struct module));
    struct module *module = modules->by_key.items[index];
    module->identity.mapped_at = MIN(module->identity.mapped_at, identity->mapped_at);
    return module;
}

const char *module_path(const struct module *module)
{
    return module->path;
}

void modules_free(struct modules *modules)
{
    vec_each (each, &modules->by_key) {
        struct module *module = *each;
        map_free(&module->sites, NULL);
        vec_free(&module->symbols.symbols);
        source_map_close(&module->sources);
        dwarf_cfi_end(module->frames);
        elf_file_close(&module->debug);
        elf_file_close(&module->file);
        free(module);
    }
    vec_free(&modules->by_key);
    vec_free(&modules->places);
    interner_free(&modules->keys);
    interner_free(&modules->names);
    demangler_free(&modules->demangler);
    arena_free(&modules->arena);
}

static bool is_the_mapped_file(const struct module *module)
{
    const struct file_identity *wanted = &module->identity;
    struct view id = elf_file_build_id(&module->file);
    if (wanted->build_id_size)
        return id.size >= wanted->build_id_size &&
               memcmp(id.at, wanted->build_id, wanted->build_id_size) == 0;
    return module->file.status.st_ino == wanted->inode &&
           changed_at(&module->file.status) <= wanted->mapped_at;
}

/* Frees the path. */
static bool try_file(struct module *module, char *path)
{
    if (elf_file_open(&module->file, path) && !is_the_mapped_file(module))
        elf_file_close(&module->file);
    free(path);
    return module->file.elf;
}

/* The kernel gives every process the same one. Its section headers come last. */
static bool open_vdso(struct module *module)
{
    const Elf64_Ehdr *head = (void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(*-int-to-ptr) */
    size_t size = head ? head->e_shoff + (size_t)head->e_shnum * head->e_shentsize : 0;
    elf_version(EV_CURRENT);
    if (head)
        module->file.elf =
            elf_memory(memcpy(arena_alloc(&module->all->arena, size), head, size), size);
    return module->file.elf;
}

static void open_module(struct module *module, pid_t pid)
{
    module->was_opened = true;
    module->is_readable =
        strcmp(module->path, VDSO) == 0
            ? open_vdso(module)
            : try_file(module, xstrdup(module->path)) ||
                  try_file(module, xformat("/proc/%d/root%s", pid, module->path)) ||
                  try_file(module, xformat("/proc/%d/exe", pid));
    if (!module->is_readable) {
        if (module->all->on_unreadable && *module->path == '/')
            module->all->on_unreadable(module->all->context, module->path);
        return;
    }
    module->frames = dwarf_getcfi_elf(module->file.elf);
    source_map_open(&module->sources, module->file.elf);
    if (!module->sources.units.count &&
        elf_file_find_debug(&module->file, module->path, module->all->debug_folders,
                            &module->debug)) {
        source_map_close(&module->sources);
        source_map_open(&module->sources, module->debug.elf);
    }
    symbol_table_read(&module->symbols, module->debug.elf ? &module->debug : &module->file);
}

static uint64_t address_of(const struct module *module, uint64_t offset)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(module->file.elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    return offset;
}

/* Without what compilers and linkers append, as in "main.cold" and "memcpy@GLIBC_2.14". */
static const char *keep_readable(struct modules *modules, const char *name)
{
    if (!name)
        return NULL;
    const char *readable = demangle_rust(&modules->demangler, name);
    if (readable)
        return interner_keep(&modules->names, readable);
    static const char *const endings[] = {"@",           ".cold",  ".part.",    ".isra.",
                                          ".constprop.", ".llvm.", ".lto_priv."};
    char *bare = xstrdup(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strstr(bare, endings[i]))
            *strstr(bare, endings[i]) = '\0';
    readable = interner_keep(&modules->names, demangle(&modules->demangler, bare));
    free(bare);
    return readable;
}

static struct site *add_site(struct modules *modules, const char *module, uint64_t address)
{
    struct site *site = arena_alloc(&modules->arena, sizeof *site);
    size_t size = modules->places.count * sizeof *modules->places.items;
    *site = (struct site){module, address, ++modules->site_count, (uint32_t)modules->places.count,
                          memcpy(arena_alloc(&modules->arena, size), modules->places.items, size)};
    modules->places.count = 0;
    return site;
}

const struct site *modules_site_at(struct modules *modules, struct place place, const char *module,
                                   uint64_t address)
{
    *vec_push(&modules->places) = place;
    return add_site(modules, module, address);
}

const struct site *modules_plain_site(struct modules *modules, const char *function,
                                      const char *module, uint64_t address)
{
    return modules_site_at(modules, (struct place){interner_keep(&modules->names, function)},
                           module, address);
}

static const struct site *describe(struct module *module, uint64_t address)
{
    struct modules *modules = module->all;
    source_map_find(&module->sources, address, &modules->places);
    vec_extend(&modules->places, 1);
    /* Unlike DWARF, a symbol has the whole name of a static C++ function. */
    const char *symbol = symbol_table_find(&module->symbols, address);
    if (symbol)
        modules->places.items[0].function = symbol;
    vec_each (place, &modules->places) {
        place->function = keep_readable(modules, place->function);
        place->file = interner_keep(&modules->names, place->file);
    }
    struct site *site = add_site(modules, module->path, address);
    if (!unwind_rule_read(&site->rule, module->frames, address, &modules->arena) &&
        module->sources.dwarf)
        unwind_rule_read(&site->rule, dwarf_getcfi(module->sources.dwarf), address,
                         &modules->arena);
    /* The dynamic linker's first instructions have no rule that says so. */
    GElf_Ehdr head;
    if (!site->rule.is_known && gelf_getehdr(module->file.elf, &head) && head.e_entry)
        site->rule.is_outermost = address - head.e_entry < ENTRY_CODE_SIZE;
    return site;
}

const struct site *module_site(struct module *module, uint64_t file_offset, pid_t pid)
{
    const struct site *site = map_get(&module->sites, file_offset);
    if (LIKELY(site))
        return site;
    if (!module->was_opened)
        open_module(module, pid);
    module->is_readable = module->is_readable && elf_file_is_intact(&module->file) &&
                          elf_file_is_intact(&module->debug);
    site = module->is_readable ? describe(module, address_of(module, file_offset))
                               : modules_plain_site(module->all, NULL, module->path, file_offset);
    map_put(&module->sites, file_offset, (void *)site);
    return site;
}
