/* Reads entry points and source text out of SPIR-V, which may be any bytes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/sha256.h"

#define SPIRV_FIXED UINT32_MAX
#define SPIRV_LONGEST_TEXT (MIB - KIB) /* a report's texts end at a MiB */

struct spirv_constant {
    uint32_t value;
    uint32_t specialization; /* the id by which a pipeline may replace it, or SPIRV_FIXED */
};

struct spirv_entry {
    char *name;
    uint32_t model, function;
    struct spirv_constant local_size[3]; /* the values are 0 where it has none */
};

struct spirv_file {
    char *name; /* may be empty */
    struct buffer text; /* empty unless it is embedded */
    bool is_cut;
};

struct spirv {
    VEC(struct spirv_entry) entries;
    VEC(struct spirv_file) files; /* the first is the main one */
    const char *language; /* NULL if it does not say */
    /* Of the code without its debug information, and so the same after stripping. */
    struct sha256_text essence;
};

/* What came before a mistake is kept. Free the module either way. */
bool spirv_read(struct view code, struct spirv *module, struct error *error);
void spirv_free_files(struct spirv *module);
void spirv_free(struct spirv *module);
