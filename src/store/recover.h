#pragma once

#include "store/writer.h"

/* Replays every intact block of an unsealed or damaged report into a new writer, which the caller
 * then seals. The file is not changed. The error does not name the file. */
bool store_recover(int fd, struct store_writer *writer, struct error *error);
