/* The catalog on disk: a compressed run of tagged records. */
#pragma once

#include "store/catalog.h"

enum catalog_extent {
    CATALOG_CHANGES, /* since the last write */
    CATALOG_DESCRIPTION, /* all but series and pages, which point into one file */
    CATALOG_WHOLE,
};

bool catalog_has_changes(const struct catalog *catalog);
/* Appends a catalog block, or with CATALOG_WHOLE a footer and its trailer. */
void catalog_write(struct catalog *catalog, enum catalog_extent extent, struct block_file *file,
                   struct codec *codec);

enum catalog_result { CATALOG_READ, CATALOG_DAMAGED, CATALOG_TOO_NEW };

/* Applies a catalog block or a footer. Series and pages are taken only with CATALOG_WHOLE. */
enum catalog_result catalog_read(struct catalog *catalog, enum catalog_extent extent,
                                 struct view payload, struct codec *codec);
