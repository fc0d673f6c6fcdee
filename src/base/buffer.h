/* A growable run of bytes. A zeroed buffer is empty. */
#pragma once

#include "base/vec.h"
#include "base/view.h"

struct buffer {
    char *items;
    size_t count, capacity;
};

/* Appends `size` uninitialised bytes and gives their address. */
static inline void *buffer_grow(struct buffer *buffer, size_t size)
{
    vec_reserve(buffer, size);
    buffer->count += size;
    return buffer->items + buffer->count - size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_grow(buffer, size), bytes, size);
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *vec_push(buffer) = c;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

/* The text and its NUL. */
static inline void buffer_add_with_end(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text) + 1);
}

static inline struct view buffer_view(const struct buffer *buffer)
{
    return view_of(buffer->items, buffer->count);
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_add_decimal(struct buffer *buffer, int64_t value);
/* The contents with a NUL after them, which the count leaves out. */
char *buffer_text(struct buffer *buffer);

/* Each of these has its reader in view.h. */
void buffer_add_varint(struct buffer *buffer, uint64_t value);
void buffer_add_signed(struct buffer *buffer, int64_t value);
void buffer_add_string(struct buffer *buffer, const char *text_or_null);
void buffer_add_section(struct buffer *buffer, struct view section);
