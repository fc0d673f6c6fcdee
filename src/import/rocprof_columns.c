#include "import/rocprof_columns.h"

#include <ctype.h>

enum { LONGEST_HEADER = 64 * KIB };

static const char *const spellings[ROCPROF_COLUMN_COUNT][2] = {
    [ROCPROF_START] = {"Start_Timestamp"},
    [ROCPROF_END] = {"End_Timestamp"},
    [ROCPROF_CORRELATION] = {"Correlation_Id"},
    [ROCPROF_PID] = {"Process_Id"},
    [ROCPROF_TID] = {"Thread_Id"},
    [ROCPROF_DOMAIN] = {"Domain"},
    [ROCPROF_FUNCTION] = {"Function"},
    [ROCPROF_AGENT] = {"Agent_Id", "GPU_Id"},
    [ROCPROF_QUEUE] = {"Queue_Id"},
    [ROCPROF_STREAM] = {"Stream_Id"},
    [ROCPROF_KERNEL] = {"Kernel_Name"},
    [ROCPROF_DISPATCH] = {"Dispatch_Id"},
    [ROCPROF_REGISTERS] = {"VGPR_Count"},
    [ROCPROF_SHARED_MEMORY] = {"LDS_Block_Size", "Group_Segment_Size"},
    [ROCPROF_SCRATCH] = {"Scratch_Size", "Private_Segment_Size"},
    [ROCPROF_WORKGROUP_X] = {"Workgroup_Size_X"},
    [ROCPROF_WORKGROUP_Y] = {"Workgroup_Size_Y"},
    [ROCPROF_WORKGROUP_Z] = {"Workgroup_Size_Z"},
    [ROCPROF_GRID_X] = {"Grid_Size_X"},
    [ROCPROF_GRID_Y] = {"Grid_Size_Y"},
    [ROCPROF_GRID_Z] = {"Grid_Size_Z"},
    [ROCPROF_DIRECTION] = {"Direction"},
    [ROCPROF_SOURCE_AGENT] = {"Source_Agent_Id"},
    [ROCPROF_DESTINATION_AGENT] = {"Destination_Agent_Id"},
    [ROCPROF_BYTES] = {"Bytes", "Size"},
    [ROCPROF_KIND] = {"Kind"},
    [ROCPROF_COUNTER] = {"Counter_Name"},
    [ROCPROF_TOTAL_DURATION] = {"TotalDurationNs"},
    [ROCPROF_WAVE_SIZE] = {"Wave_Front_Size"},
};

const char *rocprof_column_name(enum rocprof_column column)
{
    return spellings[column][0];
}

/* Only letters and digits count, in either case. */
static bool is_spelled(const char *text, const char *name)
{
    for (;; text++, name++) {
        while (*text && !isalnum((unsigned char)*text))
            text++;
        name += *name == '_';
        if (!*name || tolower((unsigned char)*text) != tolower((unsigned char)*name))
            return !*name && !*text;
    }
}

static size_t find_field(const struct csv_row *row, enum rocprof_column column)
{
    for (size_t field = 0; field < row->filled; field++)
        for (size_t i = 0; i < COUNT_OF(spellings[column]) && spellings[column][i]; i++)
            if (is_spelled(csv_field(row, field), spellings[column][i]))
                return field;
    return ROCPROF_ABSENT;
}

static enum rocprof_table classify(const size_t *fields, const char **why_unread)
{
#define HAS(column) (fields[ROCPROF_##column] != ROCPROF_ABSENT)
    int times = HAS(START) + HAS(END);
    if (HAS(TOTAL_DURATION))
        *why_unread = "a summary, which holds no events";
    else if (HAS(WAVE_SIZE))
        *why_unread = "a list of agents, which holds no events";
    else if (HAS(COUNTER) && HAS(KERNEL))
        *why_unread = "a counter collection, which Tutti does not read";
    else if (times == 1 && HAS(CORRELATION))
        *why_unread = HAS(END) ? "a trace without its Start_Timestamp column"
                               : "a trace without its End_Timestamp column";
    else if (times == 2 && (HAS(KERNEL) || HAS(DIRECTION) || HAS(FUNCTION)))
        return HAS(KERNEL) ? ROCPROF_KERNELS : HAS(DIRECTION) ? ROCPROF_COPIES : ROCPROF_CALLS;
    else if (times == 2 && (HAS(KIND) || HAS(DOMAIN)))
        *why_unread = "a trace with no Kernel_Name, Direction or Function column";
    else
        return ROCPROF_NO_TABLE;
    return ROCPROF_OTHER;
#undef HAS
}

static bool may_be_header(const char *line)
{
    return strnlen(line, LONGEST_HEADER) < LONGEST_HEADER &&
           (strcasestr(line, "stamp") || strcasestr(line, "total") || strcasestr(line, "wave") ||
            strcasestr(line, "counter"));
}

bool rocprof_read_header(const char *line, struct csv_row *row, struct rocprof_header *header)
{
    if (!may_be_header(line))
        return false;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        csv_split(row, line, *separator);
        struct rocprof_header found = {.separator = *separator, .width = row->filled};
        for (enum rocprof_column column = 0; column < ROCPROF_COLUMN_COUNT; column++)
            found.fields[column] = find_field(row, column);
        found.table =
            row->filled > 1 ? classify(found.fields, &found.why_unread) : ROCPROF_NO_TABLE;
        if (found.table != ROCPROF_NO_TABLE) {
            *header = found;
            return true;
        }
    }
    return false;
}
