/* The reports that were named on the command line or by a session; the server knows no other file.
 * A sealed report opens at once. Anything else is imported, or as a job merged, by a child process,
 * while the page shows its progress.
 */
#pragma once

#include <sys/types.h>

#include "analysis/timeline/outline.h"
#include "base/progress.h"
#include "merge/folder.h"

enum report_state { REPORT_WAITING, REPORT_IMPORTING, REPORT_READY, REPORT_FAILED };

struct shelved_report {
    char *path;
    struct paths operands; /* of a job; else empty */
    enum report_state state;
    struct outline *outline; /* once it is ready */
    struct import_news {
        struct progress_state progress;
        struct error failure;
    } * news; /* shared with the child */
    pid_t importer;
    int scratch;
};

struct shelf {
    VEC(struct shelved_report) reports;
    /* Called when a report becomes ready or fails. */
    void (*tell)(const struct shelved_report *report);
};

void shelf_open(struct shelf *shelf, char *const *paths, size_t count);
/* Gives its index. One that is open already is not added again. */
size_t shelf_add(struct shelf *shelf, const char *path);
/* Takes in the imports that have ended, and starts further ones. True while some are left. */
bool shelf_tend(struct shelf *shelf);
/* Gives the report that is being looked at most of the memory for blocks. */
void shelf_prefer(struct shelf *shelf, const struct shelved_report *preferred);
void shelf_close(struct shelf *shelf);
