/* The syntax of one line of a project file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct project_line {
    const char *name; /* NULL if the line is blank or a comment */
    const char *value; /* as written, without the comment; NULL if there is none */
};

/* It changes the text, and points into it. */
bool project_line_split(char *text, struct project_line *line, struct error *error);
/* The value without the quotes that may be around it. NULL if they do not match. */
char *project_line_unquote(const char *value, struct arena *arena, struct error *error);
