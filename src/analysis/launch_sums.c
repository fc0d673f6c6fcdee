/* The reports that join device work to its launch calls, and to the ranges around those. */
#include "analysis/groups.h"
#include "analysis/launches.h"
#include "analysis/reports.h"

enum { MOST_COLUMNS = 27 };

struct launch_sum {
    struct launch_visitor visitor; /* its context is the groups */
    size_t group_size, distribution_count;
    int (*compare)(const void *left, const void *right);
    void (*fill_row)(struct cell *cell, const void *group);
    const struct column *columns;
    size_t column_count;
};

static void run_sum(const struct launch_sum *sum, const struct analysis_input *input,
                    struct table_sink *sink)
{
    struct span_names *names = span_names_create(input);
    struct groups groups = {sum->group_size, sum->distribution_count};
    struct launch_visitor visitor = sum->visitor;
    visitor.context = &groups;
    do
        launches_walk(names, &visitor);
    while (groups_end_pass(&groups));
    span_names_shorten_kernels(names);
    vec_sort(&groups.all, sum->compare);

    sink->begin(sink, sum->columns, sum->column_count);
    vec_each (group, &groups.all) {
        struct cell cells[MOST_COLUMNS];
        sum->fill_row(cells, *group);
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    groups_free(&groups);
    span_names_free(names);
}

/* `origin` is the call's name or the range's, and may be NULL. */
struct launch_key {
    const struct span_name *origin, *kernel;
    int64_t pid, tid, device;
};

static struct launch_key key_of(const struct launch *launch, const struct span_name *origin,
                                int64_t device)
{
    const struct track *caller = launch->call_track;
    return (struct launch_key){origin, launch->work_name, caller ? caller->pid : NO_VALUE,
                               caller ? caller->tid : NO_VALUE, device};
}

static int compare_threads(const struct launch_key *a, const struct launch_key *b)
{
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
}

enum phase { PHASE_TOTAL, PHASE_CALL, PHASE_QUEUE, PHASE_KERNEL, PHASE_COUNT };

struct execution_group {
    struct distribution phases[PHASE_COUNT];
    struct launch_key key;
};

static void add_execution(void *groups, const struct launch *launch)
{
    struct launch_key key = key_of(launch, launch->call_name, launch->work_track->device);
    struct execution_group *group = groups_find(groups, &key, sizeof key);
    group->key = key;
    const struct row *call = launch->call, *kernel = launch->work;
    int64_t end = MAX(row_end(call), row_end(kernel));
    distribution_add(&group->phases[PHASE_TOTAL], wrapping_sub(end, call->ts));
    distribution_add(&group->phases[PHASE_CALL], call->dur);
    if (kernel->ts >= row_end(call))
        distribution_add(&group->phases[PHASE_QUEUE], wrapping_sub(kernel->ts, row_end(call)));
    distribution_add(&group->phases[PHASE_KERNEL], kernel->dur);
}

static int compare_executions(const void *left, const void *right)
{
    const struct execution_group *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(distribution_mean(&b->phases[PHASE_TOTAL]),
                        distribution_mean(&a->phases[PHASE_TOTAL]));
    order = order ? order : compare_threads(&a->key, &b->key);
    order = order ? order : COMPARE(a->key.device, b->key.device);
    order = order ? order : span_name_compare(a->key.origin, b->key.origin);
    return order ? order : span_name_compare(a->key.kernel, b->key.kernel);
}

static void fill_execution(struct cell *cell, const void *filled)
{
    const struct execution_group *group = filled;
    *cell++ = cell_if_known(group->key.pid);
    *cell++ = cell_if_known(group->key.tid);
    *cell++ = cell_if_known(group->key.device);
    *cell++ = cell_int((int64_t)group->phases[PHASE_TOTAL].count);
    *cell++ = cell_int((int64_t)group->phases[PHASE_QUEUE].count);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        cell = add_statistics(cell, &group->phases[phase]);
    *cell++ = cell_text(group->key.origin ? group->key.origin->shown : NULL);
    *cell = cell_text(group->key.kernel->shown);
}

void report_kern_exec_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"PID", COLUMN_PLAIN, 5, "the process that launched the kernel"},
        {"TID", COLUMN_PLAIN, 1, "the thread that did"},
        {"DevId", COLUMN_PLAIN, 2, "the device that ran it"},
        {"Count", COLUMN_COUNT, 0, "launches"},
        {"QCount", COLUMN_COUNT, 3, "those whose kernel did not start before the call returned"},
        STATISTIC_COLUMNS("T", "ns", COLUMN_NS, 5, 0,
                          "time from the call's start to the later end"),
        STATISTIC_COLUMNS("A", "ns", COLUMN_NS, 6, 0, "duration of the call"),
        STATISTIC_COLUMNS("Q", "ns", COLUMN_NS, 6, 0, "wait between call and kernel, among QCount"),
        STATISTIC_COLUMNS("K", "ns", COLUMN_NS, 6, 0, "duration of the kernel"),
        {"API Name", COLUMN_TEXT, 4, "the function that launched it"},
        {"Kernel Name", COLUMN_TEXT, 0, "the kernel"},
    };
    static const struct launch_sum sum = {
        .visitor = {KIND_BIT(KIND_KERNEL), .launch = add_execution},
        .group_size = sizeof(struct execution_group),
        .distribution_count = PHASE_COUNT,
        .compare = compare_executions,
        .fill_row = fill_execution,
        .columns = columns,
        .column_count = COUNT_OF(columns),
    };
    run_sum(&sum, input, sink);
}

struct range_kernel_group {
    struct distribution durations;
    struct launch_key key;
    int64_t range_count, kernel_count;
    uint64_t last_range, last_kernel; /* the serials that were counted last */
};

static void add_kernel_to(struct groups *groups, const struct launch *launch,
                          const struct launching_range *range)
{
    struct launch_key key = key_of(launch, range ? range->name : NULL, NO_VALUE);
    struct range_kernel_group *group = groups_find(groups, &key, sizeof key);
    distribution_add(&group->durations, launch->work->dur);
    if (groups->is_repeat)
        return;
    group->key = key;
    group->kernel_count += launch->serial != group->last_kernel;
    group->last_kernel = launch->serial;
    if (range && range->serial > group->last_range) {
        group->range_count++;
        group->last_range = range->serial;
    }
}

static void add_range_kernel(void *groups, const struct launch *launch)
{
    if (!launch->ranges.count)
        add_kernel_to(groups, launch, NULL);
    vec_each (range, &launch->ranges)
        add_kernel_to(groups, launch, *range);
}

static int compare_range_kernels(const void *left, const void *right)
{
    const struct range_kernel_group *a = *(void *const *)left, *b = *(void *const *)right;
    int order = span_name_compare(a->key.origin, b->key.origin);
    order = order ? order : compare_threads(&a->key, &b->key);
    order = order ? order : COMPARE(b->durations.sum, a->durations.sum);
    return order ? order : span_name_compare(a->key.kernel, b->key.kernel);
}

static void fill_range_kernel(struct cell *cell, const void *filled)
{
    const struct range_kernel_group *group = filled;
    const struct span_name *range = group->key.origin;
    *cell++ = cell_text(range ? range->shown : NULL);
    *cell++ = cell_text(range ? range->category : NULL);
    *cell++ = cell_if_known(group->key.pid);
    *cell++ = cell_if_known(group->key.tid);
    *cell++ = cell_int(group->range_count);
    *cell++ = cell_int(group->kernel_count);
    *cell++ = cell_int(distribution_total(&group->durations));
    *add_statistics(cell, &group->durations) = cell_text(group->key.kernel->shown);
}

void report_nvtx_kern_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"NVTX Range", COLUMN_TEXT, 0, RANGE_HELP "; empty for kernels outside all ranges"},
        {"Style", COLUMN_TEXT, 9, STYLE_HELP},
        {"PID", COLUMN_PLAIN, 4, "the process that launched the kernel; empty without the call"},
        {"TID", COLUMN_PLAIN, 1, "the thread that did"},
        {"NVTX Inst", COLUMN_COUNT, 3, "instances of the range that launched this kernel"},
        {"Kern Inst", COLUMN_COUNT, 0, "runs of the kernel"},
        {"Total Time (ns)", COLUMN_NS, 0, "sum of the kernel's durations"},
        STATISTIC_COLUMNS("", "ns", COLUMN_NS, 4, 2, "duration of the kernel"),
        {"Kernel Name", COLUMN_TEXT, 0, "the kernel"},
    };
    static const struct launch_sum sum = {
        .visitor = {KIND_BIT(KIND_KERNEL), .wants_ranges = true, .wants_unlaunched = true,
                    .launch = add_range_kernel},
        .group_size = sizeof(struct range_kernel_group),
        .distribution_count = 1,
        .compare = compare_range_kernels,
        .fill_row = fill_range_kernel,
        .columns = columns,
        .column_count = COUNT_OF(columns),
    };
    run_sum(&sum, input, sink);
}

struct projection_group {
    struct distribution projected;
    const struct span_name *name;
    int64_t range_time, work_count, levels, children;
};

static void add_projection(void *context, const struct launching_range *range)
{
    struct groups *groups = context;
    struct projection_group *group = groups_find(groups, &range->name, sizeof range->name);
    distribution_add(&group->projected, wrapping_sub(range->work_end, range->work_ts));
    if (groups->is_repeat)
        return;
    group->name = range->name;
    group->range_time = wrapping_add(group->range_time, wrapping_sub(range->end, range->ts));
    group->work_count += range->work_count;
    group->levels += range->level;
    group->children += range->children;
}

static int compare_projections(const void *left, const void *right)
{
    const struct projection_group *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->projected.sum, a->projected.sum);
    return order ? order : span_name_compare(a->name, b->name);
}

static void fill_projection(struct cell *cell, const void *filled)
{
    const struct projection_group *group = filled;
    double count = (double)group->projected.count;
    *cell++ = cell_text(group->name->shown);
    *cell++ = cell_text(group->name->category);
    *cell++ = cell_int(distribution_total(&group->projected));
    *cell++ = cell_int(group->range_time);
    *cell++ = cell_int((int64_t)group->projected.count);
    cell = add_statistics(cell, &group->projected);
    *cell++ = cell_int(group->work_count);
    *cell++ = cell_real((double)group->work_count / count);
    *cell++ = cell_real((double)group->levels / count);
    *cell = cell_real((double)group->children / count);
}

void report_nvtx_gpu_proj_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Range", COLUMN_TEXT, 0, RANGE_HELP},
        {"Style", COLUMN_TEXT, 12, STYLE_HELP},
        {"Total Proj Time (ns)", COLUMN_NS, 0, "sum of the projections' lengths"},
        {"Total Range Time (ns)", COLUMN_NS, 2, "sum of the same ranges' durations on the host"},
        {"Range Instances", COLUMN_COUNT, 0, "instances that launched work"},
        STATISTIC_COLUMNS("Proj ", "ns", COLUMN_NS, 4, 1, "length of a projection"),
        {"Total GPU Ops", COLUMN_COUNT, 3, "kernels, copies and fills that they launched"},
        {"Avg GPU Ops", COLUMN_COUNT, 9, "the same, for one instance"},
        {"Avg Range Lvl", COLUMN_COUNT, 10, "mean nesting level, from 0"},
        {"Avg Num Child", COLUMN_COUNT, 11, "mean number of direct children that launched work"},
    };
    static const struct launch_sum sum = {
        .visitor = {WORK_KINDS, .wants_ranges = true, .range = add_projection},
        .group_size = sizeof(struct projection_group),
        .distribution_count = 1,
        .compare = compare_projections,
        .fill_row = fill_projection,
        .columns = columns,
        .column_count = COUNT_OF(columns),
    };
    run_sum(&sum, input, sink);
}
