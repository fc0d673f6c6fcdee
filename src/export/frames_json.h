/* Frames as JSON, for `tutti analyze` and the viewer. Both add members to the open object. */
#pragma once

#include "analysis/frames/totals.h"
#include "base/buffer.h"

void frame_totals_add_json(struct buffer *out, const struct frame_totals *totals);
void stutters_add_json(struct buffer *out, const struct judged_frame *stutters, size_t count);
