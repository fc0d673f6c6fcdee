/* From pids and tids, which may be any text, to rows. A row is added with its first event. */
#include <inttypes.h>

#include "import/chrome/state.h"
#include "model/report.h"

/* Gives its number, or NO_VALUE if it is a word. 7 and "7" get the same key. */
static int64_t add_id(struct chrome *chrome, struct buffer *key, const struct json_value *id)
{
    int64_t number = 0;
    bool is_word = id && id->type != JSON_NULL && !json_scaled(id, 0, &number);
    buffer_add_char(key, is_word ? 'w' : 'n');
    if (is_word)
        buffer_add_string(key, json_text(id, &chrome->text));
    else
        buffer_add(key, &number, sizeof number);
    return is_word ? NO_VALUE : number;
}

/* The Ascend simulator names its cores "core0.veccore1" and "core0.cubecore0". */
static bool names_a_core(const char *name)
{
    return name && strncmp(name, "core", 4) == 0 &&
           (strstr(name, ".veccore") || strstr(name, ".cubecore"));
}

static struct chrome_process *find_process(struct chrome *chrome, const struct json_value *pid)
{
    chrome->key.count = 0;
    int64_t number = add_id(chrome, &chrome->key, pid);
    bool is_new;
    uint32_t index =
        interner_add(&chrome->process_keys, chrome->key.items, chrome->key.count, &is_new);
    if (is_new) {
        struct chrome_process *process = NEW(struct chrome_process);
        process->pid = number;
        process->name = *chrome->key.items == 'w' ? xstrdup(chrome->text.items) : NULL;
        process->is_simulated_core = names_a_core(process->name);
        *vec_push(&chrome->processes) = process;
    }
    return chrome->processes.items[index];
}

static NOINLINE struct chrome_line *find_line(struct chrome *chrome, const struct json_value *pid,
                                              const struct json_value *tid)
{
    struct chrome_process *process = find_process(chrome, pid);
    size_t tid_at = chrome->key.count;
    int64_t number = add_id(chrome, &chrome->key, tid);
    bool is_new;
    uint32_t index =
        interner_add(&chrome->line_keys, chrome->key.items, chrome->key.count, &is_new);
    if (is_new) {
        struct chrome_line *line = NEW(struct chrome_line);
        *line = (struct chrome_line){index, process, number, .first = line};
        line->name = chrome->key.items[tid_at] == 'w' ? xstrdup(chrome->text.items) : NULL;
        *vec_push(&chrome->lines) = line;
    }
    return chrome->lines.items[index];
}

struct chrome_line *chrome_line_of(struct chrome *chrome, const struct json_value *pid,
                                   const struct json_value *tid)
{
    struct written_ids written = {0};
    if (!pid || !tid || pid->size > sizeof written.pid || tid->size > sizeof written.tid)
        return find_line(chrome, pid, tid);
    memcpy(written.pid, pid->text, pid->size);
    memcpy(written.tid, tid->text, tid->size);
    for (size_t i = 0; i < COUNT_OF(chrome->recent_lines); i++)
        if (chrome->recent_lines[i].line &&
            memcmp(&chrome->recent_lines[i].ids, &written, sizeof written) == 0)
            return chrome->recent_lines[i].line;
    size_t slot = chrome->lines_missed++ % COUNT_OF(chrome->recent_lines);
    chrome->recent_lines[slot].ids = written;
    return chrome->recent_lines[slot].line = find_line(chrome, pid, tid);
}

uint32_t chrome_process_track(struct chrome *chrome, struct chrome_process *process)
{
    if (!process->track) {
        char *standard = xformat("Process %" PRId64, process->pid);
        process->track = model_add_process(chrome->model, process->pid,
                                           process->name ? process->name : standard);
        free(standard);
    }
    return process->track;
}

uint32_t chrome_thread_track(struct chrome *chrome, struct chrome_line *line)
{
    line = line->first;
    if (!line->track) {
        char *standard = xformat("Thread %" PRId64, line->tid);
        line->track = model_add_thread(chrome->model, chrome_process_track(chrome, line->process),
                                       line->tid, line->name ? line->name : standard);
        free(standard);
    }
    return line->track;
}

static uint32_t own_row(struct chrome *chrome, struct chrome_line *line, enum line_row row)
{
    static const char *const kinds[LINE_ROW_COUNT] = {"ranges", "python", "api", "other"};
    if (line->rows[row])
        return line->rows[row];
    uint32_t thread = chrome_thread_track(chrome, line);
    char *name = row == ROW_API ? xformat("%s API", source_title(chrome->device_source))
                                : xstrdup(row == ROW_PYTHON   ? "Python"
                                          : row == ROW_RANGES ? "Ranges"
                                                              : "Other");
    line->rows[row] = model_add_named_track(chrome->model, thread, kinds[row], name, 0);
    free(name);
    chrome_list_span_track(chrome, line, line->rows[row]);
    return line->rows[row];
}

uint32_t chrome_row(struct chrome *chrome, struct chrome_line *line, enum line_row row)
{
    /* Start/end ranges keep their own row, or others would seem nested in them. */
    if (line->first == line || chrome->args.flags & ROW_DETACHED)
        return own_row(chrome, line, row);
    uint32_t track = own_row(chrome, line->first, row);
    chrome_list_span_track(chrome, line, track);
    return track;
}

void chrome_list_span_track(struct chrome *chrome, struct chrome_line *line, uint32_t track)
{
    if (!map_put(&chrome->line_tracks, (uint64_t)line->number << 32 | track, line))
        *vec_push(&line->span_tracks) = track;
}

void chrome_take_metadata(struct chrome *chrome, const struct chrome_event *event)
{
    struct chrome_line *line = event->line;
    const struct json_value *continued = json_member(event->args, "continues");
    if (chrome->is_ours && continued)
        line->first = chrome_line_of(chrome, json_member(event->whole, "pid"), continued);
    char *name = (char *)json_text(json_member(event->args, "name"), &chrome->text);
    for (size_t size = strlen(name); size && name[size - 1] == ' ';)
        name[--size] = '\0';
    if (*name && json_equals(event->name, "process_name")) {
        replace_string(&line->process->name, name);
        line->process->is_simulated_core |= names_a_core(name);
        model_rename(chrome->model, line->process->track, name);
    } else if (*name && json_equals(event->name, "thread_name")) {
        replace_string(&line->name, name);
        model_rename(chrome->model, line->track, name);
    }
}

void chrome_lines_free(struct chrome *chrome)
{
    vec_each (line, &chrome->lines) {
        vec_free(&(*line)->span_tracks);
        free((*line)->name);
        free(*line);
    }
    vec_each (process, &chrome->processes) {
        free((*process)->name);
        free(*process);
    }
    vec_free(&chrome->lines);
    vec_free(&chrome->processes);
    interner_free(&chrome->line_keys);
    interner_free(&chrome->process_keys);
    map_free(&chrome->line_tracks, NULL);
}
