#include <stdio.h>

#include "base/text.h"
#include "cli/console.h"
#include "record/readiness.h"

static void print_finding(const struct readiness *finding)
{
    struct buffer line = {0};
    buffer_format(&line, "%-10s%-13s", finding->subject, finding->state);
    text_add_terminal(&line, finding->detail);
    puts(buffer_text(&line));
    if (finding->cure)
        printf("%23s%s\n", "", finding->cure);
    vec_free(&line);
}

static int run_status(struct arguments *arguments)
{
    if (arguments->operands.count) {
        say("status takes no operand, but was given '%s'", arguments->operands.items[0]);
        return EXIT_WRONG_CALL;
    }
    return readiness_check(print_finding) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command status_command = {
    .id = COMMAND_STATUS,
    .name = "status",
    .operands = "",
    .summary = "Say what can be traced here, and how to enable the rest",
    .examples = "  tutti status\n",
    .run = run_status,
};
