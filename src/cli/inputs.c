#include "cli/inputs.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/console.h"

bool inputs_open(struct gathering *inputs, char *const *operands, size_t count,
                 enum gathering_mode mode, struct team *team, struct error *error)
{
    if (!gathering_open(inputs, operands, count, mode, team, error)) {
        gathering_close(inputs);
        return false;
    }
    vec_each (store, &inputs->held)
        (*store)->shows_progress = !inputs->job;
    progress_start("Reading");
    return true;
}

struct store *inputs_open_as_one(struct gathering *inputs, char *const *operands, size_t count,
                                 struct error *error)
{
    if (!inputs_open(inputs, operands, count, GATHER_AS_JOB, NULL, error))
        return NULL;
    struct store *store = gathering_timeline(inputs, error);
    if (!store)
        inputs_close(inputs);
    else
        store->shows_progress = true;
    return store;
}

void inputs_doubt_window(const struct gathering *inputs, struct filter window)
{
    int64_t end = 0;
    vec_each (store, &inputs->held)
        end = MAX(end, (*store)->catalog.end);
    if (!inputs->job && !inputs->team && window.min_end > end)
        say("note: the window begins after the run, which ends at %s",
            format_duration((double)end).text);
    else if (window.max_ts > 0 && window.max_ts < NS_PER_US && end > NS_PER_MS)
        say("note: the window ends at %s; a number without a unit counts nanoseconds",
            format_duration((double)window.max_ts).text);
}

/* A file that was imported just now has not had its repairs told yet. */
static enum severity least_told(const struct store *store)
{
    return store->was_imported ? SEVERITY_NOTE : SEVERITY_LOSS;
}

static bool has_news(const struct store *store)
{
    vec_each (row, &store->catalog.diagnostics)
        if (row->severity >= least_told(store))
            return true;
    return false;
}

/* A thousand ranks that have the same to say get one line. */
static void say_together(const struct gathering *inputs)
{
    struct buffer told = {0};
    struct catalog all;
    vec_each (store, &inputs->held)
        vec_each (row, &(*store)->catalog.diagnostics) {
            if (row->severity < least_told(*store))
                continue;
            buffer_add_varint(&told, row->severity);
            buffer_add_string(&told, row->name);
            buffer_add_string(&told, row->message);
            buffer_add_signed(&told, row->count);
            buffer_add_signed(&told, row->dur);
        }
    team_gather(inputs->team, &told);
    catalog_init(&all);
    for (struct view bytes = buffer_view(&told); bytes.size;) {
        struct diagnostic row = {(enum severity)view_varint(&bytes), ""};
        row.name = view_string(&bytes);
        row.message = view_string(&bytes);
        row.count = view_signed(&bytes);
        row.dur = view_signed(&bytes);
        catalog_diagnose(&all, &row);
    }
    say_diagnostics(&all, SEVERITY_NOTE);
    catalog_free(&all);
    vec_free(&told);
}

static void close_and_tell(struct gathering *inputs, bool names_files)
{
    progress_stop();
    for (size_t i = 0; inputs->job && i < inputs->job->notes.count; i++) {
        const struct job_note *note = &inputs->job->notes.items[i];
        say("%s: %s [%s]", severity_name(note->severity), note->message, note->name);
    }
    if (inputs->job || inputs->team)
        say_together(inputs);
    for (size_t i = 0; !inputs->job && !inputs->team && i < inputs->paths.count; i++) {
        const struct store *store = inputs->by_path[i];
        if (names_files && has_news(store))
            say("in %s:", inputs->paths.items[i]);
        say_diagnostics(&store->catalog, least_told(store));
    }
    gathering_close(inputs);
}

void inputs_close(struct gathering *inputs)
{
    close_and_tell(inputs, inputs->paths.count > 1);
}

void inputs_close_named(struct gathering *inputs)
{
    close_and_tell(inputs, true);
}

char *inputs_name(char *const *operands, size_t count)
{
    const char *first = operands[0];
    if (path_is_folder(first)) {
        char *name = xstrdup(first);
        for (size_t size = strlen(name); size > 1 && name[size - 1] == '/';)
            name[--size] = '\0';
        if (strspn(basename(name), "./") == strlen(basename(name)))
            replace_string(&name, "merged");
        return name;
    }
    const char *suffix = count > 1 ? strstr(basename(first), ".rank") : NULL;
    return suffix ? xformat("%.*s", (int)(suffix - first), first)
                  : xstrdup(count > 1 ? "merged" : first);
}
