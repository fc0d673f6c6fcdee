#include "record/x11/overlay.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/x11/display.h"
#include "record/x11/windows.h"

enum { CLOSING_PATIENCE_S = 1 };

/* What the recorder wants of the thread. */
struct orders {
    VEC(uint32_t) new_windows;
    enum collection_state state;
    bool is_compiling, must_end;
};

struct overlay {
    struct overlay_options options;
    struct display display; /* of the first window */
    pthread_t thread;
    bool has_thread;
    int order_bell, news_bell;

    pthread_mutex_t lock; /* of the rest */
    struct orders orders;
    int socket; /* to the server, or -1 */
    bool is_pressed;
    struct error trouble; /* empty for none */
};

static void tell_trouble(struct overlay *overlay, const struct error *trouble)
{
    pthread_mutex_lock(&overlay->lock);
    if (!overlay->orders.must_end)
        overlay->trouble = *trouble;
    pthread_mutex_unlock(&overlay->lock);
    eventfd_write(overlay->news_bell, 1);
}

static void tell_hotkey(struct overlay *overlay)
{
    pthread_mutex_lock(&overlay->lock);
    overlay->is_pressed = true;
    pthread_mutex_unlock(&overlay->lock);
    eventfd_write(overlay->news_bell, 1);
}

static void set_socket(struct overlay *overlay, int socket)
{
    pthread_mutex_lock(&overlay->lock);
    overlay->socket = socket;
    pthread_mutex_unlock(&overlay->lock);
}

/* False if they are to end. */
static bool follow_orders(struct overlay *overlay, struct windows *windows)
{
    eventfd_read(overlay->order_bell, &(eventfd_t){0});
    pthread_mutex_lock(&overlay->lock);
    struct orders orders = overlay->orders;
    memset(&overlay->orders.new_windows, 0, sizeof orders.new_windows);
    pthread_mutex_unlock(&overlay->lock);
    if (orders.state != windows->style.state || orders.is_compiling != windows->style.is_compiling)
        windows_show(windows, orders.state, orders.is_compiling);
    vec_each (window, &orders.new_windows)
        windows_add(windows, *window);
    vec_free(&orders.new_windows);
    return !orders.must_end;
}

static void serve(struct overlay *overlay, xcb_connection_t *connection)
{
    struct windows windows;
    struct pollfd waits[] = {{overlay->order_bell, POLLIN}, {overlay->socket, POLLIN}};
    windows_init(&windows, connection, &overlay->options);
    while (follow_orders(overlay, &windows) && xcb.flush(connection) > 0) {
        xcb_generic_event_t *event = xcb.poll_for_event(connection);
        if (event && windows_take(&windows, event))
            tell_hotkey(overlay);
        if (!event && !xcb.connection_has_error(connection))
            poll(waits, COUNT_OF(waits), -1);
        free(event);
    }
    /* A server that goes after the program's windows has taken nothing away. */
    if (windows.all.count) {
        struct error trouble;
        error_set(&trouble, "the X server %s has gone", overlay->display.name);
        tell_trouble(overlay, &trouble);
    }
    windows_free(&windows);
}

static void *run_thread(void *context)
{
    struct overlay *overlay = context;
    struct error trouble;
    xcb_connection_t *connection = display_connect(&overlay->display, &trouble);
    if (!connection) {
        tell_trouble(overlay, &trouble);
        return NULL;
    }
    set_socket(overlay, xcb.get_file_descriptor(connection));
    serve(overlay, connection);
    set_socket(overlay, -1);
    xcb.disconnect(connection);
    return NULL;
}

static void start_thread(struct overlay *overlay)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&overlay->thread, NULL, run_thread, overlay);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    overlay->has_thread = !failure;
    if (failure)
        error_set(&overlay->trouble, "cannot start a thread: %s", strerror(failure));
}

struct overlay *overlay_open(const struct overlay_options *options, struct error *error)
{
    struct overlay *overlay = NEW(struct overlay);
    overlay->options = *options;
    overlay->socket = -1;
    pthread_mutex_init(&overlay->lock, NULL);
    overlay->order_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    overlay->news_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (overlay->order_bell >= 0 && overlay->news_bell >= 0)
        return overlay;
    error_set(error, "%s", strerror(errno));
    overlay_close(overlay);
    return NULL;
}

/* False if it hangs while connecting. It is then left to end with the process. */
static bool end_thread(struct overlay *overlay)
{
    pthread_mutex_lock(&overlay->lock);
    overlay->orders.must_end = true;
    if (overlay->socket >= 0)
        shutdown(overlay->socket, SHUT_RDWR);
    pthread_mutex_unlock(&overlay->lock);
    eventfd_write(overlay->order_bell, 1);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CLOSING_PATIENCE_S;
    return pthread_timedjoin_np(overlay->thread, NULL, &deadline) == 0;
}

void overlay_close(struct overlay *overlay)
{
    if (!overlay || (overlay->has_thread && !end_thread(overlay)))
        return;
    close(overlay->order_bell);
    close(overlay->news_bell);
    pthread_mutex_destroy(&overlay->lock);
    display_free(&overlay->display);
    vec_free(&overlay->orders.new_windows);
    free(overlay);
}

void overlay_attach(struct overlay *overlay, uint32_t window, pid_t pid)
{
    struct display display = display_of(pid);
    pthread_mutex_lock(&overlay->lock);
    if (!overlay->has_thread) {
        struct display unused = overlay->display;
        overlay->display = display;
        display = unused;
        *vec_push(&overlay->orders.new_windows) = window;
        start_thread(overlay);
    } else if (display_is_same(&display, &overlay->display)) {
        *vec_push(&overlay->orders.new_windows) = window;
    } else if (display.name) {
        error_set(&overlay->trouble, "a window is on %s, and only the first X server is used",
                  display.name);
    }
    pthread_mutex_unlock(&overlay->lock);
    eventfd_write(overlay->order_bell, 1);
    display_free(&display);
}

void overlay_show(struct overlay *overlay, enum collection_state state, bool is_compiling)
{
    pthread_mutex_lock(&overlay->lock);
    bool is_news = state != overlay->orders.state || is_compiling != overlay->orders.is_compiling;
    overlay->orders.state = state;
    overlay->orders.is_compiling = is_compiling;
    pthread_mutex_unlock(&overlay->lock);
    if (is_news)
        eventfd_write(overlay->order_bell, 1);
}

int overlay_fd(const struct overlay *overlay)
{
    return overlay->news_bell;
}

bool overlay_take_hotkey(struct overlay *overlay)
{
    eventfd_read(overlay->news_bell, &(eventfd_t){0});
    pthread_mutex_lock(&overlay->lock);
    bool is_pressed = overlay->is_pressed;
    overlay->is_pressed = false;
    pthread_mutex_unlock(&overlay->lock);
    return is_pressed;
}

bool overlay_take_trouble(struct overlay *overlay, struct error *trouble)
{
    pthread_mutex_lock(&overlay->lock);
    *trouble = overlay->trouble;
    *overlay->trouble.message = '\0';
    pthread_mutex_unlock(&overlay->lock);
    return *trouble->message;
}
