#include "cli/help.h"

enum { HELP_COLUMN = 32, LINE_WIDTH = 96 };

void help_print_overview(FILE *out, const struct command *const *commands, size_t count)
{
    fprintf(out, "Tutti records a program's threads and devices on one timeline.\n\n"
                 "Usage: tutti COMMAND [OPTIONS] ...\n\nCommands:\n");
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fprintf(out,
            "\n`tutti COMMAND --help` shows a command's options; `tutti --version` the version.\n");
}

static void print_option(const struct option *option)
{
    int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    used += printf("--%s", option->name);
    if (option->value_name)
        used += printf(option->form == FORM_WITH_WORDS ? " [%s]" : " %s", option->value_name);
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " ");
        if (used + 1 + size > LINE_WIDTH || (word == option->help && used + 2 > HELP_COLUMN))
            used = printf("\n") - 1;
        used += printf("%*s%.*s", MAX(HELP_COLUMN - used, 1), "", size, word);
        word += size;
    }
    putchar('\n');
}

void help_print_command(const struct command *command)
{
    printf("%s.\n\nUsage: tutti %s [OPTIONS] %s\n\nOptions:\n", command->summary, command->name,
           command->operands);
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        if ((option->commands & 1U << command->id) && option->help)
            print_option(option);
    if (command->print_more_help)
        command->print_more_help();
    printf("\nExamples:\n%s", command->examples);
}
