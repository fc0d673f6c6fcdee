#include "query/query.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/inputs.h"

static int run_query(struct arguments *arguments)
{
    struct error error;
    enum table_format format;
    if (!choose_table_format(arguments, &format, &error))
        return wrong_call(&error);
    size_t count = arguments->operands.count;
    if (count < 2) {
        error_set(&error, "query needs a report and one SQL statement, in quotes");
        return wrong_call(&error);
    }
    for (size_t i = 1; i + 1 < count; i++)
        if (access(arguments->operands.items[i], F_OK) != 0) {
            error_set(
                &error,
                "query needs a report and one SQL statement, in quotes; there is no file '%s'",
                arguments->operands.items[i]);
            return wrong_call(&error);
        }
    struct gathering inputs;
    struct store *store = inputs_open_as_one(&inputs, arguments->operands.items, count - 1, &error);
    if (!store)
        return failed(&error);

    struct output output = {.fd = STDOUT_FILENO};
    struct table_writer writer;
    table_writer_init(&writer, &output, format, terminal_width(output.fd));
    const char *sql = arguments->operands.items[count - 1];
    bool answered = query_run(store, sql, FILTER_ALL, &writer.sink, &error);
    int status = finish_output(&output, "the result");
    inputs_close(&inputs);
    return answered ? status : failed(&error);
}

static void list_tables(void)
{
    printf(
        "\nTables: tracks, spans, instants, counters, samples, links, args, stacks, projections,\n"
        "diagnostics, meta and clocks. \"PRAGMA table_info(spans)\" lists a table's columns.\n");
}

const struct command query_command = {
    .id = COMMAND_QUERY,
    .name = "query",
    .operands = "FILE... SQL",
    .summary = "Run read-only SQL on a report",
    .examples =
        "  tutti query report1.tutti \"SELECT name, dur FROM spans ORDER BY dur DESC LIMIT 5\"\n",
    .print_more_help = list_tables,
    .run = run_query,
};
