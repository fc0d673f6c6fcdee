/* A recording's state, in words. */
#pragma once

#include "record/capture/control.h"

struct collection_status {
    enum collection_state state;
    bool is_compiling;
    char detail[160];
};

struct collection_status status_of(const struct capture *capture);
/* At an end that is in no report. */
void status_name_lingering(const struct capture *capture);
/* The start condition, as in "frame 20". To free. */
char *status_describe_condition(const struct capture_options *options);
/* Says why a recording has ended without a report. */
void status_explain_silence(const struct capture *capture);
