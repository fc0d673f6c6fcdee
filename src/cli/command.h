#pragma once

#include "cli/options.h"

enum { EXIT_WRONG_CALL = 2 };

struct command {
    enum command_id id;
    const char *name, *operands, *summary;
    const char *examples;
    void (*print_more_help)(void); /* may be NULL */
    int (*run)(struct arguments *arguments);
};

extern const struct command profile_command, view_command, stats_command, query_command,
    import_command, export_command, status_command, analyze_command, diff_command, launch_command,
    start_command, stop_command, snapshot_command, sessions_command, merge_command, sim_command;
