/* Talking to a running recording. Each listens on an abstract socket, which goes with it however
 * it ends. Both sides take only a peer of their own user. */
#pragma once

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"
#include "record/capture/control.h"
#include "record/capture/status.h"

/* Changes with the layouts here. */
#define SESSION_MAGIC UINT32_C(0x54535301)

enum { SESSION_NAME_LIMIT = 64, SESSION_PATHS_SIZE = 16 << 10 };

enum session_action { SESSION_LOOK, SESSION_START, SESSION_STOP, SESSION_SNAPSHOT };

struct session_request {
    uint32_t magic, action;
    struct capture_limits limits;
    char output[PATH_MAX]; /* a whole path, which may be replaced; or empty */
};

struct session_reply {
    uint32_t magic;
    int32_t pid; /* the program's */
    bool has_failed, is_capturing, keeps_window, is_writing;
    struct error error;
    struct collection_status status;
    int64_t elapsed, report_count;
    char name[SESSION_NAME_LIMIT + 1], command[512];
    char path[PATH_MAX]; /* of the report that was waited for */
    char
        paths[SESSION_PATHS_SIZE]; /* of the latest reports, newest first; an empty one ends them */
};

struct session_list {
    struct session_reply *items;
    size_t count, capacity;
};

bool session_check_name(const char *name, struct error *error);
socklen_t session_address(const char *name, struct sockaddr_un *address);
bool session_peer_is_owner(int socket);

/* This user's, by name. One that does not answer in time is unavailable, and has pid 0. */
void sessions_list(struct session_list *list, int patience_ms);
/* Unless `waits`, it returns once the request is sent, and the reply is not touched. */
bool session_ask(const char *name, struct session_request request, bool waits,
                 struct session_reply *reply, struct error *error);
