#include "symbols/source_map.h"

#include <dwarf.h>

enum { DEEPEST_SCOPE = 256 };

static int add_ranges(Dwarf_Die *die, void *index)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1 && start < end) /* the linker moves discarded code to 0 or 1 */
            *vec_push((struct code_index *)index) = (struct described_code){{start, end}, *die};
    return DWARF_CB_OK;
}

/* Not by .debug_aranges, which Clang leaves out. */
void source_map_open(struct source_map *map, Elf *elf)
{
    *map = (struct source_map){dwarf_begin_elf(elf, DWARF_C_READ, NULL)};
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         map->dwarf && dwarf_get_units(map->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(&die, &map->units);
    vec_sort(&map->units, stretch_compare);
}

static void free_index(void *index)
{
    vec_free((struct code_index *)index);
    free(index);
}

void source_map_close(struct source_map *map)
{
    vec_free(&map->units);
    map_free(&map->functions_of_unit, free_index);
    dwarf_end(map->dwarf);
}

static const struct code_index *functions_of(struct source_map *map, Dwarf_Die *unit)
{
    struct code_index *index = map_get(&map->functions_of_unit, dwarf_dieoffset(unit));
    if (!index) {
        map_put(&map->functions_of_unit, dwarf_dieoffset(unit), index = NEW(struct code_index));
        dwarf_getfuncs(unit, add_ranges, index, 0);
        vec_sort(index, stretch_compare);
    }
    return index;
}

static const char *language_of(Dwarf_Die *unit)
{
    switch (dwarf_srclang(unit)) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
        return "c";
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return "c++";
    case DW_LANG_Rust:
        return "rust";
    default:
        return NULL;
    }
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute found;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &found));
    return name && *name == '_' && (name[1] == 'Z' || name[1] == 'R') ? name
                                                                      : dwarf_diename(function);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, attribute, &found), &value);
    return value;
}

static void place_at_call(struct place *caller, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        caller->file = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
    caller->line = (uint32_t)number_of(inlined, DW_AT_call_line);
}

static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    return false;
}

void source_map_find(struct source_map *map, uint64_t address, struct places *places)
{
    const struct described_code *found = STRETCH_HOLDING(&map->units, address);
    if (!found)
        return;
    Dwarf_Die unit = found->die;
    const struct code_index *functions = functions_of(map, &unit);
    struct place place = {.language = language_of(&unit)};
    if ((found = STRETCH_HOLDING(functions, address))) {
        Dwarf_Die scope = found->die;
        place.function = name_of(&scope);
        for (int depth = 0; depth < DEEPEST_SCOPE && enter_scope(&scope, address); depth++)
            if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
                place_at_call(&place, &unit, &scope);
                *vec_push(places) = place;
                place.function = name_of(&scope);
            }
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    int number = 0;
    dwarf_lineno(line, &number);
    place.file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    place.line = (uint32_t)number;
    *vec_push(places) = place;
}
