/* Finding the header of one of rocprofv3's CSV tables. Its columns differ between versions. */
#pragma once

#include "import/csv.h"

enum rocprof_column {
    ROCPROF_START,
    ROCPROF_END,
    ROCPROF_CORRELATION,
    ROCPROF_PID,
    ROCPROF_TID,
    ROCPROF_DOMAIN,
    ROCPROF_FUNCTION,
    ROCPROF_AGENT,
    ROCPROF_QUEUE,
    ROCPROF_STREAM,
    ROCPROF_KERNEL,
    ROCPROF_DISPATCH,
    ROCPROF_REGISTERS,
    ROCPROF_SHARED_MEMORY,
    ROCPROF_SCRATCH,
    ROCPROF_WORKGROUP_X,
    ROCPROF_WORKGROUP_Y,
    ROCPROF_WORKGROUP_Z,
    ROCPROF_GRID_X,
    ROCPROF_GRID_Y,
    ROCPROF_GRID_Z,
    ROCPROF_DIRECTION,
    ROCPROF_SOURCE_AGENT,
    ROCPROF_DESTINATION_AGENT,
    ROCPROF_BYTES,
    ROCPROF_KIND,
    ROCPROF_COUNTER,
    ROCPROF_TOTAL_DURATION,
    ROCPROF_WAVE_SIZE,
    ROCPROF_COLUMN_COUNT,
};

enum rocprof_table {
    ROCPROF_NO_TABLE,
    ROCPROF_CALLS,
    ROCPROF_KERNELS,
    ROCPROF_COPIES,
    ROCPROF_OTHER
};

#define ROCPROF_ABSENT SIZE_MAX

struct rocprof_header {
    enum rocprof_table table;
    const char *why_unread; /* of ROCPROF_OTHER */
    char separator;
    size_t width;
    size_t fields[ROCPROF_COLUMN_COUNT]; /* by column */
};

/* Changes `header` only if the line is one. `row` is scratch space. */
bool rocprof_read_header(const char *line, struct csv_row *row, struct rocprof_header *header);
const char *rocprof_column_name(enum rocprof_column column);
