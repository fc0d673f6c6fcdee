#include "record/network/meter.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "model/network.h"

/* How far a port's counters grew between two readings. Only the first of a run of idle ones is
 * kept. */
struct change {
    size_t port;
    int64_t from, to;
    uint64_t growth[PORT_COUNTER_COUNT];
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

struct port_rows {
    uint32_t track, rates[PORT_COUNTER_COUNT];
    double last[PORT_COUNTER_COUNT];
};

struct network_meter {
    struct ports ports;
    int64_t frequency, origin;
    struct model *model;
    struct port_rows *rows;

    /* The thread's. */
    uint64_t *growth;
    bool *was_busy;
    int64_t first_reading, last_reading, readings;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool is_running;
    struct changes changes;
};

static void read_once(struct network_meter *meter)
{
    ports_read(&meter->ports, meter->growth);
    int64_t now = clock_ns(CLOCK_MONOTONIC_RAW);
    pthread_mutex_lock(&meter->lock);
    for (size_t port = 0; port < meter->ports.all.count; port++) {
        struct change change = {port, meter->last_reading, now};
        bool is_busy = false;
        for (size_t i = 0; i < PORT_COUNTER_COUNT; i++)
            is_busy |= (change.growth[i] = meter->growth[port * PORT_COUNTER_COUNT + i]) != 0;
        if (is_busy || meter->was_busy[port])
            *vec_push(&meter->changes) = change;
        meter->was_busy[port] = is_busy;
    }
    meter->last_reading = now;
    meter->readings++;
    pthread_mutex_unlock(&meter->lock);
}

/* False once it is to stop. */
static bool sleep_until(struct network_meter *meter, int64_t due)
{
    struct timespec until = {due / NS_PER_S, due % NS_PER_S};
    pthread_mutex_lock(&meter->lock);
    while (meter->is_running &&
           pthread_cond_timedwait(&meter->wake, &meter->lock, &until) != ETIMEDOUT)
        ;
    bool goes_on = meter->is_running;
    pthread_mutex_unlock(&meter->lock);
    return goes_on;
}

static void *keep_reading(void *context)
{
    struct network_meter *meter = context;
    int64_t period = NS_PER_S / meter->frequency;
    prctl(PR_SET_NAME, "nic-metrics");
    prctl(PR_SET_TIMERSLACK, MAX(period / 20, 1));
    for (int64_t due = clock_ns(CLOCK_MONOTONIC) + period; sleep_until(meter, due);) {
        read_once(meter);
        due = MAX(due + period, clock_ns(CLOCK_MONOTONIC));
    }
    return NULL;
}

struct network_meter *network_open(const struct network_request *request)
{
    if (!request->frequency)
        return NULL;
    struct network_meter *meter = NEW(struct network_meter);
    meter->frequency = request->frequency;
    ports_open(&meter->ports, &request->devices);
    size_t count = meter->ports.all.count + 1;
    meter->rows = xcalloc(count, sizeof *meter->rows);
    meter->growth = xcalloc(count * PORT_COUNTER_COUNT, sizeof *meter->growth);
    meter->was_busy = xcalloc(count, sizeof *meter->was_busy);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&meter->wake, &monotonic);
    pthread_mutex_init(&meter->lock, NULL);
    read_once(meter);
    meter->first_reading = meter->last_reading;
    return meter;
}

void network_begin(struct network_meter *meter, struct model *model, int64_t origin_raw_ns)
{
    if (!meter)
        return;
    meter->model = model;
    meter->origin = origin_raw_ns;
    meter->is_running = meter->ports.all.count;
    if (meter->is_running && pthread_create(&meter->thread, NULL, keep_reading, meter) != 0)
        meter->is_running = false;
    if (!meter->is_running)
        model_diagnose(model, DIAGNOSTIC(WARNING, "nic", "no_nic", .count = 1),
                       "there are no network metrics: %s",
                       meter->ports.all.count ? "their thread could not start"
                                              : "no device matches --nic-device-include");
}

static void add_rows(struct network_meter *meter, size_t index)
{
    static const char *const rates[PORT_COUNTER_COUNT][2] = {
        {NIC_RECEIVED, "bytes/s"},         {NIC_SENT, "bytes/s"},
        {"Receive packet size", "bytes"},  {"Send packet size", "bytes"},
        {"Receive CNP rate", "packets/s"}, {"Send CNP rate", "packets/s"},
        {"Send wait", "ticks/s"}};
    const struct port *port = &meter->ports.all.items[index];
    struct port_rows *rows = &meter->rows[index];
    char *name = xformat("NIC %s", port->name);
    struct track track = track_blank(NIC_ROW, name);
    track.host = meter->model->host;
    rows->track = model_put_track(meter->model, track);
    for (size_t i = 0; i < PORT_COUNTER_COUNT; i++) {
        rows->last[i] = -1;
        if (port->is_rdma ? port->files[i] >= 0 : i <= SENT_PACKETS)
            rows->rates[i] = model_add_counter(meter->model, rows->track, rates[i][0], rates[i][1]);
    }
    free(name);
}

/* A rate stands at its interval's beginning, so the area under it is what was counted. */
static void store_change(struct network_meter *meter, const struct change *change)
{
    struct port_rows *rows = &meter->rows[change->port];
    int64_t from = MAX(change->from - meter->origin, 0), to = change->to - meter->origin;
    if (!rows->track)
        add_rows(meter, change->port);
    for (size_t i = 0; i < PORT_COUNTER_COUNT; i++) {
        double count = (double)change->growth[i];
        bool is_size = i == RECEIVED_PACKETS || i == SENT_PACKETS;
        double rate = !is_size ? count * NS_PER_S / (double)MAX(to - from, 1)
                      : count  ? (double)change->growth[i - RECEIVED_PACKETS] / count
                               : 0;
        if (rows->rates[i] && rate != rows->last[i])
            model_counter(meter->model, rows->rates[i], from, rows->last[i] = rate);
    }
}

static double achieved_frequency(const struct network_meter *meter)
{
    return (double)(meter->readings - 1) * NS_PER_S /
           (double)MAX(meter->last_reading - meter->first_reading, 1);
}

void network_advance(struct network_meter *meter)
{
    if (!meter)
        return;
    pthread_mutex_lock(&meter->lock);
    struct changes taken = meter->changes;
    meter->changes = (struct changes){0};
    pthread_mutex_unlock(&meter->lock);
    vec_each (change, &taken)
        store_change(meter, change);
    vec_free(&taken);
}

void network_stop(struct network_meter *meter)
{
    if (!meter || !meter->is_running)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->is_running = false;
    pthread_cond_signal(&meter->wake);
    pthread_mutex_unlock(&meter->lock);
    pthread_join(meter->thread, NULL);
    bool has_a_pace = meter->readings > 1;
    double achieved = achieved_frequency(meter);
    read_once(meter);
    for (size_t port = 0; port < meter->ports.all.count; port++)
        if (meter->was_busy[port])
            *vec_push(&meter->changes) =
                (struct change){port, meter->last_reading, meter->last_reading};
    network_advance(meter);

    if (has_a_pace)
        model_set_meta(meter->model, META_NIC_FREQUENCY, "%.1f", achieved);
    if (has_a_pace && achieved < 0.9 * (double)meter->frequency)
        model_diagnose(meter->model, DIAGNOSTIC(NOTE, "nic", "nic_rate", .count = 1),
                       "the network's counters could be read %.0f times a second, not %" PRId64,
                       achieved, meter->frequency);
    if (meter->ports.resets)
        model_diagnose(
            meter->model, DIAGNOSTIC(NOTE, "nic", "nic_reset", .count = meter->ports.resets),
            "a network counter was reset; the interval in which that happened shows nothing");
}

void network_free(struct network_meter *meter)
{
    if (!meter)
        return;
    ports_close(&meter->ports);
    vec_free(&meter->changes);
    free(meter->rows);
    free(meter->growth);
    free(meter->was_busy);
    free(meter);
}
