/* The functions of an ELF file, by address. */
#pragma once

#include "base/vec.h"
#include "symbols/elf_file.h"
#include "symbols/stretch.h"

struct symbol {
    struct stretch code;
    const char *name; /* in the file */
};

struct symbol_table {
    VEC(struct symbol) symbols;
};

/* From the full table, or else from the dynamic one. */
void symbol_table_read(struct symbol_table *table, const struct elf_file *file);
/* NULL between functions: the nearest name could be that of another. */
const char *symbol_table_find(const struct symbol_table *table, uint64_t address);
