/* What a user may choose about the table of Python functions. Zeroed, it has the defaults. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum python_origin {
    PYTHON_FROM_EITHER, /* traced calls if there are any, else samples */
    PYTHON_FROM_CALLS,
    PYTHON_FROM_SAMPLES,
    PYTHON_FROM_CPU_TIME, /* each CPU sample counts for the Python sample just before it */
};

enum python_key {
    PYTHON_BY_SELF_TIME,
    PYTHON_BY_TOTAL_TIME,
    PYTHON_BY_CALLS,
    PYTHON_BY_PRIMITIVE_CALLS,
    PYTHON_BY_FILE,
    PYTHON_BY_LINE,
    PYTHON_BY_NAME,
    PYTHON_BY_NAME_FILE_LINE,
    PYTHON_BY_STANDARD_NAME,
    PYTHON_KEY_COUNT,
};

struct python_order {
    enum python_key keys[PYTHON_KEY_COUNT];
    size_t count; /* none means by self time */
};

struct python_options {
    enum python_origin origin;
    bool strips_dirs;
    struct python_order order;
};
