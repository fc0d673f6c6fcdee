/* Who may ask. A cluster's other users can reach loopback, so every request needs the token; a web
 * page elsewhere can point its own name at loopback, so the Host header is checked too. */
#pragma once

#include "server/request.h"

enum { SECRET_SIZE = 33 };

struct access {
    char token[SECRET_SIZE];
    /* Any user can read a browser's command line, so that gets a ticket, good for one visit. */
    char ticket[SECRET_SIZE];
    VEC(char *) hosts; /* allowed besides loopback's names; each may begin with a star */
};

bool access_init(struct access *access, struct error *error);
/* Takes a name, with or without a port, or a whole address. */
void access_allow_host(struct access *access, const char *host);
void access_free(struct access *access);

/* Each refuses the request if it fails. */
void access_check_host(const struct access *access, struct request *request);
void access_check_token(const struct access *access, struct request *request);
void access_take_ticket(struct access *access, struct request *request);
