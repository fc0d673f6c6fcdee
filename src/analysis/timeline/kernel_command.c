#include "analysis/timeline/kernel_command.h"

#include <inttypes.h>

#include "base/text.h"

static bool has_base_name(const char *full, const char *base)
{
    struct view own = kernel_base_name(full);
    return own.size == strlen(base) && memcmp(own.at, base, own.size) == 0;
}

/* Streams overtake each other, and the tools count in the order of the launches. This gives
 * how many more of the track's kernels were launched before that one than started before it. */
static int64_t count_overtaken(struct store *store, uint32_t track, const struct row *kernel,
                               int64_t launch_ts)
{
    int64_t count = 0;
    series_each (series, store_track_series(store, track, SHAPE_LINK_IN)) {
        struct cursor cursor;
        cursor_open(&cursor, store, series, FILTER_ALL);
        for (const struct row *link; (link = cursor_next(&cursor));)
            if (link->kind == LINK_LAUNCH && link->peer_ts != launch_ts)
                count += (link->peer_ts < launch_ts) - (link->ts < kernel->ts);
        cursor_close(&cursor);
    }
    return count;
}

static int64_t count_earlier_launches(struct store *store, const struct found_event *kernel,
                                      const char *base)
{
    struct event_links links = {0};
    event_find_links(store, kernel, SIZE_MAX, &links);
    const struct row *call = NULL;
    vec_each (link, &links)
        if (link->kind == LINK_LAUNCH && !link->is_outgoing)
            call = &link->peer.row;

    int64_t process = store->catalog.tracks.items[kernel->series->track].process_id, count = 0;
    struct filter earlier = filter_by_time(INT64_MIN, wrapping_sub(kernel->row.ts, 1));
    vec_each (track, &store->catalog.tracks) {
        if (!track->id || strcmp(track->kind, "kernel") != 0 || track->process_id != process ||
            !has_base_name(track->name, base))
            continue;
        series_each (series, store_track_series(store, track->id, SHAPE_SPAN))
            count += store_summarize(store, series, earlier).count;
        count += call ? count_overtaken(store, track->id, &kernel->row, call->ts) : 0;
    }
    vec_free(&links);
    return MAX(count, 0);
}

/* Control characters can act as soon as they are pasted, even between quotes. */
static void add_word(struct buffer *out, const char *word)
{
    bool has_controls = false;
    for (const char *at = word; *at; at++)
        has_controls |= ((unsigned char)*at < ' ' && *at != '\n') || *at == 0x7f;
    struct buffer safe = {0};
    (has_controls ? text_add_terminal : buffer_add_text)(&safe, word);
    buffer_add_char(out, ' ');
    text_add_shell_word(out, buffer_text(&safe));
    vec_free(&safe);
}

/* Takes the first word off a command line, as a shell would if it expanded nothing. */
static const char *take_word(const char *at, struct buffer *word)
{
    char quote = 0;
    for (; *at && (quote || !strchr(" \t\n", *at)); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            buffer_add_char(word, *++at);
        else
            buffer_add_char(word, *at);
    }
    return at;
}

/* The command line of an imported trace may be anything, so it is split and quoted again. */
static void add_program(struct buffer *out, const char *command)
{
    struct buffer word = {0};
    size_t words = 0;
    for (const char *at = command; *(at += strspn(at, " \t\n")); words++) {
        word.count = 0;
        at = take_word(at, &word);
        char *shown =
            xformat("%s%s", !words && *buffer_text(&word) == '-' ? "./" : "", buffer_text(&word));
        add_word(out, shown);
        free(shown);
    }
    if (!words)
        buffer_add_text(out, " YOUR_PROGRAM");
    vec_free(&word);
}

void kernel_command_add(struct buffer *out, const char *tool, struct store *store,
                        const struct found_event *kernel)
{
    struct view name = kernel_base_name(store_label(store, kernel->row.label).name);
    char *base = xformat("%.*s", (int)name.size, name.at);
    buffer_format(out, "%s --kernel-name", tool);
    add_word(out, base);
    buffer_format(out, " --launch-skip %" PRId64 " --launch-count 1",
                  count_earlier_launches(store, kernel, base));
    const char *command = catalog_meta(&store->catalog, "command");
    add_program(out, command ? command : "");
    free(base);
}
