#include "record/network/ports.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

enum { BYTES_PER_WORD = 4 };

static bool is_wanted(const struct name_patterns *wanted, const char *name)
{
    vec_each (pattern, wanted)
        if (regexec(pattern, name, 0, NULL, 0) == 0)
            return true;
    return !wanted->count;
}

/* Congestion packets go by each driver's own name. */
static int open_counter(const char *folder, enum port_counter counter)
{
    static const char *const names[PORT_COUNTER_COUNT][4] = {
        {"counters/port_rcv_data"},
        {"counters/port_xmit_data"},
        {"counters/port_rcv_packets"},
        {"counters/port_xmit_packets"},
        {"hw_counters/rp_cnp_handled", "hw_counters/cnpHandled", "hw_counters/rx_cnp_pkts"},
        {"hw_counters/np_cnp_sent", "hw_counters/cnpSent", "hw_counters/tx_cnp_pkts"},
        {"counters/port_xmit_wait"}};
    int fd = -1;
    for (const char *const *name = names[counter]; *name && fd < 0; name++) {
        char *path = xformat("%s/%s", folder, *name);
        fd = open(path, O_RDONLY | O_CLOEXEC);
        free(path);
    }
    return fd;
}

static void find_rdma(struct ports *ports, const struct name_patterns *wanted)
{
    const char *root = getenv("TUTTI_SYSFS");
    char *devices = xformat("%s/class/infiniband/", root ? root : "/sys");
    char *pattern = xformat("%s*/ports/*", devices);
    glob_t found = {0};
    for (size_t i = glob(pattern, 0, NULL, &found) ? SIZE_MAX : 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i], *device = folder + strlen(devices);
        struct port port = {xformat("%.*s", (int)strcspn(device, "/"), device), true};
        char *name = xformat("%s:%s", port.name, strrchr(folder, '/') + 1);
        bool is_included = is_wanted(wanted, port.name) || is_wanted(wanted, name);
        replace_string(&port.name, is_included ? name : NULL);
        free(name);
        for (int counter = 0; is_included && counter < PORT_COUNTER_COUNT; counter++)
            port.files[counter] = open_counter(folder, counter);
        if (is_included)
            *vec_push(&ports->all) = port;
    }
    globfree(&found);
    free(pattern);
    free(devices);
}

static char *read_interfaces(struct ports *ports)
{
    enum { PIECE = 4096 };
    ports->text.count = 0;
    for (ssize_t got = PIECE; got > 0;) {
        size_t at = ports->text.count;
        got = pread(ports->interfaces, buffer_grow(&ports->text, PIECE), PIECE, (off_t)at);
        ports->text.count = at + (size_t)MAX(got, 0);
    }
    return buffer_text(&ports->text);
}

/* Takes the next interface's line out of the text: gives its name, and its numbers in `*rest`. */
static const char *next_interface(char **text, char **rest)
{
    for (char *line; (line = strsep(text, "\n"));)
        if ((*rest = strrchr(line, ':'))) {
            *(*rest)++ = '\0';
            return line + strspn(line, " ");
        }
    return NULL;
}

void ports_open(struct ports *ports, const struct name_patterns *wanted)
{
    *ports = (struct ports){.interfaces = open("/proc/self/net/dev", O_RDONLY | O_CLOEXEC)};
    find_rdma(ports, wanted);
    char *text = read_interfaces(ports), *numbers;
    for (const char *name; (name = next_interface(&text, &numbers));)
        if (is_wanted(wanted, name))
            *vec_push(&ports->all) = (struct port){xstrdup(name)};
}

/* A counter that falls has wrapped if it was near its limit; otherwise it was reset, and what it
 * had counted since is not known. */
static uint64_t advance(struct ports *ports, struct port *port, int counter, uint64_t reading)
{
    uint64_t before = port->readings[counter];
    port->readings[counter] = reading;
    if (!port->was_read || reading >= before)
        return port->was_read ? reading - before : 0;
    if (port->is_rdma && before >> 28 == 0xf && reading >> 28 == 0)
        return (uint32_t)(reading - before);
    if (before >> 60 == 0xf && reading >> 60 == 0)
        return reading - before;
    ports->resets++;
    return 0;
}

static void read_rdma(struct ports *ports, struct port *port, uint64_t *growth)
{
    for (int counter = 0; counter < PORT_COUNTER_COUNT; counter++) {
        char text[32] = "", *end;
        if (port->files[counter] < 0 || pread(port->files[counter], text, sizeof text - 1, 0) <= 0)
            continue;
        uint64_t reading = strtoull(text, &end, 10);
        if (end != text)
            growth[counter] = advance(ports, port, counter, reading) *
                              (counter <= SENT_BYTES ? BYTES_PER_WORD : 1);
    }
    port->was_read = true;
}

static void read_interface(struct ports *ports, struct port *port, char *numbers, uint64_t *growth)
{
    enum { COLUMNS_EACH_WAY = 8 };
    for (int column = 0; column < COLUMNS_EACH_WAY + 2; column++) {
        uint64_t reading = strtoull(numbers, &numbers, 10);
        int counter = column % COLUMNS_EACH_WAY * 2 + column / COLUMNS_EACH_WAY;
        if (counter <= SENT_PACKETS)
            growth[counter] = advance(ports, port, counter, reading);
    }
    port->was_read = true;
}

void ports_read(struct ports *ports, uint64_t *growth)
{
    memset(growth, 0, ports->all.count * PORT_COUNTER_COUNT * sizeof *growth);
    size_t first = 0;
    for (; first < ports->all.count && ports->all.items[first].is_rdma; first++)
        read_rdma(ports, &ports->all.items[first], growth + first * PORT_COUNTER_COUNT);
    char *text = first < ports->all.count ? read_interfaces(ports) : NULL, *numbers;
    for (const char *name; (name = next_interface(&text, &numbers));)
        for (size_t i = first; i < ports->all.count; i++)
            if (strcmp(ports->all.items[i].name, name) == 0)
                read_interface(ports, &ports->all.items[i], numbers,
                               growth + i * PORT_COUNTER_COUNT);
}

void ports_close(struct ports *ports)
{
    vec_each (port, &ports->all) {
        for (int counter = 0; port->is_rdma && counter < PORT_COUNTER_COUNT; counter++)
            if (port->files[counter] >= 0)
                close(port->files[counter]);
        free(port->name);
    }
    if (ports->interfaces >= 0)
        close(ports->interfaces);
    vec_free(&ports->all);
    vec_free(&ports->text);
}
