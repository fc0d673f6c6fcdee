#include "analysis/timeline/call_tree.h"

static uint32_t child_named(struct call_tree *tree, uint32_t parent, uint32_t name)
{
    vec_extend(&tree->nodes, 1);
    uint32_t path[] = {parent, name};
    bool is_new;
    uint32_t node = 1 + interner_add(&tree->paths, path, sizeof path, &is_new);
    if (is_new)
        *vec_push(&tree->nodes) = (struct call_node){parent, name};
    return node;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, const char *name)
{
    bool is_new;
    return child_named(tree, parent, interner_add(&tree->names, name, strlen(name), &is_new));
}

void call_tree_free(struct call_tree *tree)
{
    vec_free(&tree->nodes);
    interner_free(&tree->names);
    interner_free(&tree->paths);
}

static void add_up(struct call_tree *tree)
{
    for (size_t at = tree->nodes.count; at-- > 0;) {
        struct call_node *node = &tree->nodes.items[at];
        node->self = MAX(node->self, 0); /* children that overlap can outweigh their parent */
        node->total += node->self;
        if (at)
            tree->nodes.items[node->parent].total += node->total;
    }
}

/* Bottom-up, a function's children are its callers. Flat, it has none, and a recursive one's total
 * counts each stack once. */
static void regroup(const struct call_tree *tree, enum tree_view view, struct call_tree *out)
{
    const struct call_node *nodes = tree->nodes.items;
    uint32_t *last_counted_for = xcalloc(tree->names.entries.count + 1, sizeof *last_counted_for);
    vec_extend(&out->nodes, 1);
    out->nodes.items[0].total = nodes[0].total;
    for (uint32_t leaf = 1; leaf < tree->nodes.count; leaf++) {
        uint32_t node = 0;
        for (uint32_t at = leaf; at && nodes[leaf].self > 0; at = nodes[at].parent) {
            if (view == VIEW_FLAT && last_counted_for[nodes[at].name] == leaf)
                continue;
            last_counted_for[nodes[at].name] = leaf;
            node = child_named(out, view == VIEW_FLAT ? 0 : node, nodes[at].name);
            out->nodes.items[node].total += nodes[leaf].self;
            out->nodes.items[node].self += at == leaf ? nodes[leaf].self : 0;
        }
    }
    free(last_counted_for);
}

static int compare_nodes(const void *left, const void *right, void *all)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct call_node *nodes = all;
    return nodes[a].total != nodes[b].total ? COMPARE(nodes[b].total, nodes[a].total)
                                            : COMPARE(a, b);
}

static void write_nodes(const struct call_tree *tree, const struct interner *names, size_t limit,
                        struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Parent", COLUMN_PLAIN},
        {"Function", COLUMN_TEXT},
        {"Self", COLUMN_PLAIN},
        {"Total", COLUMN_PLAIN},
    };
    size_t count = tree->nodes.count;
    uint32_t *order = xcalloc(count, sizeof *order), *places = xcalloc(count, sizeof *places);
    for (uint32_t at = 0; at < count; at++)
        order[at] = at;
    qsort_r(order + 1, count - 1, sizeof *order, compare_nodes, tree->nodes.items);
    sink->begin(sink, columns, COUNT_OF(columns));
    for (uint32_t at = 0; at < MIN(count, limit); at++) {
        const struct call_node *node = &tree->nodes.items[order[at]];
        places[order[at]] = at;
        struct cell cells[] = {
            cell_if_known(at ? (int64_t)places[node->parent] : -1),
            cell_text(at ? names->entries.items[node->name].bytes : "All"),
            cell_real(node->self),
            cell_real(node->total),
        };
        if ((at && !(node->total > 0)) || !sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    free(order);
    free(places);
}

void call_tree_write(struct call_tree *tree, enum tree_view view, size_t limit,
                     struct table_sink *sink)
{
    vec_extend(&tree->nodes, 1);
    add_up(tree);
    struct call_tree regrouped = {0};
    if (view != VIEW_TOP_DOWN)
        regroup(tree, view, &regrouped);
    write_nodes(view == VIEW_TOP_DOWN ? tree : &regrouped, &tree->names, limit, sink);
    call_tree_free(&regrouped);
}
