#include "record/ranks.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "base/file.h"
#include "base/number_list.h"
#include "model/communication.h"
#include "model/device.h"
#include "record/recording.h"
#include "wire/ranks.h"

enum { MOST_CPUS = 8192 };

void ranks_note_job(struct model *model, const struct job_options *job)
{
    char boot[64];
    if (file_first_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot))
        model_set_meta(model, META_BOOT, "%s", boot);
    if (*job->name)
        model_set_meta(model, META_JOB, "%s", job->name);
    if (job->own.world_size)
        model_set_meta(model, META_WORLD_SIZE, "%" PRId64, job->own.world_size);
    if (job->recorded_ranks)
        model_set_meta(model, META_RECORDED_RANKS, "%s", job->recorded_ranks);
    model->rank = job->own.rank;
}

static void note_affinity(const struct image *image)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity((pid_t)image->pid, sizeof allowed, allowed) != 0)
        return;
    struct number_list cpus = {0};
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof allowed, allowed))
            number_list_add(&cpus, cpu);
    struct model *model = image->recording->model;
    char *key = xformat(META_AFFINITY "%" PRId64, image->rank.rank);
    char *list = number_list_finish(&cpus);
    const char *known = catalog_meta(&model->store->catalog, key);
    if (!known || strcmp(known, list) != 0)
        model_set_meta(model, key, "%s", list);
    free(list);
    free(key);
}

/* Under `srun tutti profile torchrun`, the recorder's rank only numbers the nodes. */
static void disown_outer_job(struct recording *recording)
{
    recording->has_inner_job = true;
    recording->model->rank = NO_VALUE;
    vec_each (image, &recording->images.all) {
        (*image)->rank = WIRE_NO_RANK;
        model_set_rank(recording->model, (*image)->track, NO_VALUE);
    }
}

void ranks_tell(struct image *image, struct wire_rank told)
{
    struct recording *recording = image->recording;
    struct wire_rank own = recording->options->job.own;
    bool is_inherited =
        told.rank == own.rank && (told.world_size == own.world_size || !own.world_size);
    if (told.rank < 0 || told.rank >= RANK_LIMIT || told.world_size == 1 ||
        (is_inherited && recording->has_inner_job))
        return;
    if (own.world_size && told.world_size != own.world_size && !recording->has_inner_job)
        disown_outer_job(recording);
    image->rank = told;
    model_set_rank(recording->model, image_track(image), told.rank);
    if (told.world_size > 0)
        model_set_meta(recording->model, META_WORLD_SIZE, "%" PRId64, told.world_size);
    note_affinity(image);
}

static void note_identity(struct model *model, const struct device *device)
{
    char key[48], uuid[2 * sizeof device->uuid + 1];
    snprintf(key, sizeof key, META_DEVICE_IDENTITY "%u", device->node.track);
    for (size_t i = 0; i < sizeof device->uuid; i++)
        snprintf(uuid + 2 * i, 3, "%02x", device->uuid[i]);
    if (!catalog_meta(&model->store->catalog, key))
        model_set_meta(model, key, "%s", uuid);
}

void ranks_note_places(struct recording *recording)
{
    vec_each (device, &recording->model->devices)
        if ((*device)->has_uuid && (*device)->node.track &&
            catalog_track(&recording->model->store->catalog, (*device)->node.track)->rank >= 0)
            note_identity(recording->model, *device);
    map_each (slot, &recording->images.live) {
        const struct image *image = slot->value;
        if (image->communicates && image->rank.rank >= 0)
            note_affinity(image);
    }
}
