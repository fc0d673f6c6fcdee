/* Stacks added up into a tree, and the three ways of reading one. */
#pragma once

#include "analysis/table.h"
#include "base/interner.h"

enum tree_view { VIEW_TOP_DOWN, VIEW_BOTTOM_UP, VIEW_FLAT };

struct call_node {
    uint32_t parent, name;
    double self, total;
};

/* A zeroed tree is empty. Node 0 is the root, and a parent comes before its children. */
struct call_tree {
    VEC(struct call_node) nodes;
    struct interner names, paths;
};

/* Finds or adds the node. Add to its `self`; totals are worked out later. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, const char *name);

/* Writes the root and the heaviest other nodes, by weight. A row's parent is an earlier row's
 * number, from 0. */
void call_tree_write(struct call_tree *tree, enum tree_view view, size_t limit,
                     struct table_sink *sink);
void call_tree_free(struct call_tree *tree);
