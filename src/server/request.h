/* A request and its reply. A route reads all its parameters, and then checks once that they were
 * good: the first refusal stands, and a refused parameter reads as a harmless value. */
#pragma once

#include <microhttpd.h>

#include "analysis/timeline/outline.h"

#define FURTHEST_TIME (INT64_C(1) << 62)

struct request {
    struct MHD_Connection *connection;
    const struct outline *outline; /* of the report that it names */
    unsigned status;
    const struct outline *baseline; /* of a second report, or NULL */
    struct error refusal; /* unless the status is 200 */
    struct buffer body;
};

void request_refuse(struct request *request, unsigned status, const char *format, ...)
    PRINTF_LIKE(3, 4);

static inline bool request_is_good(const struct request *request)
{
    return request->status == MHD_HTTP_OK;
}

bool request_has(const struct request *request, const char *name);
/* Empty if it is not there. */
const char *request_text(struct request *request, const char *name);
int64_t request_int(struct request *request, const char *name, int64_t least, int64_t most);
/* The same, but `least` if it is not there. */
int64_t request_int_if_given(struct request *request, const char *name, int64_t least,
                             int64_t most);
/* The index among `choices`, which end in a NULL; 0 if it is not there. */
int request_choice(struct request *request, const char *name, const char *const *choices);
/* From `from` and `to`, either of which may be missing. */
struct filter request_window(struct request *request);
/* From `row`; 0 if it is not there. */
uint32_t request_row(struct request *request);

/* Queues the body, or else the refusal as JSON or as plain text. Frees the body. */
enum MHD_Result request_reply(struct request *request, const char *content_type);
