/* A CUPTI that can sample counters. It need not be the one that traces the program. */
#pragma once

#include "base/error.h"
#include "record/metrics/pm_abi.h"

struct pm_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define PM_DECLARE(function, ...) uint32_t (*function)(struct pm_##function *);
    PM_ABI_FUNCTIONS(PM_DECLARE, PM_ABI_FIELD)
    uint32_t (*GetVersion)(uint32_t *);
    uint32_t (*GetTimestamp)(uint64_t *);
    uint32_t (*GetResultString)(uint32_t, const char **);
    uint32_t version;
};

extern struct pm_library pm;

#define PM_PARAMETERS(function, ...) \
    ((struct pm_##function){PM_ABI_SIZE_##function, NULL, __VA_ARGS__})
/* For a function that gives only its result. */
#define PM_CALL(function, ...) pm.function(&PM_PARAMETERS(function, __VA_ARGS__))

/* `program` may be NULL. If it is a Python, its packages are searched too. */
bool pm_load(const char *program, struct error *error);
/* For a result other than 0, gives the cause and the cure. */
bool pm_succeeded(uint32_t result, struct error *error);
