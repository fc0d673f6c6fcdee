/* The answers of `tutti analyze` and `tutti diff`, as members of the JSON object that is open. */
#pragma once

#include "analysis/answer/diff.h"

void answer_add_json(struct buffer *out, const struct answer *answer, bool short_names);
/* All but its table. */
void diff_add_json(struct buffer *out, const struct diff *diff);
