/* The one place where foreign bytes, from files or shared memory, are bounds-checked.
 * A read past the end marks the view as bad and yields zeros, so a parser checks once. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

struct view {
    const char *at;
    size_t size;
    bool bad;
};

static inline struct view view_of(const void *bytes, size_t size)
{
    return (struct view){.at = bytes, .size = size};
}

static inline struct view view_take(struct view *view, uint64_t size)
{
    if (UNLIKELY(size > view->size)) {
        *view = (struct view){.bad = true};
        return *view;
    }
    struct view taken = view_of(view->at, size);
    if (size)
        view->at += size;
    view->size -= size;
    return taken;
}

static inline bool view_copy(struct view *view, void *out, size_t size)
{
    struct view taken = view_take(view, size);
    if (taken.size)
        memcpy(out, taken.at, size);
    else
        memset(out, 0, size);
    return !taken.bad;
}

static inline uint64_t view_varint(struct view *view)
{
    uint64_t value = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        view_copy(view, &byte, 1);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return value;
}

static inline uint32_t view_at_most(struct view *view, uint32_t limit)
{
    uint64_t value = view_varint(view);
    if (value <= limit)
        return (uint32_t)value;
    *view = (struct view){.bad = true};
    return 0;
}

static inline int64_t view_signed(struct view *view)
{
    uint64_t value = view_varint(view);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline struct view view_section(struct view *view)
{
    uint64_t size = view_varint(view);
    return view_take(view, size);
}

/* A NUL-terminated string inside the view, or NULL where none was written. */
static inline const char *view_string(struct view *view)
{
    struct view text = view_section(view);
    return text.size && !text.at[text.size - 1] ? text.at : NULL;
}
