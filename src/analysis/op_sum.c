#include <ctype.h>
#include <math.h>

#include "analysis/flops.h"
#include "analysis/node_args.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

enum { TIME, CALLS, FLOPS, TIME_WITH_FLOPS };
enum { DIMENSIONS, OLD_DIMENSIONS, VALUES, TYPES, ARG_COUNT };

struct adding {
    struct graph *graph;
    struct tally tally;
    struct node_args reader;
    struct cell args[ARG_COUNT];
    struct buffer shapes, types;
};

static bool is_operator(const struct graph *graph, const struct node *node)
{
    const struct path_name *name = graph_name(graph, node->name);
    return name->kind == KIND_RANGE && ((strstr(name->text, "::") && !strchr(name->text, ' ')) ||
                                        strncmp(name->text, "triton_", strlen("triton_")) == 0);
}

static const char *text_of(const struct cell *cell)
{
    return cell->type == CELL_TEXT ? cell->text : NULL;
}

/* In NVTX they are a part of the name. The text lasts until the next span is read. */
static const char *read_shapes(struct adding *adding, const struct node *node)
{
    const char *name = node ? node_args_read(&adding->reader, node, adding->args) : NULL;
    const char *sizes = name ? strstr(name, "sizes = ") : NULL;
    if (!name || sizes)
        return sizes ? sizes + strlen("sizes = ") : NULL;
    return text_of(&adding->args[text_of(&adding->args[DIMENSIONS]) ? DIMENSIONS : OLD_DIMENSIONS]);
}

/* On one line, and without the inputs at its end that are no tensors. Gives how many are left. */
static size_t set_list(struct buffer *out, const char *text, size_t limit)
{
    size_t kept_size = 0, kept = 0, item = 0;
    out->count = 0;
    for (int depth = 0; text && *text && item < limit; text++) {
        depth += (*text == '[') - (*text == ']');
        item += *text == ',' && depth == 1;
        if (!depth)
            break;
        if (item < limit && !isspace((unsigned char)*text) && *text != '"' &&
            (depth > 1 || *text != '['))
            buffer_add(out, *text == ',' ? ", " : text, 1 + (*text == ','));
        if (isalnum((unsigned char)*text) || (*text == ']' && kept == item + 1)) {
            kept = item + 1;
            kept_size = out->count;
        }
    }
    out->count = kept_size;
    return kept;
}

static const struct node *next_operator(const struct graph *graph, const struct actor *thread,
                                        const struct node *node)
{
    enum { MOST_SKIPPED = 64 };
    for (const struct node *next = node + 1;
         next <= &vec_last(&thread->nodes) && next < node + MOST_SKIPPED; next++) {
        const char *name = graph_name(graph, next->name)->text;
        if (next->ts >= node->end && is_operator(graph, next) &&
            (strstr(name, "norm") || strstr(name, "relu")))
            return next;
        if (next->ts >= node->end && strstr(name, "conv"))
            break;
    }
    return NULL;
}

static void add_operator(struct adding *adding, const struct actor *thread, const struct node *node,
                         int64_t time)
{
    struct operation operation = {graph_name(adding->graph, node->name)->text};
    if (strstr(operation.name, "conv")) {
        operation.outer_shapes =
            operands_parse(read_shapes(adding, actor_node(thread, node->outer)));
        operation.next_shapes =
            operands_parse(read_shapes(adding, next_operator(adding->graph, thread, node)));
    }
    const char *shapes = read_shapes(adding, node);
    operation.shapes = operands_parse(shapes);
    operation.values = operands_parse(text_of(&adding->args[VALUES]));
    set_list(&adding->types, text_of(&adding->args[TYPES]),
             MIN(set_list(&adding->shapes, shapes, SIZE_MAX), 1));
    double flops = operation_flops(&operation);
    double *sums =
        tally_find(&adding->tally,
                   (const char *[TALLY_TEXTS]){operation.name, buffer_text(&adding->shapes),
                                               buffer_text(&adding->types)})
            ->sums;
    sums[TIME] += (double)time;
    sums[CALLS]++;
    sums[FLOPS] += flops;
    sums[TIME_WITH_FLOPS] += flops > 0 ? (double)time : 0;
}

static void add_report(struct adding *adding)
{
    const struct graph *graph = adding->graph;
    int64_t **times = xcalloc(graph->actors.count + 1, sizeof *times);
    vec_each (index, &graph->streams) {
        const struct actor *stream = graph_actor(graph, *index);
        for (uint32_t i = 0; i < stream->nodes.count; i++) {
            struct launch launch = stream->launches[i];
            const struct node *work = actor_node(stream, i);
            if (launch.thread == NONE || work->end < graph->window.from ||
                work->ts > graph->window.to)
                continue;
            const struct actor *thread = graph_actor(graph, launch.thread);
            while (launch.call != NONE && !is_operator(graph, actor_node(thread, launch.call)))
                launch.call = actor_node(thread, launch.call)->outer;
            if (!times[launch.thread])
                times[launch.thread] = xcalloc(thread->nodes.count, sizeof **times);
            if (launch.call != NONE)
                times[launch.thread][launch.call] =
                    wrapping_add(times[launch.thread][launch.call], work->end - work->ts);
        }
    }
    vec_each (thread, &graph->actors) {
        int64_t *own = times[graph_index(graph, thread)];
        for (uint32_t i = 0; own && i < thread->nodes.count; i++)
            if (own[i])
                add_operator(adding, thread, actor_node(thread, i), own[i]);
        free(own);
    }
    free(times);
}

void report_op_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const char *const keys[ARG_COUNT] = {"Input Dims", "Input dims", "Concrete Inputs",
                                                "Input type"};
    static const struct column columns[] = {
        {"Time (%)", COLUMN_PERCENT, 0, "its share of all operators' device time"},
        {"Device Time (ns)", COLUMN_NS, 0, "of the work that it launched"},
        {"Calls", COLUMN_COUNT, 1, "that launched any"},
        {"FLOPs", COLUMN_COUNT, 3, "of all those calls, for a matrix product or a convolution"},
        {"TFLOP/s", COLUMN_PLAIN, 0, "what it achieved while its work ran"},
        {"Operator", COLUMN_TEXT, 0, "its name"},
        {"Type", COLUMN_TEXT, 2, "of its first input"},
        {"Shapes", COLUMN_TEXT, 0, "of its inputs, where the trace has them"},
    };
    struct adding adding = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        adding.graph = graph_read_ranks_apart(input->stores[i], input->window);
        adding.reader = (struct node_args){input->stores[i], {keys, ARG_COUNT}};
        add_report(&adding);
        node_args_free(&adding.reader);
        graph_free(adding.graph);
    }
    double total = tally_sort(&adding.tally);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &adding.tally.rows) {
        const double *sums = row->sums;
        struct cell cells[] = {
            cell_share(sums[TIME], total),
            cell_rounded(sums[TIME]),
            cell_rounded(sums[CALLS]),
            sums[FLOPS] > 0 ? cell_rounded(sums[FLOPS]) : cell_text(NULL),
            sums[FLOPS] > 0 ? cell_real(round(sums[FLOPS] / sums[TIME_WITH_FLOPS]) / 1e3)
                            : cell_text(NULL),
            cell_text(row->texts[0]),
            cell_unless_empty(row->texts[2]),
            cell_unless_empty(row->texts[1]),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    tally_free(&adding.tally);
    vec_free(&adding.shapes);
    vec_free(&adding.types);
}
