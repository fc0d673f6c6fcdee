/* Writing protocol buffers: numbers, text, and messages within messages. */
#pragma once

#include "base/buffer.h"

void proto_varint(struct buffer *out, unsigned field, uint64_t value);
void proto_fixed64(struct buffer *out, unsigned field, uint64_t value);
void proto_bytes(struct buffer *out, unsigned field, struct view bytes);
/* NULL is written as empty. */
void proto_text(struct buffer *out, unsigned field, const char *text);

/* What is added between the two is the field's message. */
size_t proto_open(struct buffer *out, unsigned field);
void proto_close(struct buffer *out, size_t opened);
