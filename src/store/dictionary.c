#include "store/dictionary.h"

#define REMEMBERED_BYTES (16 * MIB)
#define LARGEST_PAGE (64 * MIB)

void dictionary_forget(struct dictionary_writer *dictionary)
{
    dictionary->forgotten += (uint32_t)dictionary->recent.entries.count;
    interner_free(&dictionary->recent);
}

uint32_t dictionary_add(struct dictionary_writer *dictionary, struct view entry)
{
    if (dictionary->recent.bytes_held > REMEMBERED_BYTES)
        dictionary_forget(dictionary);
    bool is_new;
    uint32_t number = interner_add(&dictionary->recent, entry.at, entry.size, &is_new);
    if (is_new) {
        buffer_add_section(&dictionary->page, entry);
        dictionary->page_count++;
    }
    return dictionary->forgotten + number + 1;
}

struct view dictionary_recall(const struct dictionary_writer *dictionary, uint32_t id)
{
    uint32_t number = id - dictionary->forgotten - 1;
    if (number >= dictionary->recent.entries.count)
        return view_of("", 0);
    const struct interned *entry = &dictionary->recent.entries.items[number];
    return view_of(entry->bytes, entry->size);
}

void dictionary_flush(struct dictionary_writer *dictionary, enum dictionary_kind kind,
                      struct catalog *catalog, struct block_file *file, struct codec *codec)
{
    if (!dictionary->page_count)
        return;
    uint32_t last_id = dictionary->forgotten + (uint32_t)dictionary->recent.entries.count;
    struct dictionary_page page = {.first_id = last_id - dictionary->page_count + 1,
                                   .count = dictionary->page_count};
    struct buffer payload = {0};
    buffer_add_varint(&payload, kind);
    buffer_add_varint(&payload, page.first_id);
    buffer_add_varint(&payload, page.count);
    codec_pack(codec, &payload, buffer_view(&dictionary->page));
    page.offset = block_append(file, BLOCK_DICTIONARY, 0, buffer_view(&payload));
    *vec_push(&catalog->pages[kind]) = page;
    vec_free(&payload);
    dictionary->page.count = 0;
    dictionary->page_count = 0;
}

void dictionary_writer_free(struct dictionary_writer *dictionary)
{
    interner_free(&dictionary->recent);
    vec_free(&dictionary->page);
}

bool dictionary_decode_head(struct view *in, enum dictionary_kind *kind,
                            struct dictionary_page *page)
{
    *kind = view_at_most(in, DICTIONARY_COUNT - 1);
    page->first_id = view_at_most(in, UINT32_MAX);
    page->count = view_at_most(in, DICTIONARY_PAGE_BYTES);
    return !in->bad;
}

bool dictionary_decode(struct codec *codec, struct view in, struct dictionary_entries *out)
{
    enum dictionary_kind kind;
    struct dictionary_page page;
    if (!dictionary_decode_head(&in, &kind, &page) ||
        !codec_unpack(codec, &in, &out->bytes, LARGEST_PAGE))
        return false;
    struct view bytes = buffer_view(&out->bytes);
    for (uint32_t i = 0; i < page.count; i++) {
        struct view entry = view_section(&bytes);
        *vec_push(&out->entries) = entry;
    }
    return !bytes.bad;
}

void dictionary_entries_free(struct dictionary_entries *entries)
{
    vec_free(&entries->bytes);
    vec_free(&entries->entries);
}
