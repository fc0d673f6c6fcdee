/* What a chip can count, and in how many passes. None of this needs a GPU. */
#pragma once

#include "base/buffer.h"
#include "record/metrics/provider.h"

struct pm_chip {
    const char *name;
    struct buffer availability; /* empty without a GPU */
    void *host; /* CUPTI's object for questions */
};

struct pm_names {
    const char **items;
    size_t count, capacity;
};

bool pm_chip_open(struct pm_chip *chip, struct error *error);
/* Gives CUPTI's object for evaluating those metrics, or NULL if the chip lacks one of them. */
void *pm_chip_configure(const struct pm_chip *chip, const struct pm_names *names,
                        struct buffer *config);
/* As provider.plan. */
bool pm_chip_plan(const struct pm_chip *chip, struct gpu *gpu, struct error *error);

/* The names of all its metrics, without their endings. */
void pm_chip_list(const struct pm_chip *chip, struct pm_names *names);
/* NULL if it has no such metric. */
const char *pm_chip_explain(const struct pm_chip *chip, const char *name);
