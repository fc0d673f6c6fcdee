#include "symbols/symbol_table.h"

/* Of several names for one function, "read" is better than "__read" or "__libc_read". */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    size_t marks_a = strspn(a->name, "_"), marks_b = strspn(b->name, "_");
    if (a->code.start != b->code.start)
        return COMPARE(a->code.start, b->code.start);
    if (marks_a != marks_b)
        return COMPARE(marks_a, marks_b);
    size_t size_a = strcspn(a->name, "@"), size_b = strcspn(b->name, "@");
    return size_a != size_b ? COMPARE(size_a, size_b) : strcmp(a->name, b->name);
}

void symbol_table_read(struct symbol_table *table, const struct elf_file *file)
{
    Elf_Scn *section = elf_file_section(file, SHT_SYMTAB);
    section = section ? section : elf_file_section(file, SHT_DYNSYM);
    GElf_Shdr header;
    Elf_Data *data = section && gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int index = 0; data && gelf_getsym(data, index, &symbol); index++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_code = (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF;
        const char *name = is_code ? elf_strptr(file->elf, header.sh_link, symbol.st_name) : NULL;
        if (name && *name && symbol.st_size)
            *vec_push(&table->symbols) =
                (struct symbol){{symbol.st_value, symbol.st_value + symbol.st_size}, name};
    }
    vec_sort(&table->symbols, compare_symbols);
    size_t kept = 0;
    vec_each (each, &table->symbols)
        if (!kept || table->symbols.items[kept - 1].code.start != each->code.start)
            table->symbols.items[kept++] = *each;
    table->symbols.count = kept;
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *found = STRETCH_HOLDING(&table->symbols, address);
    return found ? found->name : NULL;
}
