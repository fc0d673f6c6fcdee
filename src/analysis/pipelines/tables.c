/* pipeline_sum and shader_sum. */
#include "analysis/pipelines/catalog.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

enum { SHORT_HASH = 12 };

static struct cell pid_of(const struct store *store, const struct pipeline *pipeline)
{
    const struct track *process = catalog_track(&store->catalog, pipeline->process);
    return cell_if_known(process ? process->pid : NO_VALUE);
}

static bool write_pipeline(const struct store *store, const struct pipeline *pipeline, double total,
                           struct table_sink *sink)
{
    struct buffer shaders = {0}, hashes = {0};
    vec_each (stage, &pipeline->stages) {
        buffer_format(&shaders, "%s%s", shaders.count ? ", " : "",
                      stage->file    ? basename(stage->file)
                      : stage->stage ? stage->stage
                                     : "");
        if (stage->hash)
            buffer_format(&hashes, "%s%.*s", hashes.count ? " " : "", SHORT_HASH, stage->hash);
    }
    struct cell cells[] = {
        cell_share((double)pipeline->use.time, total),
        cell_int(pipeline->use.time),
        cell_int(pipeline->use.count),
        cell_if_known(pipeline_invocations(pipeline, NULL)),
        cell_if_known(pipeline->compile_time),
        cell_text(pipeline->cache),
        pid_of(store, pipeline),
        cell_if_known(pipeline->number ? pipeline->number : NO_VALUE),
        cell_text(pipeline->type),
        cell_unless_empty(buffer_text(&shaders)),
        cell_unless_empty(buffer_text(&hashes)),
        cell_text(pipeline->name),
    };
    bool wants_more = sink->row(sink, cells);
    vec_free(&shaders);
    vec_free(&hashes);
    return wants_more;
}

void report_pipeline_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Time (%)", COLUMN_PERCENT, 0, "share of the GPU time of all pipelines"},
        {"GPU Time (ns)", COLUMN_NS, 0, "of its draws and dispatches"},
        {"Uses", COLUMN_COUNT, 0,
         "timed pieces of work: passes, or draws with --time-every-action"},
        {"Invocations", COLUMN_COUNT, 3, "of its shaders; needs --time-every-action"},
        {"Compile (ns)", COLUMN_NS, 0, "the time to create it"},
        {"Cache", COLUMN_TEXT, 5, "hit or miss, where the driver tells"},
        {"PID", COLUMN_PLAIN, 7, "the process"},
        {"Pipeline", COLUMN_PLAIN, 4, "its number there"},
        {"Type", COLUMN_TEXT, 6, "graphics, compute or ray tracing, or a library of such"},
        {"Shaders", COLUMN_TEXT, 1, "their files, or else their stages"},
        {"Hashes", COLUMN_TEXT, 2, "the beginning of each one's SHA-256"},
        {"Name", COLUMN_TEXT, 0, "the last that the program gave it"},
    };
    bool wants_more = true;
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < input->store_count; i++) {
        struct pipeline_catalog catalog;
        double total = 0;
        pipeline_catalog_read(&catalog, input->stores[i], input->window, INT64_MAX);
        vec_each (pipeline, &catalog.all)
            total += (double)(*pipeline)->use.time;
        vec_each (pipeline, &catalog.all)
            wants_more = wants_more && write_pipeline(catalog.store, *pipeline, total, sink);
        pipeline_catalog_free(&catalog);
    }
    sink->end(sink);
}

enum { TIME, PIPELINES, INVOCATIONS, IS_COUNTED, BYTES };

/* Without a hash, nothing shows that two modules are the same. */
static void add_shader(struct tally *shaders, const struct pipeline *pipeline,
                       const struct pipeline_stage *stage)
{
    struct buffer identity = {0};
    buffer_add_text(&identity, stage->hash ? stage->hash : "#");
    if (!stage->hash)
        buffer_add_decimal(&identity,
                           (int64_t)event_id(pipeline->process, (uint32_t)stage->shader));
    double *sums = tally_find(shaders, (const char *[]){stage->stage, stage->entry_point,
                                                        buffer_text(&identity), stage->file})
                       ->sums;
    int64_t invocations = stage->stage ? pipeline_invocations(pipeline, stage->stage) : -1;
    sums[TIME] += (double)pipeline->use.time;
    sums[PIPELINES]++;
    sums[INVOCATIONS] += (double)MAX(invocations, 0);
    sums[IS_COUNTED] += invocations >= 0;
    sums[BYTES] = (double)stage->bytes;
    vec_free(&identity);
}

void report_shader_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"GPU Time (ns)", COLUMN_NS, 0, "of the pipelines that use it, with their other stages"},
        {"Pipelines", COLUMN_COUNT, 0, "their number"},
        {"Invocations", COLUMN_COUNT, 1, "of a vertex, fragment or compute shader"},
        {"Bytes", COLUMN_COUNT, 4, "of SPIR-V"},
        {"Stage", COLUMN_TEXT, 0, "in the pipeline"},
        {"Entry Point", COLUMN_TEXT, 3, "its function"},
        {"Hash", COLUMN_TEXT, 2, "the SHA-256 of its module"},
        {"File", COLUMN_TEXT, 0, "its main source, where that is known"},
    };
    struct tally shaders = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        struct pipeline_catalog catalog;
        pipeline_catalog_read(&catalog, input->stores[i], input->window, INT64_MAX);
        vec_each (pipeline, &catalog.all)
            vec_each (stage, &(*pipeline)->stages)
                add_shader(&shaders, *pipeline, stage);
        pipeline_catalog_free(&catalog);
    }
    tally_sort(&shaders);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &shaders.rows) {
        struct cell cells[] = {
            cell_rounded(row->sums[TIME]),
            cell_rounded(row->sums[PIPELINES]),
            row->sums[IS_COUNTED] > 0 ? cell_rounded(row->sums[INVOCATIONS]) : cell_text(NULL),
            row->sums[BYTES] > 0 ? cell_rounded(row->sums[BYTES]) : cell_text(NULL),
            cell_text(row->texts[0]),
            cell_unless_empty(row->texts[1]),
            cell_text(*row->texts[2] == '#' ? NULL : row->texts[2]),
            cell_unless_empty(row->texts[3]),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    tally_free(&shaders);
}
