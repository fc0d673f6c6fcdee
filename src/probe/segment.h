/* The mappings of this process's segment. */
#pragma once

#include "probe/session.h"

struct new_segment {
    struct wire_segment *segment;
    size_t size;
    int fd; /* to pass on and close; or -1 */
    int32_t shm_id; /* or -1 */
};

/* False, with errno, if there is no memory to share. */
bool segment_create(struct new_segment *made);
/* Makes it the attachment's. */
void segment_adopt(const struct new_segment *made);
/* Gives the attachment's segment up. Its addresses stay valid, with nothing shared behind them,
 * since any thread may be in the middle of a write. */
void segment_retire(void);

struct reservation {
    char *bytes; /* NULL if there is no room */
    uint32_t offset;
};

/* Zeroed bytes of the segment. An optional request leaves a part of it for the threads to come. */
struct reservation segment_reserve(size_t size, bool optional);
