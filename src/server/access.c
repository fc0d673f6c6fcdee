#include "server/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

static bool make_secret(char secret[SECRET_SIZE])
{
    uint8_t bytes[SECRET_SIZE / 2];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

bool access_init(struct access *access, struct error *error)
{
    *access = (struct access){0};
    return (make_secret(access->token) && make_secret(access->ticket)) ||
           fail(error, "cannot make a random token: %s", strerror(errno));
}

/* Ports are remapped by ssh and docker, so only the name counts. NULL if it is malformed. */
static char *name_of_host(const char *host)
{
    bool is_bracketed = *host == '[';
    const char *name = host + is_bracketed;
    size_t size = strcspn(name, is_bracketed ? "]" : ":");
    const char *port = name + size + (is_bracketed && name[size]);
    if (!size || (is_bracketed && !name[size]) ||
        (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")])))
        return NULL;
    return xformat("%.*s", (int)(size - (name[size - 1] == '.')), name);
}

void access_allow_host(struct access *access, const char *host)
{
    host = strstr(host, "://") ? strstr(host, "://") + 3 : host;
    char *authority = xformat("%.*s", (int)strcspn(host, "/"), host);
    char *name = name_of_host(authority);
    *vec_push(&access->hosts) = name ? name : xstrdup(authority); /* IPv6 without brackets */
    free(authority);
}

void access_free(struct access *access)
{
    vec_each (host, &access->hosts)
        free(*host);
    vec_free(&access->hosts);
}

static bool matches(const char *pattern, const char *name)
{
    size_t tail = strlen(pattern + (*pattern == '*'));
    return *pattern == '*'
               ? strlen(name) >= tail && strcasecmp(name + strlen(name) - tail, pattern + 1) == 0
               : strcasecmp(pattern, name) == 0;
}

static bool is_loopback(const char *name)
{
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return matches("localhost", name) || matches("*.localhost", name) || matches("::1", name);
}

void access_check_host(const struct access *access, struct request *request)
{
    const char *host = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, "Host");
    char *name = host ? name_of_host(host) : NULL;
    if (!name) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "the Host header is missing or malformed");
        return;
    }
    bool is_allowed = is_loopback(name);
    vec_each (pattern, &access->hosts)
        is_allowed |= matches(*pattern, name);
    if (!is_allowed)
        request_refuse(request, MHD_HTTP_FORBIDDEN,
                       "the host name '%s' is not allowed; if it is your proxy's, start the "
                       "viewer with --allow-host and that name",
                       name);
    free(name);
}

/* In a time that does not depend on where they differ. */
static bool is_secret(const char secret[SECRET_SIZE], const char *given)
{
    if (strlen(given) != SECRET_SIZE - 1)
        return false;
    int difference = 0;
    for (size_t i = 0; i < SECRET_SIZE; i++)
        difference |= secret[i] ^ given[i];
    return !difference;
}

void access_check_token(const struct access *access, struct request *request)
{
    if (!is_secret(access->token, request_text(request, "token")))
        request_refuse(request, MHD_HTTP_FORBIDDEN,
                       "the token is missing or wrong; use the whole address that the command "
                       "printed, which is new each time it starts");
}

static bool lists_strangers_port(const char *table, unsigned port)
{
    enum { OWNER_FIELD = 7 };
    FILE *file = fopen(table, "re");
    bool found = false;
    for (char line[512]; file && !found && fgets(line, sizeof line, file);) {
        char *fields[OWNER_FIELD + 1] = {0}, *rest = NULL;
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strtok_r(i ? NULL : line, " ", &rest);
        const char *own_port = fields[OWNER_FIELD] ? strchr(fields[1], ':') : NULL;
        bool is_established = own_port && strcmp(fields[3], "01") == 0;
        found = is_established && strtoul(own_port + 1, NULL, 16) == port &&
                strtoul(fields[OWNER_FIELD], NULL, 10) != getuid();
    }
    if (file)
        fclose(file);
    return found;
}

static bool comes_from_other_user(const struct request *request)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    /* The port lies at the same place in both families. */
    unsigned port = ntohs(((const struct sockaddr_in *)info->client_addr)->sin_port);
    return lists_strangers_port("/proc/net/tcp", port) ||
           lists_strangers_port("/proc/net/tcp6", port);
}

void access_take_ticket(struct access *access, struct request *request)
{
    if (is_secret(access->ticket, request_text(request, "ticket")) &&
        !comes_from_other_user(request))
        memset(access->ticket, 0, sizeof access->ticket);
    else
        request_refuse(request, MHD_HTTP_FORBIDDEN,
                       "this address works only once; use the one that the command printed");
}
