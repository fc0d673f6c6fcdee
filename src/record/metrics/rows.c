#include "record/metrics/rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/device.h"
#include "model/gpu_metrics.h"

static uint32_t metered_gpu_track(struct model *model, struct metered_gpu *gpu)
{
    if (!gpu->track) {
        char *name = gpu->identity.number == NO_VALUE
                         ? xformat("Metrics of %s", gpu->identity.name)
                         : xformat("Metrics of GPU %" PRId64 ", %s", gpu->identity.number,
                                   gpu->identity.name);
        struct track track = track_blank(GPU_METRICS_ROW, name);
        track.host = model->host;
        track.device = gpu->identity.number;
        gpu->track = model_put_track(model, track);
        free(name);
    }
    return gpu->track;
}

uint32_t metered_gpu_add_counter(struct model *model, struct metered_gpu *gpu, const char *category,
                                 const char *title, const char *unit)
{
    uint32_t group = 0;
    vec_each (known, &gpu->groups)
        if (strcmp(catalog_track(&model->store->catalog, *known)->name, category) == 0)
            group = *known;
    if (!group) {
        group = model_add_named_track(model, metered_gpu_track(model, gpu), METRIC_GROUP_ROW,
                                      category, 0);
        *vec_push(&gpu->groups) = group;
    }
    return model_add_counter(model, group, title, unit && *unit ? unit : NULL);
}

/* CUDA tells a device's UUID. For other sources a name must do, where only one GPU has it. */
static struct metered_gpu *gpu_of(const struct metered_gpus *gpus, size_t found_count,
                                  const struct device *device)
{
    struct metered_gpu *named = NULL;
    size_t namesakes = 0;
    vec_each (gpu, gpus) {
        const struct gpu_identity *identity = &gpu->identity;
        bool has_name = strcmp(identity->name, device->own_name) == 0 ||
                        strcmp(identity->opencl_name, device->own_name) == 0;
        if (device->has_uuid && identity->has_uuid) {
            if (memcmp(device->uuid, identity->uuid, sizeof identity->uuid) == 0)
                return gpu;
        } else if (has_name && gpu < gpus->items + found_count) {
            named = gpu;
            namesakes++;
        }
    }
    return namesakes == 1 ? named : NULL;
}

void metered_gpus_find_devices(struct metered_gpus *gpus, const struct model *model,
                               const struct metered_gpu *other)
{
    size_t found_count = gpus->count;
    vec_each (each, &model->devices) {
        const struct device *device = *each;
        struct metered_gpu *gpu = gpu_of(gpus, found_count, device);
        if (!device->node.track || (!gpu && !other))
            continue;
        if (!gpu) {
            *(gpu = vec_push(gpus)) = *other;
            gpu->identity.number = NO_VALUE;
            gpu->identity.has_uuid = device->has_uuid;
            memcpy(gpu->identity.uuid, device->uuid, sizeof device->uuid);
            snprintf(gpu->identity.name, sizeof gpu->identity.name, "%s", device->node.name);
        }
        *vec_push(&gpu->devices) = device->node.track;
    }
}

static void renumber(struct track_ids *tracks, const uint32_t *new_tracks)
{
    size_t kept = 0;
    vec_each (track, tracks)
        if (new_tracks[*track])
            tracks->items[kept++] = new_tracks[*track];
    tracks->count = kept;
}

void metered_gpus_renumber(struct metered_gpus *gpus, const uint32_t *new_tracks)
{
    vec_each (gpu, gpus) {
        gpu->track = new_tracks[gpu->track];
        renumber(&gpu->devices, new_tracks);
        renumber(&gpu->groups, new_tracks);
    }
}

void metered_gpus_note_devices(const struct metered_gpus *gpus, struct model *model)
{
    char key[64];
    vec_each (gpu, gpus)
        for (size_t i = 0; gpu->track && i < gpu->devices.count; i++) {
            snprintf(key, sizeof key, METRICS_OF_DEVICE, gpu->devices.items[i]);
            model_set_meta(model, key, "%u", gpu->track);
        }
}

void metered_gpus_free(struct metered_gpus *gpus)
{
    vec_each (gpu, gpus) {
        vec_free(&gpu->devices);
        vec_free(&gpu->groups);
    }
    vec_free(gpus);
}
