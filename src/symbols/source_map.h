/* From an address to its source lines and the functions inlined there, by DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/vec.h"
#include "symbols/stretch.h"

/* A place in the source. Any of its texts may be NULL. */
struct place {
    const char *function, *file, *language;
    uint32_t line;
};

struct places {
    struct place *items;
    size_t count, capacity;
};

struct described_code {
    struct stretch code;
    Dwarf_Die die;
};

struct code_index {
    struct described_code *items;
    size_t count, capacity;
};

struct source_map {
    Dwarf *dwarf; /* NULL if the file has none */
    struct code_index units;
    struct map functions_of_unit; /* each a code_index, made when it is first needed */
};

void source_map_open(struct source_map *map, Elf *elf);
void source_map_close(struct source_map *map);
/* Adds the function, and then those inlined into it. Names are as the linker has them. */
void source_map_find(struct source_map *map, uint64_t address, struct places *places);
