/* What the formats that are read line by line share. */
#pragma once

#include "import/importer.h"

#define STACK_DEPTH_LIMIT 65536

extern const struct repair repair_unusable_line;

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char *skip_blanks(char *text)
{
    return text + strspn(text, " \t");
}

void trim_end(char *text);

/* For recognizers: copies the head's next line into `line`, without blanks at its end, and gives
 * its text. NULL at the end. */
char *head_next_line(struct view *head, struct buffer *line);

/* The root for a stack whose outer frames are missing. */
uint32_t import_truncated_root(struct importer *importer);
