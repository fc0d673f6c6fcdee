/* An event's arguments. Those that other tools name differently get our names. */
#include <errno.h>

#include "base/hash.h"
#include "import/chrome/state.h"

enum role {
    ROLE_PLAIN,
    ROLE_CORRELATION,
    ROLE_DEVICE,
    ROLE_CONTEXT,
    ROLE_STREAM,
    ROLE_TASK_TYPE,
    ROLE_GRID,
    ROLE_BLOCK,
    /* In our own export only. */
    ROLE_SOURCE,
    ROLE_DOMAIN,
    ROLE_COLOR,
    ROLE_UNFINISHED,
    ROLE_CLIPPED,
    ROLE_DETACHED,
    ROLE_PLACEMENT, /* the model adds it again */
};

static const struct known_key {
    const char *key;
    enum role role;
    const char *our_key;
} known_keys[] = {
    {"correlation", ROLE_CORRELATION},
    {"connection_id", ROLE_CORRELATION, "correlation"},
    {"device", ROLE_DEVICE},
    {"context", ROLE_CONTEXT},
    {"stream", ROLE_STREAM},
    {"Physic Stream Id", ROLE_STREAM},
    {"Stream Id", ROLE_STREAM},
    {"Task Type", ROLE_TASK_TYPE},
    {"grid", ROLE_GRID},
    {"block", ROLE_BLOCK},
    {"registers per thread", ROLE_PLAIN, "registers"},
    {"shared memory", ROLE_PLAIN, "shared_memory"},
    {"source", ROLE_SOURCE},
    {"domain", ROLE_DOMAIN},
    {"color", ROLE_COLOR},
    {"unfinished", ROLE_UNFINISHED},
    {"clipped", ROLE_CLIPPED},
    {"detached", ROLE_DETACHED},
    {"direction", ROLE_PLACEMENT},
    {"dst_memory", ROLE_PLACEMENT},
    {"graph_id", ROLE_PLACEMENT},
    {"graph_exec_id", ROLE_PLACEMENT},
};

static NOINLINE void learn_key(struct chrome *chrome, const struct json_value *member,
                               struct cached_key *key)
{
    const char *text = json_key_text(member, &chrome->key);
    key->role = ROLE_PLAIN;
    for (const struct known_key *known = known_keys; known < known_keys + COUNT_OF(known_keys);
         known++)
        if (strcmp(known->key, text) == 0 && (chrome->is_ours || known->role < ROLE_SOURCE)) {
            key->role = (int)known->role;
            text = known->our_key ? known->our_key : text;
            break;
        }
    key->string = model_string(chrome->model, text);
    key->size = member->key_size <= sizeof key->text ? member->key_size : UINT32_MAX;
    memcpy(key->text, member->key, MIN(member->key_size, sizeof key->text));
}

static const struct cached_key *find_key(struct chrome *chrome, const struct json_value *member)
{
    struct cached_key *key =
        &chrome->keys[hash_bytes(0, member->key, member->key_size) % KEY_CACHE_SLOTS];
    if (UNLIKELY(key->size != member->key_size || !key->string ||
                 memcmp(key->text, member->key, key->size) != 0))
        learn_key(chrome, member, key);
    return key;
}

/* Digits only, and few enough that they cannot overflow. */
static bool read_small_integer(const struct json_value *value, int64_t *number)
{
    size_t sign = *value->text == '-';
    uint64_t magnitude = 0;
    if (value->size > 18)
        return false;
    for (size_t i = sign; i < value->size; i++) {
        unsigned digit = (unsigned char)(value->text[i] - '0');
        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    *number = sign ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

static bool read_number(const struct json_value *value, struct arg *arg)
{
    arg->type = ARG_INT;
    if (read_small_integer(value, &arg->value))
        return true;
    if (strspn(value->text, "-0123456789") == value->size) {
        errno = 0;
        arg->value = *value->text == '-' ? strtoll(value->text, NULL, 10)
                                         : (int64_t)strtoull(value->text, NULL, 10);
        arg->type = arg->value < 0 && *value->text != '-' ? ARG_UINT : ARG_INT;
        if (!errno)
            return true;
    }
    double real = 0;
    bool is_real = json_real(value, &real);
    *arg = (struct arg){arg->key, ARG_REAL, double_bits(real)};
    return is_real;
}

/* Arrays and objects are kept as their JSON text. */
static void add_value(struct chrome *chrome, uint32_t key, const struct json_value *value)
{
    struct arg *arg = &chrome->args.items[chrome->args.count++];
    arg->key = key;
    if (value->type == JSON_TRUE || value->type == JSON_FALSE) {
        *arg = (struct arg){key, ARG_INT, value->type == JSON_TRUE};
    } else if (value->type != JSON_NUMBER || !read_number(value, arg)) {
        arg->type = ARG_TEXT;
        arg->value = value->type == JSON_NULL
                         ? 0
                         : model_string(chrome->model, json_text(value, &chrome->text));
    }
}

static bool add_dimensions(struct chrome *chrome, enum role role, const struct json_value *sizes)
{
    static const char *const keys[] = {"grid_x",  "grid_y",  "grid_z",
                                       "block_x", "block_y", "block_z"};
    if (sizes->type != JSON_ARRAY || sizes->extent != 4 || sizes[1].type != JSON_NUMBER ||
        sizes[2].type != JSON_NUMBER)
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        size_t index = axis + (role == ROLE_BLOCK ? 3 : 0);
        if (!chrome->dimension_keys[index])
            chrome->dimension_keys[index] = model_string(chrome->model, keys[index]);
        add_value(chrome, chrome->dimension_keys[index], &sizes[1 + axis]);
    }
    return true;
}

/* False if the argument is not to be stored as it is. */
static bool note_role(struct chrome *chrome, enum role role, const struct json_value *value)
{
    struct chrome_args *args = &chrome->args;
    switch (role) {
    case ROLE_CORRELATION:
        args->correlation = json_integer(value, NO_VALUE);
        return true;
    case ROLE_DEVICE:
    case ROLE_CONTEXT:
    case ROLE_STREAM:
        *(role == ROLE_DEVICE    ? &args->device
          : role == ROLE_CONTEXT ? &args->context
                                 : &args->stream) = json_integer(value, NO_VALUE);
        return !chrome->is_ours || args->device == NO_VALUE;
    case ROLE_TASK_TYPE:
        args->task_type = value;
        return true;
    case ROLE_GRID:
    case ROLE_BLOCK:
        return !add_dimensions(chrome, role, value);
    case ROLE_SOURCE:
    case ROLE_DOMAIN:
    case ROLE_COLOR:
        *(role == ROLE_SOURCE   ? &args->source
          : role == ROLE_DOMAIN ? &args->domain
                                : &args->color) = value;
        return false;
    case ROLE_UNFINISHED:
    case ROLE_CLIPPED:
    case ROLE_DETACHED:
        args->flags |= role == ROLE_UNFINISHED ? ROW_UNFINISHED
                       : role == ROLE_CLIPPED  ? ROW_CLIPPED
                                               : ROW_DETACHED;
        return false;
    default:
        return role == ROLE_PLAIN || args->device == NO_VALUE;
    }
}

void chrome_read_args(struct chrome *chrome, const struct json_value *given)
{
    static const struct repair too_many = {SEVERITY_LOSS, "too_many_arguments",
                                           "arguments beyond an event's first 1,024 were left out"};
    struct chrome_args *args = &chrome->args;
    args->count = args->flags = 0;
    args->correlation = args->device = args->context = args->stream = NO_VALUE;
    args->source = args->domain = args->color = args->task_type = NULL;
    json_each(member, given && given->type == JSON_OBJECT ? given : NULL)
    {
        const struct cached_key *key = find_key(chrome, member);
        if (UNLIKELY(args->count >= CHROME_ARG_LIMIT))
            import_count(chrome->importer, &too_many, 1);
        else if (key->role == ROLE_PLAIN || note_role(chrome, (enum role)key->role, member))
            add_value(chrome, key->string, member);
    }
}
