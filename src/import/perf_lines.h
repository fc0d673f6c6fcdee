/* The lines that `perf script` prints. Which fields they have is the user's choice:
 *
 *   COMMAND PID/TID [CPU] TIME: PERIOD EVENT: DETAILS ADDRESS FUNCTION+OFFSET (MODULE)
 *           ADDRESS FUNCTION+OFFSET (MODULE)      the call chain, from the leaf
 *     FILE:LINE                                   of the frame above
 *
 * The parsers cut up the line that they are given, and point into it. */
#pragma once

#include "model/model.h"

struct perf_heading {
    const char *command, *event; /* empty if not given */
    int64_t pid, tid, cpu, period; /* NO_VALUE if not given */
    bool has_thread, is_timed, has_details;
    int64_t ts;
    char *record; /* what follows PERF_RECORD_ in a line that is no sample, or NULL */
    char *frame; /* the sample's own, or NULL */
};

struct perf_frame {
    struct location location;
    bool is_inlined;
};

/* False if the line names no thread, time or event. */
bool perf_parse_heading(char *line, struct perf_heading *heading);

bool perf_is_frame(const char *line);
void perf_parse_frame(char *line, struct perf_frame *frame);

bool perf_is_source(const char *line);
/* Fills in only the file, the line and whether it is inlined. */
void perf_parse_source(char *line, struct perf_frame *frame);
