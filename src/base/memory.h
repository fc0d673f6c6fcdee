/* Allocation for everything outside the probe. Running out of memory ends the command. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/macros.h"

void *xmalloc(size_t size) RETURNS_NONNULL;
void *xcalloc(size_t count, size_t size) RETURNS_NONNULL;
void *xrealloc(void *memory, size_t count, size_t size) RETURNS_NONNULL;
void *xmemdup(const void *memory, size_t size) RETURNS_NONNULL;
char *xstrdup(const char *text) RETURNS_NONNULL;
char *xformat(const char *format, ...) PRINTF_LIKE(1, 2) RETURNS_NONNULL;
char *xvformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0) RETURNS_NONNULL;

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* Replaces an owned string with a copy of `text`, which may be NULL or the old string. */
void replace_string(char **owned, const char *text);
