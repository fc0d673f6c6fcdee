/* The recorder's side of sessions.h. All but the first call take a capture without a server. */
#pragma once

#include "record/capture/control.h"

/* `name` may be NULL, for one made from the program's pid. */
struct session_server *session_server_open(const char *name, pid_t program, struct error *error);
void session_server_begin(struct capture *capture);
void session_server_answer(struct capture *capture);
/* Closes the client, unless that is 0. `failure` and `path` may be NULL. */
void session_server_reply(const struct capture *capture, int client, const char *failure,
                          const char *path);
const char *session_server_name(const struct session_server *server);
void session_server_close(struct session_server *server);
