#include "record/x11/display.h"

#include <stdio.h>

#include "base/memory.h"

static char *variable_of(pid_t pid, const char *name)
{
    char *path = xformat("/proc/%d/environ", (int)pid), *entry = NULL, *value = NULL;
    FILE *file = fopen(path, "re");
    size_t capacity = 0, size = strlen(name);
    while (file && !value && getdelim(&entry, &capacity, '\0', file) > 0)
        if (strncmp(entry, name, size) == 0 && entry[size] == '=' && entry[size + 1])
            value = xstrdup(entry + size + 1);
    if (file)
        fclose(file);
    free(entry);
    free(path);
    return value;
}

struct display display_of(pid_t pid)
{
    struct display display = {variable_of(pid, "DISPLAY"), variable_of(pid, "XAUTHORITY")};
    const char *our_name = getenv("DISPLAY"), *our_authority = getenv("XAUTHORITY");
    if (!display.name && our_name && *our_name)
        display.name = xstrdup(our_name);
    if (display.authority && our_authority && strcmp(display.authority, our_authority) == 0)
        replace_string(&display.authority, NULL);
    return display;
}

void display_free(struct display *display)
{
    free(display->name);
    free(display->authority);
    *display = (struct display){0};
}

/* A name is HOST:NUMBER.SCREEN. */
static const char *number_in(const char *name, size_t *size)
{
    const char *colon = strrchr(name, ':'), *number = colon ? colon + 1 : name;
    *size = strcspn(number, ".");
    return number;
}

static size_t size_without_screen(const char *name)
{
    size_t size;
    const char *number = number_in(name, &size);
    return (size_t)(number - name) + size;
}

bool display_is_same(const struct display *a, const struct display *b)
{
    return a->name && b->name && size_without_screen(a->name) == size_without_screen(b->name) &&
           memcmp(a->name, b->name, size_without_screen(a->name)) == 0;
}

/* libxcb itself looks only in the file that our own variable names. */
static xcb_connection_t *connect_with_authority(const struct display *display)
{
    size_t size;
    const char *number = number_in(display->name, &size);
    FILE *file = display->authority ? fopen(display->authority, "re") : NULL;
    xcb_connection_t *connection = NULL;
    for (Xauth *key; file && !connection && (key = xcb.read_auth(file)); xcb.dispose_auth(key)) {
        if (key->number_length &&
            (key->number_length != size || memcmp(key->number, number, size) != 0))
            continue;
        xcb_auth_info_t info = {key->name_length, key->name, key->data_length, key->data};
        connection = xcb.connect_to_display_with_auth_info(display->name, &info, NULL);
        if (xcb.connection_has_error(connection)) {
            xcb.disconnect(connection);
            connection = NULL;
        }
    }
    if (file)
        fclose(file);
    return connection;
}

xcb_connection_t *display_connect(const struct display *display, struct error *error)
{
    if (!display->name) {
        error_set(error, "DISPLAY is not set");
        return NULL;
    }
    if (!xcb_library_load(error))
        return NULL;
    xcb_connection_t *connection = connect_with_authority(display);
    if (!connection)
        connection = xcb.connect(display->name, NULL);
    if (!xcb.connection_has_error(connection))
        return connection;
    xcb.disconnect(connection);
    error_set(error, "cannot connect to the X server %s", display->name);
    return NULL;
}
