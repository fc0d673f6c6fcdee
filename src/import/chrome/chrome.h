/* Chrome's trace event format, and the meaning that PyTorch, Ascend and Tutti give to it. */
#pragma once

#include "import/json.h"

struct chrome *chrome_create(struct json_parser *parser);
void chrome_free(struct chrome *chrome);

/* Each takes the parser's next value, and says whether that was part of a trace: an array of
 * events, one event, or the member of the top-level object that the parser has reached. */
bool chrome_read_events(struct chrome *chrome);
bool chrome_read_event(struct chrome *chrome);
bool chrome_read_member(struct chrome *chrome);

/* Pairs begins with ends, binds flows, and applies names. */
void chrome_finish(struct chrome *chrome);
