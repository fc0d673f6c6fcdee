/* AMD's GPUs, their sensors and their clocks, through the files of the amdgpu driver. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/metrics/provider.h"

#define LEVEL_FILE "power_dpm_force_performance_level"

struct card {
    char *folder, *sensors; /* the second may be NULL */
};

static bool read_line(const char *folder, const char *name, char *line, size_t capacity)
{
    char path[PATH_MAX];
    return folder && snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX &&
           file_first_line(path, line, capacity);
}

static glob_t paths_like(const char *folder, const char *pattern)
{
    glob_t found = {0};
    char *whole = xformat("%s/%s", folder, pattern);
    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

static void add_card(struct gpus *gpus, const char *folder)
{
    char vendor[16], name[128];
    /* Partitions of a GPU are cards too, but only the whole has a vendor. */
    if (!read_line(folder, "vendor", vendor, sizeof vendor) ||
        strtol(vendor, NULL, 16) != VENDOR_AMD)
        return;
    bool has_name = read_line(folder, "product_name", name, sizeof name) && *name;
    struct gpu *gpu = gpus_add(gpus, &amd_provider, VENDOR_AMD, has_name ? name : "AMD GPU");
    glob_t sensors = paths_like(folder, "hwmon/hwmon*");
    struct card card = {xstrdup(folder), sensors.gl_pathc ? xstrdup(*sensors.gl_pathv) : NULL};
    gpu->handle = xmemdup(&card, sizeof card);
    snprintf(gpu->identity.bus, sizeof gpu->identity.bus, "%s", basename(folder));
    globfree(&sensors);
}

/* In the order of their buses, as AMD's tools have them. */
static void find(struct gpus *gpus, const struct metrics_request *request)
{
    (void)request;
    const char *root = getenv("TUTTI_SYSFS");
    glob_t cards = paths_like(root ? root : "/sys", "bus/pci/drivers/amdgpu/*:*:*.*");
    for (size_t i = 0; i < cards.gl_pathc; i++)
        add_card(gpus, cards.gl_pathv[i]);
    globfree(&cards);
}

static bool read_value(const struct gpu *gpu, enum metric_id id, double *value)
{
    /* The first file of a metric that can be read counts. */
    static const struct source {
        enum metric_id id;
        bool is_sensor;
        const char *file;
        double per_unit;
    } sources[] = {
        {METRIC_UTILIZATION, false, "gpu_busy_percent", 1},
        {METRIC_MEMORY_UTILIZATION, false, "mem_busy_percent", 1},
        {METRIC_MEMORY_USED, false, "mem_info_vram_used", 1},
        {METRIC_POWER, true, "power1_input", 1e6},
        {METRIC_POWER, true, "power1_average", 1e6},
        {METRIC_TEMPERATURE, true, "temp1_input", 1e3},
        {METRIC_TEMPERATURE, true, "temp2_input", 1e3},
        {METRIC_GPU_CLOCK, true, "freq1_input", 1e6},
        {METRIC_MEMORY_CLOCK, true, "freq2_input", 1e6},
    };
    const struct card *card = gpu->handle;
    for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
        char line[32], *end;
        if (source->id != id || !read_line(source->is_sensor ? card->sensors : card->folder,
                                           source->file, line, sizeof line))
            continue;
        *value = (double)strtoll(line, &end, 10) / source->per_unit;
        if (end != line)
            return true;
    }
    return false;
}

static bool set_clocks(struct gpu *gpu, enum gpu_clocks clocks, struct error *error)
{
    const struct card *card = gpu->handle;
    char *former = gpu->identity.former_clocks;
    const char *const levels[] = {former, "profile_standard", "profile_peak"};
    if (clocks != CLOCKS_UNALTERED &&
        !read_line(card->folder, LEVEL_FILE, former, sizeof gpu->identity.former_clocks))
        return fail(error, "its driver has no " LEVEL_FILE);
    char *path = xformat("%s/" LEVEL_FILE, card->folder);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool is_set = fd >= 0 && dprintf(fd, "%s\n", levels[clocks]) > 0;
    if (!is_set)
        error_set(error, "%s", errno == EACCES ? "that needs root" : strerror(errno));
    if (fd >= 0)
        close(fd);
    free(path);
    return is_set;
}

/* Each read asks the card's firmware, which takes about a millisecond. */
const struct provider amd_provider = {
    .name = "amdgpu",
    .find = find,
    .read = read_value,
    .shortest_period = 20 * NS_PER_MS,
    .longest_period = NS_PER_S,
    .set_clocks = set_clocks,
};
