/* The names under which spans appear in one table. Equal names are the same object. */
#pragma once

#include "analysis/input.h"
#include "analysis/names.h"

struct span_name {
    const char *text; /* what spans are grouped and sorted by */
    const char *category; /* a range's style, or the class of device work */
    const char *shown;
    void *group; /* for the caller's use */
    bool is_kernel, is_call;
};

enum { SPAN_NAME_SLOTS = 4096 };

enum naming {
    NAMING_STANDARD,
    NAMING_BY_SOURCE, /* kernels of different sources are in different categories */
    NAMING_BARE, /* copies and fills are named without their source */
};

struct span_names {
    const struct analysis_input *input;
    enum naming naming;
    size_t limit; /* if set, further names are left out */
    bool incomplete; /* the limit was reached */

    struct interner keys;
    VEC(struct span_name *) by_key;
    struct arena arena;
    struct buffer key;
    struct kernel_names kernels;
    struct span_name_slot {
        const struct store *store;
        uint64_t identity;
        struct span_name *name;
    } cache[SPAN_NAME_SLOTS];
};

struct span_names *span_names_create(const struct analysis_input *input);
void span_names_free(struct span_names *names);

struct span_name *span_names_find(struct span_names *names, struct store *store,
                                  const struct row *span);

/* NULL if the span is left out. */
static inline struct span_name *span_name_of(struct span_names *names, struct store *store,
                                             const struct row *span)
{
    uint64_t identity = (uint64_t)span->label << 32 | span->kind << 8 | span->flags;
    struct span_name_slot *slot = &names->cache[span->label % SPAN_NAME_SLOTS];
    if (UNLIKELY(slot->identity != identity || slot->store != store))
        *slot = (struct span_name_slot){store, identity, span_names_find(names, store, span)};
    return slot->name;
}

/* For another process's names. */
void span_name_pack(struct buffer *out, const struct span_name *name);
struct span_name *span_names_unpack(struct span_names *names, struct view *bytes);

/* If the input asks for short names, gives them to the kernels that were met. Call it once. */
void span_names_shorten_kernels(struct span_names *names);

/* By text, then by category. NULL comes first. */
int span_name_compare(const struct span_name *a, const struct span_name *b);
