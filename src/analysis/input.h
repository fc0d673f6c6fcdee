#pragma once

#include "model/report.h"

/* What an analysis looks at: the events of these reports that pass the filter. */
struct analysis_input {
    struct store *const *stores;
    size_t store_count;
    struct filter window;
};
