#pragma once

#include <stdio.h>

#include "cli/command.h"

void help_print_overview(FILE *out, const struct command *const *commands, size_t count);
void help_print_command(const struct command *command);
