#include "probe/nvtx/categories.h"

#include "probe/nvtx/message.h"

struct category {
    const struct category *older;
    uint32_t number;
    uint16_t channel;
    const struct text *name;
};

static const struct category *_Atomic categories[256];

void category_set_name(uint16_t channel, uint32_t category, struct text name)
{
    struct category *added = guest_alloc(sizeof *added);
    if (!added || !(added->name = message_register(name)))
        return;
    added->number = category;
    added->channel = channel;
    const struct category *_Atomic *bucket = &categories[category % COUNT_OF(categories)];
    added->older = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &added->older, added))
        ;
}

const char *category_name(uint16_t channel, uint32_t category)
{
    const struct category *known = atomic_load(&categories[category % COUNT_OF(categories)]);
    while (known && (known->number != category || known->channel != channel))
        known = known->older;
    return known ? known->name->bytes : NULL;
}
