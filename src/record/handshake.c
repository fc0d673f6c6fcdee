#include "record/handshake.h"

#include <stdio.h>
#include <unistd.h>

#include "record/launch.h"
#include "record/probe_settings.h"

#define PROTOCOL "tutti-handshake-1"

bool handshake_await(struct error *error)
{
    char ready;
    return read(STDIN_FILENO, &ready, 1) == 1 ||
           fail(error, "--probe-handshake is for the Python package, and none spoke");
}

void handshake_answer(struct intake *intake)
{
    struct recording *recording = &intake->recording;
    /* No timers: they need hooks, which only a preloaded probe has. */
    struct probe_settings settings =
        probe_settings_for(recording->options, &recording->timebase, false, intake->mailbox.path);
    struct wire_environment wanted = wire_environment(
        settings.text, mailbox_name_probe(&intake->mailbox, recording->probe), settings.options);
    char **environment = launch_environment(&wanted);

    printf("%s%c%s%c", PROTOCOL, '\0', intake->destination.path, '\0');
    for (size_t i = 0; i < wanted.count; i++) {
        const char *name = wanted.variables[i].name;
        printf("%s=%s%c", name, wire_lookup(environment, name), '\0');
    }
    putchar('\0');
    fflush(stdout);
    free(environment);
    free(settings.text);
}
