#include "record/python/frames.h"

#include "wire/records.h"

/* A key is a packed frame from its first line on. */
#define KEY_START offsetof(struct wire_python_frame, first_line)

static bool has_two_texts(struct view text)
{
    const char *first_end = memchr(text.at, '\0', text.size);
    return first_end && first_end < text.at + text.size - 1 && !text.at[text.size - 1];
}

struct python_stack *python_stack_unpack(struct python_places *places, struct view packed,
                                         bool is_cut)
{
    struct wire_python_frame frame;
    struct python_stack *stack =
        xmalloc(sizeof *stack + packed.size / sizeof frame * sizeof *stack->steps);
    *stack = (struct python_stack){0, is_cut};
    for (const char *start = packed.at; packed.size; start = packed.at) {
        view_copy(&packed, &frame, sizeof frame);
        view_take(&packed, wire_python_frame_size(&frame) - sizeof frame);
        if (packed.bad ||
            (frame.text_size && !has_two_texts(view_of(start + sizeof frame, frame.text_size)))) {
            free(stack);
            return NULL;
        }
        size_t key_size = sizeof frame - KEY_START + frame.text_size;
        uint32_t place = frame.text_size
                             ? 1 + interner_add(&places->keys, start + KEY_START, key_size, NULL)
                             : 0;
        stack->steps[stack->count++] = (struct python_step){frame.anchor, place, frame.is_entry};
    }
    return xrealloc(stack, 1, sizeof *stack + stack->count * sizeof *stack->steps);
}

const struct site *python_place_site(struct python_places *places, uint32_t place,
                                     bool is_approximate)
{
    vec_extend(&places->sites, 2 * (size_t)place);
    const struct site **site = &places->sites.items[2 * (size_t)place - 1 - is_approximate];
    if (*site)
        return *site;
    struct wire_python_frame frame;
    const char *key = places->keys.entries.items[place - 1].bytes;
    const char *name = key + sizeof frame - KEY_START;
    memcpy((char *)&frame + KEY_START, key, sizeof frame - KEY_START);
    struct location at =
        python_location(name, name + strlen(name) + 1, frame.first_line, frame.line);
    return *site = modules_site_at(places->modules,
                                   (struct place){at.function, at.file, at.language, at.line},
                                   is_approximate ? "python (approximate)" : at.module, at.address);
}

void python_places_free(struct python_places *places)
{
    interner_free(&places->keys);
    vec_free(&places->sites);
}
