#include "analysis/tally.h"

struct tally_row *tally_find(struct tally *tally, const char *const texts[TALLY_TEXTS])
{
    tally->key.count = 0;
    for (size_t i = 0; i < TALLY_TEXTS; i++)
        buffer_add(&tally->key, texts[i] ? texts[i] : "", texts[i] ? strlen(texts[i]) + 1 : 1);
    bool is_new;
    uint32_t index = interner_add(&tally->keys, tally->key.items, tally->key.count, &is_new);
    vec_extend(&tally->rows, (size_t)index + 1);
    struct tally_row *row = &tally->rows.items[index];
    const char *kept = tally->keys.entries.items[index].bytes;
    for (size_t i = 0; is_new && i < TALLY_TEXTS; kept += strlen(kept) + 1)
        row->texts[i++] = kept;
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    const struct tally_row *a = left, *b = right;
    int order = a->sums[0] != b->sums[0] ? COMPARE(b->sums[0], a->sums[0])
                                         : COMPARE(b->sums[1], a->sums[1]);
    for (size_t i = 0; !order && i < TALLY_TEXTS; i++)
        order = strcmp(a->texts[i], b->texts[i]);
    return order;
}

double tally_sort(struct tally *tally)
{
    double total = 0;
    vec_sort(&tally->rows, compare_rows);
    vec_each (row, &tally->rows)
        total += row->sums[0];
    return total;
}

void tally_free(struct tally *tally)
{
    vec_free(&tally->rows);
    vec_free(&tally->key);
    interner_free(&tally->keys);
}
