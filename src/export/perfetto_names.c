#include "export/perfetto_names.h"

#include "base/hash.h"
#include "export/protobuf.h"

enum { SENT_SLOTS = 1 << 18 };

void perfetto_names_init(struct perfetto_names *names, struct store *store)
{
    *names = (struct perfetto_names){store, .sent = xcalloc(SENT_SLOTS, sizeof *names->sent)};
}

void perfetto_names_free(struct perfetto_names *names)
{
    vec_free(&names->unsent);
    vec_free(&names->frames);
    free(names->sent);
}

/* To Perfetto, 0 means none. */
static uint64_t iid_of(uint32_t id)
{
    return (uint64_t)id + 1;
}

static bool needs_sending(struct perfetto_names *names, enum interned_field field, uint32_t id)
{
    uint64_t key = (uint64_t)field << 32 | id;
    uint64_t *slot = &names->sent[hash_mix(0, key) % SENT_SLOTS];
    bool is_new = *slot != key;
    *slot = key;
    return is_new;
}

static size_t open_entry(struct perfetto_names *names, enum interned_field field, uint32_t id)
{
    size_t entry = proto_open(&names->unsent, field);
    proto_varint(&names->unsent, ENTRY_IID, iid_of(id));
    return entry;
}

uint64_t perfetto_intern_text(struct perfetto_names *names, enum interned_field field, uint32_t id,
                              const char *text)
{
    if (needs_sending(names, field, id)) {
        size_t entry = open_entry(names, field, id);
        proto_text(&names->unsent, ENTRY_TEXT, text);
        proto_close(&names->unsent, entry);
    }
    return iid_of(id);
}

static uint64_t intern_mapping(struct perfetto_names *names, uint32_t module)
{
    if (needs_sending(names, INTERNED_MAPPING, module)) {
        const char *path = store_string(names->store, module);
        path += path && *path == '/'; /* Perfetto adds one */
        uint64_t path_iid = perfetto_intern_text(names, INTERNED_MAPPING_PATH, module, path);
        size_t entry = open_entry(names, INTERNED_MAPPING, module);
        proto_varint(&names->unsent, MAPPING_PATH_IID, path_iid);
        proto_close(&names->unsent, entry);
    }
    return iid_of(module);
}

static uint64_t intern_frame(struct perfetto_names *names, uint32_t id, const struct frame *frame)
{
    if (needs_sending(names, INTERNED_FRAME, id)) {
        uint64_t mapping = intern_mapping(names, frame->module);
        uint64_t function = perfetto_intern_text(names, INTERNED_FUNCTION_NAME, frame->function,
                                                 store_string(names->store, frame->function));
        size_t entry = open_entry(names, INTERNED_FRAME, id);
        proto_varint(&names->unsent, FRAME_FUNCTION_IID, function);
        proto_varint(&names->unsent, FRAME_MAPPING_IID, mapping);
        proto_varint(&names->unsent, FRAME_ADDRESS, frame->address);
        proto_close(&names->unsent, entry);
    }
    return iid_of(id);
}

uint64_t perfetto_intern_stack(struct perfetto_names *names, uint32_t stack)
{
    if (!needs_sending(names, INTERNED_CALLSTACK, stack))
        return iid_of(stack);
    struct frame frame;
    for (uint32_t id = stack; store_frame(names->store, id, &frame); id = frame.parent)
        *vec_push(&names->frames) = intern_frame(names, id, &frame);
    if (!names->frames.count) /* Perfetto takes an empty stack for an error */
        *vec_push(&names->frames) = intern_frame(names, 0, &(struct frame){0});

    size_t entry = open_entry(names, INTERNED_CALLSTACK, stack);
    for (; names->frames.count; names->frames.count--)
        proto_varint(&names->unsent, CALLSTACK_FRAME_IID, vec_last(&names->frames));
    proto_close(&names->unsent, entry);
    return iid_of(stack);
}
