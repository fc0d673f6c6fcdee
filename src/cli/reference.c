#include "cli/reference.h"

#include <stdio.h>

#include "analysis/reports.h"

#define each_option(option, command) \
    for (const struct option *option = option_table; option < option_table + option_count; \
         option++) \
        if ((option->commands & 1U << (command)->id) && option->help)

/* A backslash goes before each of `special`; a quote is written as `quote`. */
static void print_escaped(const char *text, const char *special, const char *quote)
{
    for (; *text; text++)
        if (*text == '\'')
            fputs(quote, stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_roff(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text, "-\\", "\\(aq");
    fputs(after, stdout);
}

static void print_man_page(const struct command *const *commands, size_t count)
{
    puts(".TH TUTTI 1 \"\" \"Tutti " TUTTI_VERSION "\"\n.nh\n.ad l\n.SH NAME\n"
         "tutti \\- record a program's threads and devices on one timeline\n"
         ".SH SYNOPSIS\n.B tutti\nCOMMAND [OPTIONS] ...\n.SH COMMANDS");
    for (size_t i = 0; i < count; i++) {
        printf(".SS tutti %s [OPTIONS] ", commands[i]->name);
        print_roff("", commands[i]->operands, "\n");
        print_roff("", commands[i]->summary, ".\n");
        each_option (option, commands[i]) {
            printf(option->letter ? ".TP\n\\fB\\-%c\\fR, " : ".TP\n", option->letter);
            print_roff("\\fB\\-\\-", option->name, "\\fR");
            bool is_optional = option->form == FORM_WITH_WORDS;
            print_roff(is_optional ? " [" : " ", option->value_name ? option->value_name : "",
                       is_optional ? "]\n" : "\n");
            print_roff("\\&", option->help, "\n");
        }
        print_roff(".PP\n.EX\n", commands[i]->examples, ".EE\n");
    }
    puts(".SH EXIT STATUS\n2 for a wrong call and 1 for a failure. A command that runs a program "
         "has its status.\n"
         ".SH SEE ALSO\nThe manual, in share/doc/tutti of the installation.");
}

static bool takes_value(const struct option *option)
{
    return option->form == FORM_VALUE || option->form == FORM_LIST;
}

/* Those of its values that are words, with spaces between; to free. */
static char *choices_of(const struct option *option)
{
    struct buffer words = {0};
    for (size_t i = 0; option->id == OPTION_REPORT && i < report_kind_count; i++)
        buffer_format(&words, "%s ", report_kinds[i].name);
    for (const char *at = option->value_name; at && *at; at += *at == '|') {
        size_t size = strcspn(at, "|");
        if (*at >= 'a' && *at <= 'z' && strcspn(at, ":[,") >= size)
            buffer_format(&words, "%.*s ", (int)size, at);
        at += size;
    }
    return buffer_text(&words);
}

static void print_bash(const struct command *const *commands, size_t count)
{
    printf("_tutti() {\n    local word=$2 before=$3 words=\n"
           "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    ((COMP_CWORD == 1)) && words='");
    for (size_t i = 0; i < count; i++)
        printf("%s ", commands[i]->name);
    puts("'\n    ((COMP_CWORD > 1)) && case \"${COMP_WORDS[1]} $before $word\" in");
    for (size_t i = 0; i < count; i++) {
        const char *name = commands[i]->name;
        each_option (option, commands[i]) {
            char *choices = choices_of(option);
            if (takes_value(option) && *choices) {
                if (option->letter)
                    printf("    '%s -%c '* |", name, option->letter);
                printf("    '%s --%s '*) words='%s' ;;\n", name, option->name, choices);
            }
            free(choices);
        }
        printf("    '%s '*' -'*) words='", name);
        each_option (option, commands[i])
            printf("--%s ", option->name);
        puts("' ;;");
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -o bashdefault -F _tutti tutti");
}

static void print_zsh_option(const struct option *option)
{
    char *choices = choices_of(option);
    for (int is_letter = 0; is_letter <= (option->letter != 0); is_letter++) {
        printf(" \\\n    '%s", option->form == FORM_LIST ? "*" : "");
        if (is_letter)
            printf("-%c[", option->letter);
        else
            printf("--%s%s[", option->name, takes_value(option) ? "=" : "");
        print_escaped(option->help, "[]\\:", "'\\''");
        printf(!takes_value(option) ? "]'"
               : *choices           ? "]:value:(%s)'"
                                    : "]:value:_files'",
               choices);
    }
    free(choices);
}

static void print_zsh(const struct command *const *commands, size_t count)
{
    puts("#compdef tutti\nlocal -a subcommands=(");
    for (size_t i = 0; i < count; i++) {
        printf("    '%s:", commands[i]->name);
        print_escaped(commands[i]->summary, ":", "'\\''");
        puts("'");
    }
    puts(")\nif ((CURRENT == 2)); then\n    _describe command subcommands\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (size_t i = 0; i < count; i++) {
        printf("%s) _arguments '*:file:_files'", commands[i]->name);
        each_option (option, commands[i])
            print_zsh_option(option);
        puts(" ;;");
    }
    puts("esac");
}

bool reference_print(const char *form, const struct command *const *commands, size_t count)
{
    void (*print)(const struct command *const *, size_t) =
        strcmp(form, "--man") == 0    ? print_man_page
        : strcmp(form, "--bash") == 0 ? print_bash
        : strcmp(form, "--zsh") == 0  ? print_zsh
                                      : NULL;
    if (print)
        print(commands, count);
    return print;
}
