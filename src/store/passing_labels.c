#include "store/passing_labels.h"

enum { LABELS_PER_TURN = 4096 };

static uint32_t last_label(const struct store_writer *writer)
{
    const struct dictionary_writer *labels = &writer->dictionaries[DICTIONARY_LABELS];
    return labels->forgotten + (uint32_t)labels->recent.entries.count;
}

void passing_labels_begin(struct store_writer *writer)
{
    store_flush_references(writer);
    writer->passing.first_id = last_label(writer) + 1;
}

void passing_labels_note(struct store_writer *writer, uint32_t id, bool is_passing)
{
    struct passing_labels *passing = &writer->passing;
    if (!writer->is_spool || id < passing->first_id)
        return;
    size_t index = id - passing->first_id;
    if (index >= passing->marks.count) {
        vec_extend(&passing->marks, index + 1);
        passing->marks.items[index] = is_passing;
        passing->since_turn += is_passing;
    }
    passing->marks.items[index] &= is_passing;
}

bool passing_labels_are_many(const struct store_writer *writer)
{
    return writer->passing.since_turn >= LABELS_PER_TURN;
}

void passing_labels_turn(struct store_writer *writer, int64_t now)
{
    store_flush_references(writer);
    dictionary_forget(&writer->dictionaries[DICTIONARY_LABELS]);
    *vec_push(&writer->passing.turns) =
        (struct label_turn){now, last_label(writer), writer->passing.bytes};
    writer->passing.bytes = writer->passing.since_turn = 0;
}

uint64_t passing_labels_bytes(const struct store_writer *writer, int64_t before)
{
    uint64_t bytes = 0;
    vec_each (turn, &writer->passing.turns)
        bytes += turn->ts < before ? turn->bytes : 0;
    return bytes;
}

/* Adds the page's lasting labels to the catalog anew, in a page that ends with the last of them. */
static void rewrite_page(struct store_writer *writer, struct dictionary_page page)
{
    const struct passing_labels *passing = &writer->passing;
    const bool *marks = passing->marks.items + (page.first_id - passing->first_id);
    struct dictionary_entries entries = {0};
    uint32_t first = 0, end = page.count;
    while (first < end && marks[first])
        first++;
    while (first < end && marks[end - 1])
        end--;
    if (first < end && store_read_page(writer, &page, &entries)) {
        struct dictionary_writer rest = {.forgotten = page.first_id + end - 1,
                                         .page_count = end - first};
        for (uint32_t i = first; i < end; i++)
            buffer_add_section(&rest.page, marks[i] ? view_of("", 0) : entries.entries.items[i]);
        dictionary_flush(&rest, DICTIONARY_LABELS, &writer->catalog, &writer->file, &writer->codec);
        dictionary_writer_free(&rest);
    }
    dictionary_entries_free(&entries);
}

void passing_labels_shed(struct store_writer *writer, int64_t before)
{
    struct passing_labels *passing = &writer->passing;
    size_t old = 0;
    while (old < passing->turns.count && passing->turns.items[old].ts < before)
        old++;
    if (!old)
        return;
    uint32_t last_id = passing->turns.items[old - 1].last_id;
    __typeof__(writer->catalog.pages[0]) pages = writer->catalog.pages[DICTIONARY_LABELS];
    memset(&writer->catalog.pages[DICTIONARY_LABELS], 0, sizeof pages);
    vec_each (page, &pages) {
        if (page->first_id >= passing->first_id && page->first_id <= last_id)
            rewrite_page(writer, *page);
        else
            *vec_push(&writer->catalog.pages[DICTIONARY_LABELS]) = *page;
    }
    vec_free(&pages);
    vec_remove_first(&passing->marks, last_id + 1 - passing->first_id);
    vec_remove_first(&passing->turns, old);
    passing->first_id = last_id + 1;
}
