/* Where metrics come from. Vendors' libraries may crash or hang, so providers are used only in the
 * processes of helper.h, whose end frees what they hold. */
#pragma once

#include "base/error.h"
#include "record/metrics/catalog.h"

enum gpu_vendor { VENDOR_OTHER, VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de };

enum { GPU_UUID_SIZE = 16 };

/* What another process can know of a GPU. */
struct gpu_identity {
    int64_t number;
    char name[128], opencl_name[128];
    char bus[32]; /* as in 0000:3b:00.0; empty if it is not known */
    uint8_t uuid[GPU_UUID_SIZE];
    bool has_uuid;
    char former_clocks[32]; /* for putting them back */
};

struct metric {
    enum metric_id id;
    const char *name, *title, *category, *unit;
    bool is_listed; /* and not only in the set */
    const struct provider *provider; /* NULL while none gives it */
    const char *native; /* the provider's name for it */
    double scale;
    size_t pass; /* the run of the program that measures it */
    uint32_t row;
};

struct gpu {
    struct gpu_identity identity;
    enum gpu_vendor vendor;
    const struct provider *finder;
    void *handle; /* the finder's */
    const char *chip; /* NULL if it has no counters, or none within reach */
    struct error no_counters; /* why an NVIDIA GPU has no chip */
    struct pm_device *counters;

    struct set_choice choice;
    VEC(struct metric) metrics;
    size_t pass_count;
};

struct gpus {
    struct gpu *items;
    size_t count, capacity;
};

/* Each function may be NULL. */
struct provider {
    const char *name;
    /* Adds GPUs, or what it knows of those that others have found. */
    void (*find)(struct gpus *gpus, const struct metrics_request *request);
    /* Takes on those of the GPU's metrics that it can give. False refuses the user's list. */
    bool (*plan)(struct gpu *gpu, struct error *error);
    bool (*start)(struct gpu *gpu, int64_t period, struct error *error);
    /* Gives what it has to sampler_add_value. */
    bool (*poll)(struct gpu *gpu, bool is_last, struct error *error);
    /* In place of `poll`: one value, as it is now. */
    bool (*read)(const struct gpu *gpu, enum metric_id id, double *value);
    int64_t shortest_period, longest_period; /* between polls */
    /* CLOCKS_UNALTERED undoes the others. */
    bool (*set_clocks)(struct gpu *gpu, enum gpu_clocks clocks, struct error *error);
};

extern const struct provider nvml_provider, amd_provider, opencl_provider, pm_provider,
    traced_provider;
extern const struct provider *const providers[]; /* up to a NULL */

/* For finders. */
struct gpu *gpus_add(struct gpus *gpus, const struct provider *finder, enum gpu_vendor vendor,
                     const char *name);

/* Finds all GPUs, and keeps those that were asked for. */
bool gpus_find(struct gpus *gpus, const struct metrics_request *request, bool with_counters,
               struct error *error);
/* Chooses its metrics, and finds each a provider and a pass if it can. */
bool gpu_plan(struct gpu *gpu, const struct metrics_request *request, struct error *error);
