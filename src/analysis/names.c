#include "analysis/names.h"

#include <ctype.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool is_among(const char *text, size_t size, const char *const *list)
{
    for (; *list; list++)
        if (strlen(*list) == size && strncasecmp(text, *list, size) == 0)
            return true;
    return false;
}

/* The size of the ", key = value" at the start of the text, if that is a counter; else 0. */
static size_t counter_field_size(const char *text)
{
    static const char *const keys[] = {"op_id", "seq", "stashed seq", "input_op_ids", NULL};
    const char *key = text + 1 + strspn(text + 1, " ");
    size_t key_size = strcspn(key, "=,");
    if (key[key_size] != '=')
        return 0;
    const char *value = key + key_size + 1 + strspn(key + key_size + 1, " ");
    key_size -= key_size && key[key_size - 1] == ' ';
    size_t size =
        *value == '[' ? 1 + strspn(value + 1, DIGITS "[](), -") : strspn(value, DIGITS "-");
    while (size && strchr(", ", value[size - 1]))
        size--;
    bool is_whole = size && (!value[size] || value[size] == ',');
    return is_whole && is_among(key, key_size, keys) ? (size_t)(value - text) + size : 0;
}

static size_t size_without_final_counter(const char *name, size_t size)
{
    static const char *const counted[] = {"step", "iter", "iteration", NULL};
    size_t digits = size;
    while (digits && isdigit((unsigned char)name[digits - 1]))
        digits--;
    size_t stem = digits;
    while (stem && strchr("#_ :=", name[stem - 1]))
        stem--;
    bool is_counter =
        stem && digits < size && (name[digits - 1] == '#' || is_among(name, stem, counted));
    return is_counter ? stem : size;
}

void range_name_add_short(struct buffer *out, const char *name)
{
    size_t start = out->count;
    while (*name) {
        size_t size = 1 + strcspn(name + 1, ",");
        buffer_add(out, name, size);
        name += size;
        while (*name && (size = counter_field_size(name)))
            name += size;
    }
    out->count = start + size_without_final_counter(buffer_text(out) + start, out->count - start);
}

/* The order in which words are tried for telling names apart. */
enum word_rank { RANK_FUNCTION, RANK_ARGUMENT, RANK_NUMBER, RANK_OTHER };

struct word {
    const char *text;
    size_t size;
    enum word_rank rank;
    bool is_instance; /* the number of a lambda */
    bool is_kept;
};

struct signature {
    const char *full;
    uint32_t number; /* in the set */
    const char *function, *parameters; /* where each begins; the first is NULL if not C++ */
    VEC(struct word) words;
};

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || text[size] == '_' || (text[size] & 0x80))
        size++;
    return size;
}

/* Past the bracket that closes the one at the start of the text, or at its end. */
static const char *skip_brackets(const char *text)
{
    size_t depth = 0;
    do {
        depth += strchr("<([{", *text) != NULL;
        depth -= strchr(">)]}", *text) != NULL;
    } while (*++text && depth);
    return text;
}

static bool is_scope(const char *text)
{
    return text[0] == ':' && text[1] == ':';
}

/* The function is the first word outside brackets that has parameters, else the last template. */
static void find_function(struct signature *signature)
{
    const char *full = signature->full, *at = full;
    bool has_prose = false;
    while (*at) {
        size_t size = word_size(at);
        if (!size) {
            has_prose |= !strchr("<(: ", *at) || (*at == ' ' && strncmp(full, "void ", 5) != 0);
            at = strchr("<([{", *at) ? skip_brackets(at) : at + 1;
            continue;
        }
        const char *word = at;
        bool is_template = word[size] == '<';
        const char *parameters = is_template ? skip_brackets(word + size) : word + size;
        at = *parameters == '(' ? skip_brackets(parameters) : parameters;
        if (is_scope(at) || !(is_template || (at > parameters && !has_prose)))
            continue;
        signature->function = word;
        signature->parameters = parameters;
        if (at > parameters)
            return;
    }
}

struct view kernel_base_name(const char *full)
{
    struct signature signature = {full};
    find_function(&signature);
    return signature.function ? view_of(signature.function, word_size(signature.function))
                              : view_of(full, strlen(full));
}

static enum word_rank rank_of(const struct signature *signature, const struct word *word,
                              bool in_parentheses)
{
    if (word->text == signature->function)
        return RANK_FUNCTION;
    if (word->text < signature->function || word->text > signature->parameters ||
        (in_parentheses && !word->is_instance) || is_scope(word->text + word->size))
        return RANK_OTHER;
    return isdigit((unsigned char)*word->text) ? RANK_NUMBER : RANK_ARGUMENT;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct word *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->text, b->text);
}

static bool follows(const struct signature *signature, const char *at, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(at - signature->full) >= size && memcmp(at - size, text, size) == 0;
}

static void split_into_words(struct signature *signature)
{
    static const char *const noise[] = {"void",    "const",     "operator",  "lambda", "instance",
                                        "unnamed", "anonymous", "namespace", NULL};
    size_t parentheses = 0; /* a lambda's do not count: its parameters often name the data type */
    for (const char *at = signature->full; *at;) {
        struct word word = {at, word_size(at)};
        word.is_instance = follows(signature, at, "#") || follows(signature, at, "(instance ");
        if (word.size && !is_among(at, word.size, noise)) {
            word.rank = rank_of(signature, &word, parentheses);
            *vec_push(&signature->words) = word;
        }
        parentheses += *at == '(' && (parentheses || !follows(signature, at, "lambda"));
        parentheses -= *at == ')' && parentheses;
        at += MAX(word.size, 1);
    }
    vec_sort(&signature->words, compare_ranks);
}

static int compare_words(const struct word *a, const struct word *b)
{
    if (a->rank != b->rank || a->size != b->size)
        return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->size, b->size);
    return memcmp(a->text, b->text, a->size);
}

static size_t words_in_common(const struct signature *a, const struct signature *b)
{
    size_t count = 0;
    while (count < MIN(a->words.count, b->words.count) &&
           compare_words(&a->words.items[count], &b->words.items[count]) == 0)
        count++;
    return count;
}

static int compare_signatures(const void *left, const void *right)
{
    const struct signature *a = left, *b = right;
    size_t common = words_in_common(a, b);
    return common < MIN(a->words.count, b->words.count)
               ? compare_words(&a->words.items[common], &b->words.items[common])
               : COMPARE(a->words.count, b->words.count);
}

/* Keeps each word at which a name parts from one that comes before it in this direction.
 * The names are sorted, so those places form a stack. */
static void keep_partings(struct signature *sorted, size_t count, bool backwards)
{
    VEC(size_t) partings = {0};
    for (size_t step = 1; step < count; step++) {
        struct signature *signature = &sorted[backwards ? count - 1 - step : step];
        size_t common = words_in_common(signature, backwards ? signature + 1 : signature - 1);
        while (partings.count && vec_last(&partings) >= common)
            partings.count--;
        *vec_push(&partings) = common;
        vec_each (index, &partings)
            if (*index < signature->words.count)
                signature->words.items[*index].is_kept = true;
    }
    vec_free(&partings);
}

/* Adds the kept words that lie between two places, with punctuation if there are any. */
static void add_kept_words(struct buffer *out, const struct signature *signature, const char *from,
                           const char *to, const char *const punctuation[3])
{
    bool any = false;
    vec_each (word, &signature->words)
        if (word->is_kept && word->text >= from && word->text < to) {
            buffer_format(out, "%s%s%.*s", punctuation[any], word->is_instance ? "#" : "",
                          (int)word->size, word->text);
            any = true;
        }
    buffer_add_text(out, any ? punctuation[2] : "");
}

static void add_short_name(struct buffer *out, struct signature *signature)
{
    static const char *const wrappers[] = {"kernel", "kernel2", "device_kernel", NULL};
    const char *function = signature->function, *end = strchr(signature->full, '\0');
    if (!function) {
        buffer_add_text(out, signature->full);
        return;
    }
    /* Such a name says nothing without its first argument. */
    if (is_among(function, word_size(function), wrappers) && signature->words.count > 1)
        signature->words.items[1].is_kept = true;
    add_kept_words(out, signature, signature->full, function, (const char *[]){"", "::", "::"});
    buffer_add(out, function, word_size(function));
    add_kept_words(out, signature, function + 1, signature->parameters,
                   (const char *[]){"<", ", ", ">"});
    add_kept_words(out, signature, signature->parameters, end, (const char *[]){"(", ", ", ")"});
}

/* Words do not tell `f(int *)` from `f(int &)`, and a short name may be another's full one. */
static void restore_ambiguous(struct kernel_names *names)
{
    size_t *uses = xcalloc(names->shortened.entries.count, sizeof *uses);
    vec_each (name, &names->short_of_full)
        uses[interner_find(&names->shortened, *name, strlen(*name))]++;
    for (size_t i = 0; i < names->short_of_full.count; i++) {
        const char **name = &names->short_of_full.items[i];
        if (uses[interner_find(&names->shortened, *name, strlen(*name))] > 1 ||
            interner_find(&names->full, *name, strlen(*name)) != INTERNER_ABSENT)
            *name = names->full.entries.items[i].bytes;
    }
    free(uses);
}

void kernel_names_add(struct kernel_names *names, const char *full)
{
    interner_keep(&names->full, full);
}

void kernel_names_shorten(struct kernel_names *names)
{
    VEC(struct signature) signatures = {0};
    vec_each (entry, &names->full.entries) {
        struct signature signature = {entry->bytes, (uint32_t)signatures.count};
        find_function(&signature);
        if (signature.function)
            split_into_words(&signature);
        *vec_push(&signatures) = signature;
    }
    vec_sort(&signatures, compare_signatures);
    keep_partings(signatures.items, signatures.count, false);
    keep_partings(signatures.items, signatures.count, true);

    struct buffer text = {0};
    vec_extend(&names->short_of_full, signatures.count);
    vec_each (signature, &signatures) {
        text.count = 0;
        add_short_name(&text, signature);
        names->short_of_full.items[signature->number] =
            interner_keep(&names->shortened, buffer_text(&text));
        vec_free(&signature->words);
    }
    vec_free(&text);
    vec_free(&signatures);
    restore_ambiguous(names);
}

const char *kernel_names_get(const struct kernel_names *names, const char *full)
{
    uint32_t number = interner_find(&names->full, full, strlen(full));
    return number < names->short_of_full.count ? names->short_of_full.items[number] : full;
}

void kernel_names_free(struct kernel_names *names)
{
    interner_free(&names->full);
    interner_free(&names->shortened);
    vec_free(&names->short_of_full);
}
