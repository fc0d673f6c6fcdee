/* The man page and the shells' completions, made from the commands and the option table. */
#pragma once

#include "cli/command.h"

/* `form` is --man, --bash or --zsh. False for any other. */
bool reference_print(const char *form, const struct command *const *commands, size_t count);
