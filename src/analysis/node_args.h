/* Reads the arguments that a graph leaves in its report. */
#pragma once

#include "analysis/path/graph.h"
#include "analysis/span_args.h"

struct node_args {
    struct store *store;
    struct span_args args;
    struct cursor cursor;
};

/* As span_args_read. Gives the span's name as it was recorded, or NULL if the span is not found. */
const char *node_args_read(struct node_args *reader, const struct node *node, struct cell *cells);
void node_args_free(struct node_args *reader);
