#pragma once

#include "store/writer.h"

/* If journals and merged blocks fill much of the sealed report at `path`, replaces it with a copy
 * of the blocks that count. Where that fails, the larger file stays, and is just as good. */
void store_vacuum(const struct store_writer *writer, const char *path);
