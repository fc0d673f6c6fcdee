/* An ELF file that is mapped for reading, and the separate file with its debug information. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/view.h"

struct elf_file {
    Elf *elf; /* NULL while there is none */
    char *path;
    struct stat status;
};

bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);
/* False once someone has written over it; reading it could then crash, or give wrong names. */
bool elf_file_is_intact(const struct elf_file *file);
/* Empty if it has none. */
struct view elf_file_build_id(const struct elf_file *file);
/* The first section of that type, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, unsigned type);

/* Looks beside the file, which programs know as `path`, in the folders, which end in a NULL, and
 * where distributions put them. Only a file of the same build is taken. */
bool elf_file_find_debug(const struct elf_file *file, const char *path, char *const *folders,
                         struct elf_file *debug);
