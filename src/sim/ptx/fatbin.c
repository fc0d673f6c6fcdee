#include "sim/ptx/fatbin.h"

#include <elf.h>
#include <zstd.h>

#define LARGEST_CODE (512 * MIB)

enum {
    ENTRY_PTX = 1,
    ENTRY_CUBIN = 2,
    PACKED_BY_LZ4 = 0x2000,
    PACKED_BY_ZSTD = 0x8000,
    MOST_EXPANSION = 1000
};

struct fatbin_header {
    uint32_t magic;
    uint16_t version, size;
    uint64_t body_size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t size;
    uint64_t padded_size;
    uint32_t packed_size, unused[2], architecture, name[2];
    uint64_t flags, unused_too, unpacked_size;
};

struct entry {
    struct entry_header header;
    struct view payload;
};

uint64_t fatbin_size(const void *header)
{
    struct fatbin_header head;
    memcpy(&head, header, sizeof head);
    return head.size + head.body_size;
}

static uint64_t take_lz4_length(struct view *in, uint64_t length)
{
    for (uint8_t more = length == 15 ? 255 : 0; more == 255; length += more)
        view_copy(in, &more, 1);
    return length;
}

static bool unpack_lz4(struct view in, struct buffer *out, size_t size)
{
    while (in.size && out->count < size) {
        uint8_t token;
        uint16_t distance;
        view_copy(&in, &token, 1);
        struct view literals = view_take(&in, take_lz4_length(&in, token >> 4));
        buffer_add(out, literals.at, literals.size);
        if (!in.size || out->count >= size)
            break;
        view_copy(&in, &distance, sizeof distance);
        uint64_t length = take_lz4_length(&in, token & 15) + 4;
        if (!distance || distance > out->count || length > size - out->count)
            return false;
        for (char *at = buffer_grow(out, length); length--; at++)
            *at = at[-distance];
    }
    return !in.bad && out->count == size;
}

static bool unpack(struct entry entry, struct buffer *out)
{
    size_t size = entry.header.unpacked_size;
    if (!(entry.header.flags & (PACKED_BY_LZ4 | PACKED_BY_ZSTD))) {
        buffer_add(out, entry.payload.at, entry.payload.size);
        return true;
    }
    struct view packed = view_take(&entry.payload, entry.header.packed_size);
    if (packed.bad || size > MIN(LARGEST_CODE, MOST_EXPANSION * packed.size))
        return false;
    if (entry.header.flags & PACKED_BY_LZ4)
        return unpack_lz4(packed, out, size);
    return ZSTD_decompress(buffer_grow(out, size), size, packed.at, packed.size) == size;
}

/* The newest that the GPU can run, or else the oldest. */
static bool suits_better(uint32_t offered, uint32_t held, uint32_t architecture)
{
    return held > architecture ? offered < held : offered > held && offered <= architecture;
}

bool fatbin_read(struct view fatbin, uint32_t architecture, struct device_code *code,
                 struct error *error)
{
    struct fatbin_header header;
    struct entry best[ENTRY_CUBIN + 1] = {0};
    *code = (struct device_code){0};
    view_copy(&(struct view){fatbin.at, fatbin.size}, &header, sizeof header);
    view_take(&fatbin, header.size);
    struct view body = view_take(&fatbin, header.body_size);
    while (body.size) {
        struct entry entry;
        view_copy(&(struct view){body.at, body.size}, &entry.header, sizeof entry.header);
        view_take(&body, MAX(entry.header.size, sizeof entry.header));
        entry.payload = view_take(&body, entry.header.padded_size);
        struct entry *held = entry.header.kind <= ENTRY_CUBIN ? &best[entry.header.kind] : best;
        if (!held->header.kind ||
            suits_better(entry.header.architecture, held->header.architecture, architecture))
            *held = entry;
    }
    if (header.magic != FATBIN_MAGIC || body.bad ||
        (best[ENTRY_PTX].header.kind && !unpack(best[ENTRY_PTX], &code->ptx)))
        return fail(error, "the program's device code is damaged");
    if (!best[ENTRY_PTX].header.kind)
        return fail(
            error,
            "the program has machine code but no PTX, which the simulator runs; rebuild it with "
            "-arch=sm_%u, or add -gencode arch=compute_%u,code=compute_%u",
            architecture, architecture, architecture);
    if (best[ENTRY_CUBIN].header.kind && !unpack(best[ENTRY_CUBIN], &code->cubin))
        code->cubin.count = 0;
    return true;
}

void device_code_free(struct device_code *code)
{
    vec_free(&code->ptx);
    vec_free(&code->cubin);
}

static struct view part_of(struct view whole, uint64_t offset, uint64_t size)
{
    view_take(&whole, offset);
    return view_take(&whole, size);
}

static Elf64_Shdr section_header(struct view cubin, const Elf64_Ehdr *file, uint64_t index)
{
    Elf64_Shdr header;
    struct view bytes = part_of(cubin, file->e_shoff + index * sizeof header, sizeof header);
    view_copy(&bytes, &header, sizeof header);
    return header;
}

static bool symbol_is_named(struct view cubin, const Elf64_Ehdr *file, uint32_t table,
                            uint32_t index, struct view name)
{
    Elf64_Shdr symbols = section_header(cubin, file, table),
               texts = section_header(cubin, file, symbols.sh_link);
    Elf64_Sym symbol;
    struct view bytes = part_of(cubin, symbols.sh_offset + index * sizeof symbol, sizeof symbol);
    view_copy(&bytes, &symbol, sizeof symbol);
    bytes = part_of(cubin, texts.sh_offset + symbol.st_name, name.size + 1);
    return bytes.at && !bytes.at[name.size] && memcmp(bytes.at, name.at, name.size) == 0;
}

/* .nv.info is a run of attributes: a form, a number, and two bytes that for a list are its size. */
uint32_t cubin_registers(struct view cubin, struct view kernel)
{
    enum { FORM_LIST = 4, REGISTER_COUNT = 0x2f };
    Elf64_Ehdr file;
    view_copy(&(struct view){cubin.at, cubin.size}, &file, sizeof file);
    for (uint64_t index = 0; index < file.e_shnum; index++) {
        Elf64_Shdr section = section_header(cubin, &file, index);
        struct view info =
            part_of(cubin, section.sh_offset,
                    section.sh_type == SHT_LOPROC && !section.sh_info ? section.sh_size : 0);
        for (uint8_t head[4]; info.size && view_copy(&info, head, sizeof head);) {
            struct view value =
                view_take(&info, head[0] == FORM_LIST ? head[2] + 256U * head[3] : 0);
            uint32_t numbers[2];
            if (head[1] == REGISTER_COUNT && view_copy(&value, numbers, sizeof numbers) &&
                symbol_is_named(cubin, &file, section.sh_link, numbers[0], kernel))
                return MIN(numbers[1], 255);
        }
        if (section.sh_type == SHT_LOPROC && !section.sh_info)
            break;
    }
    return 0;
}
