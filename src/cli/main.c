#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/nsight_names.h"
#include "cli/program_options.h"
#include "cli/project.h"
#include "cli/reference.h"

static const struct command *const commands[] = {
    &profile_command, &analyze_command,  &view_command,     &stats_command,
    &diff_command,    &query_command,    &import_command,   &merge_command,
    &export_command,  &status_command,   &launch_command,   &start_command,
    &stop_command,    &snapshot_command, &sessions_command, &sim_command,
};

static const struct command *find_command(const char *name, struct error *error)
{
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        names[i] = commands[i]->name;
    }
    error_unknown(error, "command", name, names);
    return NULL;
}

/* Otherwise the report could get a closed stream's number, and with it our messages.
 * These close on exec, so a traced program finds its streams as they were given. */
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

static int run_command(const struct command *command, char **words)
{
    struct error error;
    struct arguments arguments;
    int status = EXIT_SUCCESS;
    bool runs_program = command->id == COMMAND_PROFILE || command->id == COMMAND_SIM;
    bool is_parsed = arguments_parse(&arguments, command->id, runs_program, words, &error);
    if (is_parsed && arguments_flag(&arguments, OPTION_HELP)) {
        help_print_command(command);
    } else if (!is_parsed || !project_read(&arguments, command->id, &error)) {
        status = wrong_call(&error);
    } else if (!program_options_read(&arguments, &error)) {
        status = wrong_call(project_locate(&arguments, &error));
    } else {
        vec_each (name, &arguments.ignored)
            say("note: --%s has no effect in this version", *name);
        if (!runs_program)
            nsight_names_resolve(&arguments);
        status = command->run(&arguments);
    }
    arguments_free(&arguments);
    return status;
}

/* Nsight Graphics has no commands, but an --activity among its options. */
static bool names_activity(char **words)
{
    for (; *words; words++)
        if (strcmp(*words, "--activity") == 0 || strncmp(*words, "--activity=", 11) == 0)
            return true;
    return false;
}

static int run(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    bool wants_help =
        strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
    if (argc < 2 || (wants_help && argc == 2)) {
        help_print_overview(wants_help ? stdout : stderr, commands, COUNT_OF(commands));
        return wants_help ? EXIT_SUCCESS : EXIT_WRONG_CALL;
    }
    if (strcmp(first, "--version") == 0) {
        puts("tutti " TUTTI_VERSION);
        return EXIT_SUCCESS;
    }
    if (wants_help && reference_print(argv[2], commands, COUNT_OF(commands)))
        return EXIT_SUCCESS;
    if (*first == '-' && !wants_help && names_activity(argv + 1))
        return run_command(&profile_command, argv + 1);
    struct error error;
    const struct command *command = find_command(argv[1 + wants_help], &error);
    if (!command)
        return wrong_call(&error);
    if (!wants_help)
        return run_command(command, argv + 2);
    help_print_command(command);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    occupy_closed_streams();
    int status = run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILURE;
}
