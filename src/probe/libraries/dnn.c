/* oneDNN. Each primitive that runs is named by its kind, and says how it is implemented. */
#include "probe/libraries/target.h"
#include "probe/libraries/text.h"

enum { QUERY_KIND = 2, QUERY_IMPLEMENTATION = 8, QUERY_SOURCE = 129, QUERY_WEIGHTS = 131 };
enum { QUERY_DESTINATION = 133, QUERY_RANK = 256, QUERY_SIZES = 257, MOST_DIMENSIONS = 12 };
enum { SHAPE_ROOM = MOST_DIMENSIONS * 21 };

#define FIND(type, name, caller) ((type)library_target(name, caller))

typedef int get_description(const void *primitive, const void **description);
typedef int query(const void *description, int what, int index, void *result);
typedef const void *query_memory(const void *description, int what, int index);
typedef int query_shape(const void *memory, int what, void *result);
typedef const char *name_kind(int kind);
typedef int execute(const void *primitive, void *stream, int count, const void *arguments);

/* As in "8x3x224x224". Before version 3 a memory's description was an open structure. */
static bool write_shape(const void *memory, const void *caller, char text[SHAPE_ROOM])
{
    struct open_memory {
        int rank;
        int64_t sizes[MOST_DIMENSIONS];
    };
    query_shape *ask = FIND(query_shape *, "dnnl_memory_desc_query", caller);
    int rank = 0;
    const int64_t *sizes = NULL;
    if (memory && ask) {
        ask(memory, QUERY_RANK, &rank);
        ask(memory, QUERY_SIZES, &sizes);
    } else if (memory) {
        rank = ((const struct open_memory *)memory)->rank;
        sizes = ((const struct open_memory *)memory)->sizes;
    }
    char *at = text;
    for (int i = 0; sizes && i < MIN(rank, MOST_DIMENSIONS); i++) {
        at = put_number(at, (uint64_t)sizes[i]);
        *at++ = 'x';
    }
    at[at > text ? -1 : 0] = '\0';
    return at > text;
}

static NOINLINE void begin_primitive(const void *primitive, const void *caller)
{
    static const struct {
        int query;
        enum wire_key key;
    } tensors[] = {{QUERY_SOURCE, WIRE_KEY_src_shape},
                   {QUERY_WEIGHTS, WIRE_KEY_weights_shape},
                   {QUERY_DESTINATION, WIRE_KEY_dst_shape}};
    get_description *get = FIND(get_description *, "dnnl_primitive_get_primitive_desc", caller);
    query *ask = FIND(query *, "dnnl_primitive_desc_query", caller);
    query_memory *ask_memory = FIND(query_memory *, "dnnl_primitive_desc_query_md", caller);
    name_kind *name_of = FIND(name_kind *, "dnnl_prim_kind2str", caller);
    const void *description = NULL;
    const char *name = "dnnl_primitive_execute", *implementation = NULL;
    char shapes[COUNT_OF(tensors)][SHAPE_ROOM];
    struct probe_arg args[COUNT_OF(tensors) + 1];
    size_t count = 0;
    int kind;
    if (get && ask && ask_memory && name_of && get(primitive, &description) == 0) {
        if (ask(description, QUERY_KIND, 0, &kind) == 0)
            name = name_of(kind);
        if (ask(description, QUERY_IMPLEMENTATION, 0, &implementation) == 0 && implementation)
            args[count++] =
                (struct probe_arg){WIRE_KEY_implementation, WIRE_TEXT, 0, implementation};
        for (size_t i = 0; i < COUNT_OF(tensors); i++)
            if (write_shape(ask_memory(description, tensors[i].query, 0), caller, shapes[i]))
                args[count++] = (struct probe_arg){tensors[i].key, WIRE_TEXT, 0, shapes[i]};
    }
    event_begin(CHANNEL_DNN, text_of(name), args, count);
}

EXPORTED execute dnnl_primitive_execute;

int dnnl_primitive_execute(const void *primitive, void *stream, int count, const void *arguments)
{
    const void *caller = __builtin_return_address(0);
    execute *target = (execute *)library_required_target("dnnl_primitive_execute", caller);
    if (!session_traces(WIRE_SOURCE_DNN))
        return target(primitive, stream, count, arguments);
    begin_primitive(primitive, caller);
    uint64_t began = stack_before_call(WIRE_STACK_OF_LIBRARY_CALL);
    int status = target(primitive, stream, count, arguments);
    stack_after_call(WIRE_STACK_OF_LIBRARY_CALL, CHANNEL_DNN, began);
    event_end(CHANNEL_DNN, NULL, 0, NULL);
    return status;
}
