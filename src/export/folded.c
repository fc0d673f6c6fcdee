#include "export/folded.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "export/timeline.h"

/* With more than this, the sums so far are written. Readers add up a stack that comes again. */
#define HELD_BYTES (32 * MIB)
#define HELD_STACKS (256 * KIB)

struct sum {
    const char *stack;
    double weight;
};

struct sums {
    struct output *output;
    struct interner stacks;
    VEC(struct sum) by_stack;
};

static int compare_sums(const void *a, const void *b)
{
    return strcmp(((const struct sum *)a)->stack, ((const struct sum *)b)->stack);
}

/* Readers take no exponent. */
static void add_weight(struct buffer *out, double weight)
{
    struct short_text shortest = format_real(weight);
    if (weight == floor(weight))
        buffer_format(out, " %.0f\n", weight);
    else if (strchr(shortest.text, 'e'))
        buffer_format(out, " %.20f\n", weight);
    else
        buffer_format(out, " %s\n", shortest.text);
}

static void write_sums(struct sums *sums)
{
    vec_sort(&sums->by_stack, compare_sums);
    vec_each (sum, &sums->by_stack) {
        buffer_add_text(&sums->output->pending, sum->stack);
        add_weight(&sums->output->pending, sum->weight);
        output_step(sums->output);
    }
    vec_free(&sums->by_stack);
    interner_free(&sums->stacks);
    sums->stacks = (struct interner){0};
}

static void add_to_sums(struct sums *sums, const struct buffer *stack, double weight)
{
    bool is_new;
    uint32_t index = interner_add(&sums->stacks, stack->items, stack->count, &is_new);
    if (is_new)
        *vec_push(&sums->by_stack) = (struct sum){sums->stacks.entries.items[index].bytes, 0};
    sums->by_stack.items[index].weight += weight;
    if (sums->stacks.bytes_held > HELD_BYTES || sums->by_stack.count > HELD_STACKS)
        write_sums(sums);
}

static void add_frame(struct buffer *stack, const char *name)
{
    if (stack->count)
        buffer_add_char(stack, ';');
    size_t start = stack->count;
    text_add_terminal(stack, name && name[strspn(name, " ")] ? name : "[unknown]");
    for (size_t i = start; i < stack->count; i++)
        if (stack->items[i] == ';')
            stack->items[i] = ':';
}

struct sample_folder {
    struct store *store;
    struct sums *sums;
    struct buffer stack, name;
    VEC(struct frame) frames;
    bool names_units; /* weights of different things must not be added up */
};

static void add_function(struct sample_folder *folder, const struct frame *frame)
{
    folder->name.count = 0;
    frame_add_name(&folder->name, folder->store, frame);
    add_frame(&folder->stack, buffer_text(&folder->name));
}

static void fold_sample(struct sample_folder *folder, const struct row *sample)
{
    folder->stack.count = 0;
    if (folder->names_units) {
        struct label label = store_label(folder->store, sample->label);
        char *root = xformat("[%s: %s]", label.source, label.name);
        add_frame(&folder->stack, root);
        free(root);
    }
    struct frame frame;
    for (uint32_t id = sample->stack; store_frame(folder->store, id, &frame); id = frame.parent)
        *vec_push(&folder->frames) = frame;
    if (!folder->frames.count)
        add_frame(&folder->stack, NULL);
    for (; folder->frames.count; folder->frames.count--)
        add_function(folder, &vec_last(&folder->frames));
    if (isfinite(sample->number))
        add_to_sums(folder->sums, &folder->stack, sample->number);
}

struct sample_walk {
    struct store *store;
    struct series_range left;
    struct cursor cursor;
};

static const struct row *next_sample(struct sample_walk *walk)
{
    const struct row *row;
    while (!(row = cursor_next(&walk->cursor)) && walk->left.first != walk->left.end) {
        const struct series *series = walk->left.first++;
        cursor_close(&walk->cursor);
        if (series->shape == SHAPE_SAMPLE)
            cursor_open(&walk->cursor, walk->store, series, FILTER_ALL);
    }
    return row;
}

/* How many pairs of source and unit the samples have: 0, 1, or 2 for more. */
static int count_units(struct store *store)
{
    struct sample_walk walk = {store, store_all_series(store)};
    struct interner units = {0};
    int64_t last_label = -1;
    for (const struct row *row; units.entries.count < 2 && (row = next_sample(&walk));) {
        if (row->label == last_label)
            continue;
        last_label = row->label;
        struct label label = store_label(store, row->label);
        char *unit = xformat("%s\n%s", label.source, label.name);
        interner_keep(&units, unit);
        free(unit);
    }
    int count = (int)units.entries.count;
    cursor_close(&walk.cursor);
    interner_free(&units);
    return count;
}

static void fold_samples(struct store *store, struct sums *sums, bool names_units)
{
    struct sample_folder folder = {store, sums, .names_units = names_units};
    struct sample_walk walk = {store, store_all_series(store)};
    for (const struct row *row; !sums->output->failure && (row = next_sample(&walk));)
        fold_sample(&folder, row);
    cursor_close(&walk.cursor);
    vec_free(&folder.stack);
    vec_free(&folder.name);
    vec_free(&folder.frames);
}

struct open_frame {
    size_t caller_size; /* of the stack's text */
    int64_t self_time;
};

struct line_stack {
    struct buffer text;
    VEC(struct open_frame) open;
};

struct span_folder {
    struct timeline_visitor visitor;
    struct store *store;
    struct sums *sums;
    VEC(struct line_stack) lines; /* by number */
};

static bool begin_span(struct timeline_visitor *visitor, const struct timeline_event *event)
{
    struct span_folder *folder = (struct span_folder *)visitor;
    if (event->shape != SHAPE_SPAN)
        return true;
    vec_extend(&folder->lines, event->line->number + 1);
    struct line_stack *stack = &folder->lines.items[event->line->number];
    if (stack->open.count)
        vec_last(&stack->open).self_time =
            wrapping_sub(vec_last(&stack->open).self_time, event->row->dur);
    *vec_push(&stack->open) = (struct open_frame){stack->text.count, event->row->dur};
    add_frame(&stack->text, store_label(folder->store, event->row->label).name);
    return !folder->sums->output->failure;
}

static void end_span(struct timeline_visitor *visitor, const struct timeline_line *line, int64_t ts)
{
    (void)ts;
    struct span_folder *folder = (struct span_folder *)visitor;
    struct line_stack *stack = &folder->lines.items[line->number];
    struct open_frame ended = stack->open.items[--stack->open.count];
    if (ended.self_time > 0)
        add_to_sums(folder->sums, &stack->text, (double)ended.self_time);
    stack->text.count = ended.caller_size;
}

static void fold_spans(struct store *store, struct sums *sums)
{
    struct span_folder folder = {{.event = begin_span, .end = end_span}, store, sums};
    timeline_walk(store, &folder.visitor);
    vec_each (stack, &folder.lines) {
        vec_free(&stack->text);
        vec_free(&stack->open);
    }
    vec_free(&folder.lines);
}

void export_folded(struct store *store, struct output *output)
{
    struct sums sums = {output};
    int units = count_units(store);
    if (units)
        fold_samples(store, &sums, units > 1);
    else
        fold_spans(store, &sums);
    write_sums(&sums);
}
