#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

enum { PORTS_TRIED = 20 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4; /* its port lies where IPv6's does */
    struct sockaddr_in6 v6;
};

static int listen_at(union address *address, int port)
{
    socklen_t size = address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), yes = 1;
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    address->v4.sin_port = htons((uint16_t)port);
    if (bind(fd, &address->any, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &address->any, &size) == 0)
        return fd;
    int failure = errno;
    close(fd);
    errno = failure;
    return -1;
}

bool listener_open(struct listener *listener, const char *host, int port, struct error *error)
{
    struct addrinfo *found;
    int status = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return fail(error, "cannot listen on '%s': %s", host, gai_strerror(status));
    union address address = {0};
    memcpy(&address, found->ai_addr, MIN(found->ai_addrlen, sizeof address));
    freeaddrinfo(found);

    int fd = port == PORT_USUAL_OR_FREE ? -1 : listen_at(&address, port);
    for (int tried = 0; port == PORT_USUAL_OR_FREE && fd < 0 && tried <= PORTS_TRIED; tried++)
        fd = listen_at(&address, tried < PORTS_TRIED ? USUAL_PORT + tried : 0);
    if (fd < 0 && errno == EADDRINUSE)
        return fail(error, "port %d is already in use; choose another with --port, or leave it out",
                    port);
    if (fd < 0)
        return fail(error, "cannot listen on %s, port %d: %s", host, MAX(port, 0), strerror(errno));

    bool is_v4 = address.any.sa_family == AF_INET;
    *listener = (struct listener){
        .fd = fd,
        .port = ntohs(address.v4.sin_port),
        .is_loopback = is_v4 ? ntohl(address.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                             : IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr),
        .is_everywhere = is_v4 ? address.v4.sin_addr.s_addr == INADDR_ANY
                               : IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr),
    };
    return true;
}
