#include "record/capture/sessions.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:+="

bool session_check_name(const char *name, struct error *error)
{
    return (*name && strlen(name) <= SESSION_NAME_LIMIT && !name[strspn(name, NAME_CHARACTERS)]) ||
           fail(error, "a session's name is up to %d letters, digits and -_.:+=, not '%s'",
                SESSION_NAME_LIMIT, name);
}

socklen_t session_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "tutti/%u/%.*s",
                          (unsigned)geteuid(), SESSION_NAME_LIMIT, name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool session_peer_is_owner(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* Gives the socket that the reply will come to, or -1. */
static int send_request(const char *name, struct session_request *request, struct error *error)
{
    struct sockaddr_un address;
    socklen_t size = session_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    request->magic = SESSION_MAGIC;
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) != 0)
        error_set(error,
                  errno == ECONNREFUSED ? "you have no session '%s'; `tutti sessions` lists them"
                                        : "the session '%s' does not answer",
                  name);
    else if (!session_peer_is_owner(fd))
        error_set(error, "the session '%s' is another user's", name);
    else if (send(fd, request, sizeof *request, MSG_NOSIGNAL) != sizeof *request)
        error_set(error, "cannot reach the session '%s': %s", name, strerror(errno));
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Closes the socket. */
static bool receive_reply(int fd, int patience_ms, struct session_reply *reply)
{
    bool has_come = poll(&(struct pollfd){fd, POLLIN}, 1, patience_ms) > 0 &&
                    recv(fd, reply, sizeof *reply, 0) == sizeof *reply &&
                    reply->magic == SESSION_MAGIC;
    close(fd);
    return has_come;
}

bool session_ask(const char *name, struct session_request request, bool waits,
                 struct session_reply *reply, struct error *error)
{
    int fd = session_check_name(name, error) ? send_request(name, &request, error) : -1;
    if (fd < 0 || !waits)
        return fd >= 0 && close(fd) == 0;
    if (!receive_reply(fd, -1, reply))
        return fail(error, "the session '%s' has ended, or is of another version of Tutti", name);
    return !reply->has_failed || fail(error, "%s", reply->error.message);
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const struct session_reply *)a)->name,
                      ((const struct session_reply *)b)->name);
}

/* All are asked first, so that a slow one costs its time only once. */
void sessions_list(struct session_list *list, int patience_ms)
{
    enum { FLAGS_FIELD = 3, LISTENS = 0x10000 };
    char prefix[32], *line = NULL;
    size_t capacity = 0;
    VEC(int) asked = {0};
    snprintf(prefix, sizeof prefix, " @tutti/%u/", (unsigned)geteuid());
    FILE *file = fopen("/proc/self/net/unix", "re");
    while (file && getline(&line, &capacity, file) > 0) {
        char *name = strstr(line, prefix), *flags = line;
        struct error ignored;
        for (int field = 0; name && field < FLAGS_FIELD; field++)
            flags += strcspn(flags, " ") + strspn(flags + strcspn(flags, " "), " ");
        if (!name || !(strtoul(flags, NULL, 16) & LISTENS))
            continue;
        name[strcspn(name, "\n")] = '\0';
        int fd = send_request(name + strlen(prefix), &(struct session_request){0}, &ignored);
        if (fd < 0)
            continue;
        *vec_push(&asked) = fd;
        struct session_reply *silent = memset(vec_push(list), 0, sizeof *silent);
        silent->status =
            (struct collection_status){COLLECTION_UNAVAILABLE, .detail = "as it does not answer"};
        snprintf(silent->name, sizeof silent->name, "%s", name + strlen(prefix));
    }
    if (file)
        fclose(file);
    free(line);
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) / NS_PER_MS + patience_ms;
    struct session_reply *reply = NEW(struct session_reply);
    for (size_t i = 0; i < asked.count; i++) {
        int64_t left = deadline - clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
        if (receive_reply(asked.items[i], (int)MAX(left, 0), reply))
            list->items[i] = *reply;
    }
    free(reply);
    vec_free(&asked);
    vec_sort(list, compare_names);
}
