/* The databases that `nvprof -o` writes. Each holds one process, and has all tables, even if empty.
 */
#pragma once

#include "import/sqlite/cupti.h"

/* What a marker, a name or overhead belongs to. */
struct nvprof_object {
    enum { OBJECT_PROCESS = 1, OBJECT_THREAD, OBJECT_DEVICE, OBJECT_CONTEXT, OBJECT_STREAM } kind;
    uint32_t ids[3]; /* process and thread; or device, context and stream */
};

void nvprof_import(struct database *database);

/* From the columns `objectKind` and `objectId`, which follow each other. */
struct nvprof_object nvprof_object(const struct scan *scan, int kind_column);
/* The track of the object's thread, or else of its process. */
uint32_t nvprof_owner(struct cupti *cupti, struct nvprof_object object);

void nvprof_read_markers(struct cupti *cupti);
