#include "base/buffer.h"

#include <stdio.h>

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvformat(format, arguments);
    va_end(arguments);
    buffer_add_text(buffer, text);
    free(text);
}

void buffer_add_decimal(struct buffer *buffer, int64_t value)
{
    char digits[20];
    size_t first = sizeof digits;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--first] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (value < 0)
        buffer_add_char(buffer, '-');
    buffer_add(buffer, digits + first, sizeof digits - first);
}

char *buffer_text(struct buffer *buffer)
{
    vec_reserve(buffer, 1);
    buffer->items[buffer->count] = '\0';
    return buffer->items;
}

void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_char(buffer, (char)(value | 0x80));
    buffer_add_char(buffer, (char)value);
}

void buffer_add_signed(struct buffer *buffer, int64_t value)
{
    buffer_add_varint(buffer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void buffer_add_section(struct buffer *buffer, struct view section)
{
    buffer_add_varint(buffer, section.size);
    buffer_add(buffer, section.at, section.size);
}

void buffer_add_string(struct buffer *buffer, const char *text_or_null)
{
    buffer_add_section(buffer, view_of(text_or_null, text_or_null ? strlen(text_or_null) + 1 : 0));
}
