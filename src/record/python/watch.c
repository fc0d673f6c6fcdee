#include "record/python/watch.h"

#include <sys/socket.h>

#include "record/python/sampler.h"
#include "record/recording.h"

void python_watch_begin(struct recording *recording, int socket)
{
    const struct record_options *options = recording->options;
    if (socket < 0 && !options->python.period)
        return;
    recording->python.sampler =
        python_sampler_start(&options->python, recording->timebase.origin_raw_ns, socket);
    if (recording->python.sampler)
        return;
    if (socket >= 0)
        shutdown(socket, SHUT_RD); /* or probes would wait for room in it */
    model_diagnose(recording->model, DIAGNOSTIC(NOTE, "python", "python_unreadable", .count = 1),
                   "Python is not sampled, because the recorder could not start a thread");
}

bool python_watch(struct image *image)
{
    struct recording *recording = image->recording;
    return recording->python.sampler && recording->options->python.period &&
           python_sampler_look(recording->python.sampler, (pid_t)image->pid) == PYTHON_FOUND;
}

void python_unwatch(struct image *image)
{
    if (image->python.is_sampled && image->recording->python.sampler)
        python_sampler_forget(image->recording->python.sampler, image->python.discovery);
    image->python.is_sampled = false;
}

static void note_unknown_version(struct model *model, struct diagnostic note, uint64_t version)
{
    enum { CANDIDATE = 0xc0 };
    char *name =
        version ? xformat("%sPython %u.%u", (uint8_t)version < CANDIDATE ? "a preview of " : "",
                          (uint8_t)(version >> 24), (uint8_t)(version >> 16))
                : xstrdup("a Python that is older, or has no symbols,");
    note.name = "unknown_python";
    model_diagnose(model, note, "%s gets only native stacks; Tutti reads CPython " PYTHON_VERSIONS,
                   name);
    free(name);
}

static void note_limits(struct image *image, const struct discovery *found)
{
    struct model *model = image->recording->model;
    struct diagnostic note =
        DIAGNOSTIC(NOTE, "python", "python_unreadable", .count = 1, .track = image_track(image));
    if (found->finding == PYTHON_OF_UNKNOWN_VERSION) {
        note_unknown_version(model, note, found->home.version);
    } else if (found->finding == PYTHON_UNREADABLE) {
        if (found->probe != PROBE_OUTSIDE_PYTHON && image->recording->options->python.period)
            model_diagnose(
                model, note,
                "%sPython is not sampled, because the recorder may not read the process: "
                "it is another user's or not dumpable, or ptrace is restricted",
                found->probe == PROBE_ABSENT ? "any " : "");
    } else if (found->probe == PROBE_OUTSIDE_PYTHON) {
        note.name = "python_only_sampled";
        model_diagnose(model, note,
                       "a Python that does not export its functions can only be sampled");
    }
}

static struct image *image_at(const struct images *images, int64_t pid, int64_t ts)
{
    for (size_t i = images->all.count; i--;)
        if (images->all.items[i]->pid == pid && images->all.items[i]->began_at <= ts)
            return images->all.items[i];
    return NULL;
}

static void take_discovery(struct recording *recording, const struct news *news, struct view bytes)
{
    struct discovery found;
    view_copy(&bytes, &found, sizeof found);
    struct image *image = image_at(&recording->images, found.home.pid, news->ts);
    image = image && !image->python.was_found ? image : NULL;
    *vec_push(&recording->python.images) = image;
    if (!image || image->has_ended)
        python_sampler_forget(recording->python.sampler, news->discovery);
    if (!image)
        return;
    image->python.was_found = true;
    image->python.is_sampled = !image->has_ended;
    image->python.discovery = news->discovery;
    note_limits(image, &found);
}

/* Whether the image that a discovery is about exists by now. */
static bool is_greeted(const struct python_watch *watch, const struct news *news, struct view bytes,
                       const struct image *running)
{
    struct discovery found;
    return news->ts <= watch->greeted_until ||
           (running && view_copy(&bytes, &found, sizeof found) && found.home.pid == running->pid);
}

/* `running` is NULL, or an image that was still its process's at that time. */
static void take_news(struct recording *recording, int64_t until, const struct image *running)
{
    struct python_watch *watch = &recording->python;
    if (!watch->sampler)
        return;
    python_sampler_take(watch->sampler, &watch->news);
    struct view left = buffer_view(&watch->news), rest = left;
    for (struct news news; view_copy(&rest, &news, sizeof news); left = rest) {
        struct view bytes = view_take(&rest, news.size);
        if (news.ts > until ||
            (news.type == NEWS_DISCOVERY && !is_greeted(watch, &news, bytes, running)))
            break;
        struct image *image =
            news.type == NEWS_DISCOVERY ? NULL : watch->images.items[news.discovery];
        if (news.type == NEWS_DISCOVERY)
            take_discovery(recording, &news, bytes);
        else if (image && (!image->has_ended || news.ts <= image->ended_at))
            python_samples_take(image, &news, bytes);
    }
    if (left.size)
        memmove(watch->news.items, left.at, left.size);
    watch->news.count = left.size;
}

void python_watch_advance(struct recording *recording, int64_t until)
{
    take_news(recording, until, NULL);
}

void python_watch_catch_up(const struct image *image, int64_t ts)
{
    if (ts > image->recording->python.greeted_until)
        take_news(image->recording, ts, image);
}

static void note_rate(struct recording *recording)
{
    const struct python_watch *watch = &recording->python;
    double asked = (double)NS_PER_S / (double)recording->options->python.period;
    double share = (double)watch->ticks / (double)watch->periods;
    model_set_meta(recording->model, "python_sample_rate", "%.0f", asked * share);
    if (share < 0.75 && watch->periods - watch->ticks > 100)
        model_diagnose(recording->model, DIAGNOSTIC(NOTE, "python", "sample_rate", .count = 1),
                       "Python was sampled %.0f times a second, not %.0f; its samples weigh more",
                       asked * share, asked);
}

void python_watch_finish(struct recording *recording)
{
    struct python_watch *watch = &recording->python;
    if (watch->sampler)
        python_sampler_stop(watch->sampler);
    if (watch->ticks)
        note_rate(recording);
    vec_each (image, &watch->images)
        if (*image)
            python_samples_free(*image);
    vec_free(&watch->images);
    vec_free(&watch->news);
    watch->sampler = NULL;
}
