#include "cli/options.h"

#define ALL_COMMANDS (~0U)

/* Options of other profilers that we lack, where leaving them out only makes the report smaller. */
#define IGNORED(commands, letter, name, form) \
    { \
        OPTION_IGNORED, commands, letter, name, form, 0, 0 \
    }
#define IGNORED_VALUE(name) IGNORED(FOR(PROFILE), 0, name, FORM_VALUE)
#define IGNORED_FLAG(name) IGNORED(FOR(PROFILE), 0, name, FORM_BOOLEAN)

const struct option option_table[] = {
    {OPTION_TRACE, FOR(PROFILE), 't', "trace", FORM_LIST, "SOURCE,...",
     "what to trace: nvtx, opencl or none (default: all)"},
    {OPTION_OUTPUT, FOR(PROFILE), 'o', "output", FORM_VALUE, "NAME",
     "write NAME.tutti (default: report%n); %p is the program's pid, %h the host, %n the first "
     "free number, %q{VAR} a variable, %% a percent sign"},
    {OPTION_TYPE, FOR(EXPORT), 't', "type", FORM_VALUE, "FORMAT",
     "json (a Chrome trace; default), perfetto, sqlite or folded"},
    {OPTION_OUTPUT, FOR(EXPORT), 'o', "output", FORM_VALUE, "PATH",
     "where to write; - is standard output (default: FILE, with the format's extension)"},
    {OPTION_OUTPUT, FOR(IMPORT), 'o', "output", FORM_VALUE, "NAME",
     "write NAME.tutti (default: FILE's name, in this folder)"},
    {OPTION_EXPORT, FOR(PROFILE), 0, "export", FORM_LIST, "FORMAT,...",
     "also write the report in these formats of `tutti export`"},
    {OPTION_OVERWRITE, FOR(PROFILE) | FOR(IMPORT) | FOR(EXPORT), 'f', "force-overwrite",
     FORM_BOOLEAN, NULL, "replace the output if it exists"},
    {OPTION_STATS, FOR(PROFILE), 0, "stats", FORM_BOOLEAN, NULL,
     "print the tables of `tutti stats` at the end, on standard error"},
    {OPTION_ON_FULL, FOR(PROFILE), 0, "on-full", FORM_VALUE, "wait|drop",
     "when a thread's buffer is full, wait for the recorder (default), or drop and count"},
    {OPTION_LINGER, FOR(PROFILE), 0, "linger", FORM_VALUE, "TIME",
     "how long to wait for children that outlive the program (default: 2s)"},
    {OPTION_SET_ENV, FOR(PROFILE), 'e', "env-var", FORM_LIST, "NAME=VALUE,...",
     "set variables for the program"},
    {OPTION_RECORD_ENV, FOR(PROFILE), 0, "record-env", FORM_LIST, "NAME,...|all",
     "store these environment variables in the report (default: none)"},
    {OPTION_QUIET, FOR(PROFILE), 'q', "quiet", FORM_BOOLEAN, NULL,
     "print no summary, only warnings and losses"},
    {OPTION_REPORT, FOR(STATS), 'r', "report", FORM_LIST, "REPORT,...",
     "the tables to print (default: the summaries that have rows)"},
    {OPTION_FORMAT, FOR(STATS) | FOR(QUERY), 'f', "format", FORM_VALUE, "table|csv|json",
     "how to print (default: table)"},
    {OPTION_NAMES, FOR(STATS), 0, "names", FORM_VALUE, "full|short",
     "short names cut C++ kernels down and group ranges without their counters (default: short in "
     "a table, full in CSV and JSON)"},
    {OPTION_WINDOW, FOR(STATS), 0, "window", FORM_VALUE, "START/END",
     "only events that touch this time, as in 1.5s/2s; either side may be left out"},
    {OPTION_WINDOW_RANGE, FOR(STATS), 0, "window-range", FORM_VALUE, "NAME[@DOMAIN][/INDEX]",
     "only events that touch the time of this range; instances count from 0"},
    {OPTION_OUTPUT, FOR(STATS), 'o', "output", FORM_VALUE, "BASE",
     "write each table to BASE_REPORT.csv, or with --format to .json or .txt; . is FILE's name, "
     "and - standard output (default)"},
    {OPTION_OVERWRITE, FOR(STATS), 0, "force-overwrite", FORM_BOOLEAN, NULL,
     "replace outputs that exist"},
    {OPTION_QUIET, FOR(STATS), 'q', "quiet", FORM_BOOLEAN, NULL,
     "print only errors and losses on standard error"},
    {OPTION_HELP_REPORTS, FOR(STATS), 0, "help-reports", FORM_WITH_OPERAND, "[REPORT]",
     "list the reports, or explain one and its columns; ALL explains all"},
    {OPTION_PORT, FOR(VIEW), 'p', "port", FORM_VALUE, "N",
     "the port to listen on; 0 is any (default: 7700, or the next that is free)"},
    {OPTION_NO_OPEN, FOR(VIEW), 0, "no-open", FORM_BOOLEAN, NULL,
     "only print the address, and start no browser"},
    {OPTION_HOST, FOR(VIEW), 0, "host", FORM_VALUE, "ADDRESS",
     "the address to listen on; 0.0.0.0 is all, as in a container (default: 127.0.0.1)"},
    {OPTION_ALLOW_HOST, FOR(VIEW), 0, "allow-host", FORM_LIST, "NAME,...",
     "also answer under these host names, such as a proxy's; *.example.org and * match many"},
    {OPTION_HELP, ALL_COMMANDS, 'h', "help", FORM_BOOLEAN, NULL, "show this help"},

    {OPTION_OUTPUT, FOR(PROFILE), 0, "export-profile", FORM_VALUE, NULL, NULL},
    {OPTION_STATS, FOR(PROFILE), 0, "print-summary", FORM_BOOLEAN, NULL, NULL},
    {OPTION_WINDOW, FOR(STATS), 0, "filter-time", FORM_VALUE, NULL, NULL},
    {OPTION_WINDOW_RANGE, FOR(STATS), 0, "filter-nvtx", FORM_VALUE, NULL, NULL},
    {OPTION_FORCE_EXPORT, FOR(STATS), 0, "force-export", FORM_BOOLEAN, NULL, NULL},

    IGNORED(FOR(PROFILE), 's', "sample", FORM_VALUE),
    IGNORED(FOR(PROFILE), 'b', "backtrace", FORM_VALUE),
    IGNORED(FOR(PROFILE), 'x', "stop-on-exit", FORM_BOOLEAN),
    IGNORED(FOR(PROFILE), 'w', "show-output", FORM_BOOLEAN),
    IGNORED_VALUE("wait"),
    IGNORED_VALUE("cpuctxsw"),
    IGNORED_VALUE("sampling-period"),
    IGNORED_VALUE("cudabacktrace"),
    IGNORED_VALUE("cuda-graph-trace"),
    IGNORED_VALUE("cuda-flush-interval"),
    IGNORED_VALUE("gpu-metrics-devices"),
    IGNORED_VALUE("osrt-threshold"),
    IGNORED_VALUE("osrt-backtrace-threshold"),
    IGNORED_VALUE("python-backtrace"),
    IGNORED_FLAG("python-sampling"),
    IGNORED_FLAG("cuda-memory-usage"),
    IGNORED_FLAG("cuda-event-trace"),
    IGNORED_FLAG("gpuctxsw"),
    IGNORED_FLAG("resolve-symbols"),
    IGNORED_FLAG("trace-fork-before-exec"),
    IGNORED_FLAG("profile-child-processes"),
};

const size_t option_count = COUNT_OF(option_table);
