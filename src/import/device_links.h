/* Links between calls and device work, from correlation ids that may come in any order. */
#pragma once

#include "import/sorter.h"
#include "model/device.h"

struct importer;

struct device_links {
    struct sorter by_correlation;
    bool has_orders;
    VEC(struct stream_state *) streams;
    struct map stream_states; /* by stream */
};

/* Ids and events are told apart by `scope`: a process's track, or 0 where a file has one process.
 */
struct correlation {
    uint32_t scope;
    int64_t id;
};

/* Of several calls with one id, the outermost of the latest before the work is its launch. */
void import_note_call(struct importer *importer, struct correlation correlation,
                      struct event_ref call);
/* Work that finds no call is counted. Use id NO_VALUE if it names none, and no stream if nothing
 * waits for it. */
void import_note_work(struct importer *importer, struct correlation correlation,
                      struct stream *stream, struct event_ref work);

enum device_order {
    ORDER_RECORD_EVENT, /* the event now stands for the stream's work so far */
    ORDER_STREAM_WAITS_EVENT, /* the stream's next work waits for it */
    ORDER_HOST_WAITS_EVENT, /* `stream` may be NULL */
    ORDER_HOST_WAITS_STREAM,
    ORDER_HOST_WAITS_DEVICE, /* that of `stream`; if that is NULL, all in the scope */
};

/* What the call with that correlation did. `event` is any number that names an event. */
void import_note_order(struct importer *importer, struct correlation correlation,
                       enum device_order order, struct stream *stream, uint64_t event);

void device_links_resolve(struct importer *importer);
void device_links_free(struct device_links *links);
