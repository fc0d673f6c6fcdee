/* For an interpreter that loads the probe late, to be recorded for a while. Both calls need its
 * GIL, and python/tutti/_run.py makes them. */
#include "probe/cuda/injection.h"
#include "probe/python/interpreter.h"
#include "probe/writer.h"

EXPORTED int tutti_join_v1(void);
EXPORTED void tutti_leave_v1(void);

static bool has_joined;

static bool attach(void)
{
    BLOCK_SIGNALS;
    writer_watch_exits_and_forks();
    return session_join();
}

static void detach(void)
{
    BLOCK_SIGNALS;
    session_leave();
}

/* Joins the recording that the environment names. In a fork of a process that has joined, it makes
 * the fork known to the recorder. Gives 0, or an errno. */
int tutti_join_v1(void)
{
    KEEP_ERRNO;
    session_load_settings();
    if (has_joined) {
        BLOCK_SIGNALS;
        return session_attach() ? 0 : ECONNREFUSED;
    }
    if (settings.options)
        return EBUSY; /* it was preloaded */
    if (!attach()) {
        detach();
        return ECONNREFUSED;
    }
    has_joined = true;
    python_join();
    cuda_join();
    return 0;
}

void tutti_leave_v1(void)
{
    if (!has_joined)
        return;
    KEEP_ERRNO;
    cuda_leave();
    python_leave();
    session_send(WIRE_GOODBYE, 0, "");
    detach();
    has_joined = false;
}
