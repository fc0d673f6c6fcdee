/* Time by Python function and by caller, defined as cProfile defines it. */
#pragma once

#include "analysis/input.h"
#include "base/map.h"

/* From samples, both counts are those of the samples that have it on their stacks. */
struct python_totals {
    int64_t calls, primitive_calls; /* a primitive call is one that is not within itself */
    double self_ns, total_ns;
    uint64_t mark; /* while adding up: how many calls are open, or the last stack that counted */
};

/* As in pstats, what has no source is in the file "~", at line 0. */
struct python_place {
    const char *file, *name;
    int32_t line;
};

struct python_function {
    struct python_place place;
    const char *standard_name; /* as pstats prints it */
    uint32_t number;
    struct python_totals totals;
    int64_t own_samples;
    struct map callers; /* by their numbers */
};

struct python_caller {
    const struct python_function *function;
    struct python_totals totals; /* of its calls to the function that lists it */
};

struct python_profile {
    VEC(struct python_function *) functions;
    double whole_ns; /* the sum of their self times */
    bool is_sampled, keeps_callers;
    uint64_t stacks_added;
    struct interner keys;
    struct buffer scratch;
    struct arena arena;
};

enum python_detail { PYTHON_WITHOUT_CALLERS, PYTHON_WITH_CALLERS };

/* Whether the origin that the input asks for is there, in the window or outside it. */
bool python_profile_applies(const struct analysis_input *input);
/* Says what is missing, and how to get it. */
void python_profile_explain_absence(const struct analysis_input *input, struct error *error);

/* The functions come in the order that the input asks for. Calls are cut to fit the window. */
void python_profile_compute(struct python_profile *profile, const struct analysis_input *input,
                            enum python_detail detail);
void python_profile_free(struct python_profile *profile);
