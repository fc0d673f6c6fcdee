/* The reports that sum up spans by name. Columns and order are those of Nsight Systems. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/reports.h"
#include "analysis/span_groups.h"

#define TIME_COLUMNS(count_name) \
    {"Time (%)", COLUMN_PERCENT, 0, "share of the table's total, not of the run"}, \
        {"Total Time (ns)", COLUMN_NS, 0, "sum of the durations"}, \
        {count_name, COLUMN_COUNT, 0, "how many there were"}, \
        STATISTIC_COLUMNS("", "ns", COLUMN_NS, 0, 0, "duration")

#define KERNEL_COLUMN \
    { \
        "Name", COLUMN_TEXT, 0, "the kernel" \
    }
#define OPERATION_COLUMN \
    { \
        "Operation", COLUMN_TEXT, 0, "the kind of copy or fill, after its API" \
    }

enum { MOST_COLUMNS = 11, DIMENSIONS_TEXT = 64 };

static struct cell dimensions_cell(const int64_t sizes[3], char text[DIMENSIONS_TEXT])
{
    snprintf(text, DIMENSIONS_TEXT, "%4" PRId64 " %4" PRId64 " %4" PRId64, sizes[0], sizes[1],
             sizes[2]);
    return cell_text(sizes[0] == NO_VALUE ? NULL : text);
}

/* A column between the statistics and the name is the category, unless there are dimensions. */
static void run_sum(const struct span_grouping *grouping, const struct column *columns,
                    size_t count, const struct analysis_input *input, struct table_sink *sink)
{
    struct span_groups groups;
    span_groups_compute(&groups, input, grouping);
    sink->begin(sink, columns, count);
    vec_each (each, &groups.groups.all) {
        const struct span_group *group = *each;
        struct cell cells[MOST_COLUMNS], *cell = cells;
        if (grouping->measure != MEASURE_BYTES)
            *cell++ =
                cell_real(groups.total > 0 ? 100 * (double)group->values.sum / groups.total : 0);
        *cell++ = cell_int(distribution_total(&group->values));
        *cell++ = cell_int((int64_t)group->values.count);
        cell = add_statistics(cell, &group->values);
        *cell = cell_text(group->name->category);
        char texts[2][DIMENSIONS_TEXT];
        for (size_t i = 0; group->dimensions && i < COUNT_OF(texts); i++)
            cell[i] = dimensions_cell(group->dimensions + 3 * i, texts[i]);
        cells[count - 1] = cell_text(group->name->shown);
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    span_groups_free(&groups);
}

void report_nvtx_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        TIME_COLUMNS("Instances"),
        {"Style", COLUMN_TEXT, 5, STYLE_HELP},
        {"Range", COLUMN_TEXT, 0, RANGE_HELP},
    };
    run_sum(&(struct span_grouping){KIND_BIT(KIND_RANGE)}, columns, COUNT_OF(columns), input, sink);
}

static const struct column call_columns[] = {
    TIME_COLUMNS("Num Calls"),
    {"Name", COLUMN_TEXT, 0, "the function"},
};

void report_api_sum(const struct analysis_input *input, struct table_sink *sink)
{
    run_sum(&(struct span_grouping){KIND_BIT(KIND_API)}, call_columns, COUNT_OF(call_columns),
            input, sink);
}

void report_osrt_sum(const struct analysis_input *input, struct table_sink *sink)
{
    run_sum(&(struct span_grouping){KIND_BIT(KIND_OS)}, call_columns, COUNT_OF(call_columns), input,
            sink);
}

void report_library_sum(const struct analysis_input *input, struct table_sink *sink)
{
    run_sum(&(struct span_grouping){KIND_BIT(KIND_LIBRARY)}, call_columns, COUNT_OF(call_columns),
            input, sink);
}

void report_gpu_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        TIME_COLUMNS("Instances"),
        {"Category", COLUMN_TEXT, 5,
         "MEMORY_OPER, or the API and KERNEL or DRAW, as in CUDA_KERNEL"},
        {"Operation", COLUMN_TEXT, 0, "the kernel or draw, or the kind of copy or fill"},
    };
    run_sum(&(struct span_grouping){WORK_KINDS, .naming = NAMING_BY_SOURCE}, columns,
            COUNT_OF(columns), input, sink);
}

void report_gpu_kern_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {TIME_COLUMNS("Instances"), KERNEL_COLUMN};
    run_sum(&(struct span_grouping){KIND_BIT(KIND_KERNEL)}, columns, COUNT_OF(columns), input,
            sink);
}

void report_gpu_kern_gb_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        TIME_COLUMNS("Instances"),
        {"GridXYZ", COLUMN_DIMENSIONS, 0, "blocks along each axis"},
        {"BlockXYZ", COLUMN_DIMENSIONS, 0, "threads in a block, along each axis"},
        KERNEL_COLUMN,
    };
    run_sum(&(struct span_grouping){KIND_BIT(KIND_KERNEL), MEASURE_TIME_BY_DIMENSIONS}, columns,
            COUNT_OF(columns), input, sink);
}

void report_gpu_mem_time_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {TIME_COLUMNS("Count"), OPERATION_COLUMN};
    run_sum(&(struct span_grouping){MEMORY_KINDS}, columns, COUNT_OF(columns), input, sink);
}

void report_gpu_mem_size_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Total (MB)", COLUMN_BYTES, 0, "sum of the sizes; a megabyte is 1,000,000 bytes"},
        {"Count", COLUMN_COUNT, 0, "how many had a known size"},
        STATISTIC_COLUMNS("", "MB", COLUMN_BYTES, 0, 0, "size"),
        OPERATION_COLUMN,
    };
    run_sum(&(struct span_grouping){MEMORY_KINDS, MEASURE_BYTES}, columns, COUNT_OF(columns), input,
            sink);
}

void report_mpi_event_sum(const struct analysis_input *input, struct table_sink *sink)
{
    struct analysis_input of_mpi = *input;
    of_mpi.device_source = "mpi";
    run_sum(&(struct span_grouping){COMMUNICATION_KINDS | KIND_BIT(KIND_LIBRARY)}, call_columns,
            COUNT_OF(call_columns), &of_mpi, sink);
}

/* Most messages are far below the thousandth of a megabyte that CSV and JSON would give. */
void report_mpi_msg_size_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Total (B)", COLUMN_COUNT, 0, "sum of the sizes, in bytes"},
        {"Count", COLUMN_COUNT, 0, "how many had a known size"},
        STATISTIC_COLUMNS("", "B", COLUMN_COUNT, 0, 0, "size"),
        {"Name", COLUMN_TEXT, 0, "the function that began the transfer"},
    };
    struct analysis_input of_mpi = *input;
    of_mpi.device_source = "mpi";
    run_sum(&(struct span_grouping){COMMUNICATION_KINDS | KIND_BIT(KIND_LIBRARY), MEASURE_BYTES,
                                    .counts_instants = true},
            columns, COUNT_OF(columns), &of_mpi, sink);
}
