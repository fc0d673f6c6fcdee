#include "export/protobuf.h"

enum wire_type { TYPE_VARINT, TYPE_FIXED64, TYPE_SIZED };

static void add_tag(struct buffer *out, unsigned field, enum wire_type type)
{
    buffer_add_varint(out, field << 3 | type);
}

void proto_varint(struct buffer *out, unsigned field, uint64_t value)
{
    add_tag(out, field, TYPE_VARINT);
    buffer_add_varint(out, value);
}

void proto_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
    add_tag(out, field, TYPE_FIXED64);
    for (unsigned shift = 0; shift < 64; shift += 8)
        buffer_add_char(out, (char)(value >> shift));
}

void proto_bytes(struct buffer *out, unsigned field, struct view bytes)
{
    add_tag(out, field, TYPE_SIZED);
    buffer_add_section(out, bytes);
}

void proto_text(struct buffer *out, unsigned field, const char *text)
{
    proto_bytes(out, field, view_of(text, text ? strlen(text) : 0));
}

size_t proto_open(struct buffer *out, unsigned field)
{
    add_tag(out, field, TYPE_SIZED);
    buffer_add_char(out, 0);
    return out->count;
}

/* One byte was left for the size. A message that needs more moves up. */
void proto_close(struct buffer *out, size_t opened)
{
    size_t size = out->count - opened, extra = 0;
    while (size >> 7 * (extra + 1))
        extra++;
    if (extra) {
        buffer_grow(out, extra);
        memmove(out->items + opened + extra, out->items + opened, size);
    }
    out->count = opened - 1;
    buffer_add_varint(out, size);
    out->count += size;
}
