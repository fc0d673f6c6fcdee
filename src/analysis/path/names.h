/* The things that time can go to: spans' names without their counters, sampled functions, gaps. */
#pragma once

#include "analysis/names.h"
#include "analysis/path/traits.h"
#include "base/map.h"
#include "store/reader.h"

enum { NAME_OTHER, NAME_LAUNCH_LATENCY, NAME_QUEUE_GAP };
enum { KIND_GAP = KIND_COUNT, KIND_SAMPLED };

#define SAMPLED_PREFIX "Other: "

struct path_name {
    const char *text;
    const char *shown; /* a kernel's is shortened */
    unsigned kind, traits;
    bool is_work;
};

struct path_names {
    struct store *store;
    VEC(struct path_name) all;
    struct interner keys;
    VEC(uint32_t) by_label; /* plus one */
    VEC(uint32_t) by_stack; /* plus one */
    struct kernel_names kernels;
    struct buffer key;
};

void path_names_init(struct path_names *names, struct store *store);
void path_names_free(struct path_names *names);

uint32_t path_name_of_span(struct path_names *names, const struct row *span, bool is_work);
/* The innermost function that is not the system's, and its caller: "parse (in load)". */
uint32_t path_name_of_stack(struct path_names *names, uint32_t stack);
/* Call it once, after the last span. */
void path_names_shorten(struct path_names *names);

const char *path_kind_name(const struct path_name *name);
