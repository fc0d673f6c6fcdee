/* What a recording is doing, as its user is shown. */
#pragma once

enum collection_state {
    COLLECTION_INITIALISING, /* no process has been heard from yet */
    COLLECTION_READY, /* for a key, or for `tutti start` */
    COLLECTION_WAITING, /* for the start condition */
    COLLECTION_TRACING,
    COLLECTION_UNAVAILABLE, /* nothing can be captured */
};

static inline const char *collection_state_name(enum collection_state state)
{
    static const char *const names[] = {"initialising", "ready", "waiting", "tracing",
                                        "unavailable"};
    return state <= COLLECTION_UNAVAILABLE ? names[state] : "unknown";
}
