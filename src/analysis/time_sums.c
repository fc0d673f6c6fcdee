/* The reports that sum up spans by name. Columns and order are those of Nsight Systems. */
#include "analysis/reports.h"
#include "analysis/span_groups.h"

struct time_sum {
    struct span_grouping grouping;
    const char *count_column, *name_column;
    bool has_style; /* which then follows the name in the key, after a NUL */
};

static void run_time_sum(const struct time_sum *sum, const struct analysis_input *input,
                         struct table_sink *sink)
{
    struct column columns[] = {
        {"Time (%)", COLUMN_PERCENT, 0},
        {"Total Time (ns)", COLUMN_NS, 0},
        {sum->count_column, COLUMN_COUNT, 0},
        {"Avg (ns)", COLUMN_NS, 1},
        {"Med (ns)", COLUMN_NS, 0},
        {"Min (ns)", COLUMN_NS, 3},
        {"Max (ns)", COLUMN_NS, 2},
        {"StdDev (ns)", COLUMN_NS, 4},
        {"Style", COLUMN_TEXT, 5},
        {sum->name_column, COLUMN_TEXT, 0},
    };
    size_t count = COUNT_OF(columns) - !sum->has_style;
    columns[count - 1] = columns[COUNT_OF(columns) - 1];

    struct span_groups groups;
    span_groups_compute(&groups, input, &sum->grouping);
    sink->begin(sink, columns, count);
    vec_each (group, &groups.groups) {
        const struct distribution *durations = &group->durations;
        struct cell cells[COUNT_OF(columns)] = {
            cell_real(groups.total > 0 ? 100 * (double)durations->sum / groups.total : 0),
            cell_int(distribution_total(durations)),
            cell_int((int64_t)durations->count),
            cell_real(distribution_mean(durations)),
            cell_real(distribution_median(durations)),
            cell_int(durations->min),
            cell_int(durations->max),
            cell_real(distribution_deviation(durations)),
            cell_text(sum->has_style ? strchr(group->key, '\0') + 1 : NULL),
        };
        cells[count - 1] = cell_text(group->key);
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    span_groups_free(&groups);
}

static void add_range_key(struct buffer *key, const struct label *label, const struct row *row)
{
    buffer_add_text(key, label->domain);
    buffer_add_char(key, ':');
    buffer_add(key, label->name, strlen(label->name) + 1);
    buffer_add_text(key, row->flags & ROW_DETACHED ? "StartEnd" : "PushPop");
}

static void add_name_key(struct buffer *key, const struct label *label, const struct row *row)
{
    (void)row;
    buffer_add_text(key, label->name);
}

static void add_operation_key(struct buffer *key, const struct label *label, const struct row *row)
{
    (void)row;
    buffer_format(key, "[%s %s]", source_title(label->source), label->name);
}

void report_nvtx_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct time_sum sum = {
        {KIND_BIT(KIND_RANGE), add_range_key, 0}, "Instances", "Range", true};
    run_time_sum(&sum, input, sink);
}

void report_api_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct time_sum sum = {
        {KIND_BIT(KIND_API), add_name_key, 0}, "Num Calls", "Name", false};
    run_time_sum(&sum, input, sink);
}

void report_gpu_kern_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct time_sum sum = {
        {KIND_BIT(KIND_KERNEL), add_name_key, 0}, "Instances", "Name", false};
    run_time_sum(&sum, input, sink);
}

void report_gpu_mem_time_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct time_sum sum = {
        {MEMORY_KINDS, add_operation_key, 0}, "Count", "Operation", false};
    run_time_sum(&sum, input, sink);
}
