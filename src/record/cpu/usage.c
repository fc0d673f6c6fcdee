#include "record/cpu/usage.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "record/recording.h"

#define FAULT_PERIOD (50 * NS_PER_MS)

void rate_update(struct model *model, struct rate *rate, uint32_t parent, const char *name,
                 int64_t ts, double count)
{
    if (ts <= rate->since)
        return;
    double value = round(MAX(count - rate->count, 0) * NS_PER_S / (double)(ts - rate->since));
    if (value != rate->shown && !rate->track)
        rate->track = model_add_counter(model, parent, name, "/s");
    if (value != rate->shown)
        model_counter(model, rate->track, rate->since, value);
    *rate = (struct rate){rate->track, ts, count, value};
}

static void show_size(struct image *image, uint32_t *track, const char *name, double *shown,
                      const char *kilobytes, int64_t ts)
{
    struct model *model = image->recording->model;
    double bytes = strtod(kilobytes, NULL) * KIB;
    if (!*track)
        *track = model_add_counter(model, image_track(image), name, "B");
    if (bytes != *shown)
        model_counter(model, *track, ts, *shown = bytes);
}

/* The kernel keeps the watermark, so that holds a peak between two polls too. */
static void poll_memory(struct image *image, int64_t now)
{
    struct usage *usage = &image->usage;
    char line[256];
    snprintf(line, sizeof line, "/proc/%" PRId64 "/status", image->pid);
    FILE *file = fopen(line, "re");
    while (file && fgets(line, sizeof line, file)) {
        const char *value = line + strlen("VmRSS:");
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            show_size(image, &usage->watermark_track, "Watermark", &usage->watermark, value, now);
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            show_size(image, &usage->resident_track, "Resident size", &usage->resident, value, now);
    }
    if (file)
        fclose(file);
}

static void poll_faults(struct image *image, int64_t now)
{
    enum { MINOR_FIELD = 7, MAJOR_FIELD = 9 }; /* after the name */
    struct rate *faults = &image->usage.faults;
    char path[48], line[1024], *rest = NULL;
    if (!faults->since)
        faults->since = MAX(image->space.began - stacks_wall_time(image->recording, 0), 1);
    snprintf(path, sizeof path, "/proc/%" PRId64 "/stat", image->pid);
    if (now < faults->since + FAULT_PERIOD || !file_first_line(path, line, sizeof line) ||
        !strrchr(line, ')'))
        return;
    double count = 0;
    char *field = strtok_r(strrchr(line, ')') + 1, " ", &rest);
    for (int index = 0; field && index <= MAJOR_FIELD; index++, field = strtok_r(NULL, " ", &rest))
        count += index == MINOR_FIELD || index == MAJOR_FIELD ? strtod(field, NULL) : 0;
    rate_update(image->recording->model, faults, image_track(image), "Page faults", now, count);
}

void usage_poll(struct recording *recording, int64_t now)
{
    const struct record_options *options = recording->options;
    int64_t period = options->host_memory_period;
    bool polls_memory = period && now >= recording->next_usage_poll;
    bool polls_faults = !recording->perf && options->sampling.scope != SAMPLE_NOTHING;
    if (polls_memory)
        recording->next_usage_poll = now - now % period + period;
    if (!polls_memory && !polls_faults)
        return;
    map_each (slot, &recording->images.live) {
        struct image *image = slot->value;
        if (polls_memory && (options->sampling.scope != SAMPLE_SYSTEM || image->has_probe))
            poll_memory(image, now);
        if (polls_faults)
            poll_faults(image, now);
    }
}
