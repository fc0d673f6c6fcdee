/* The log that tests/fixtures/cupti/README.md describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t now(void);
bool log_open(const char *path);
__attribute__((format(printf, 4, 5))) void log_frame(const char *type, const void *data,
                                                     size_t size, const char *fields, ...);
void log_pointee(const void *address, size_t size);
void log_string(const char *text);

#define LOG_RESULT(call) log_frame("result", NULL, 0, "call=%s\tresult=%d", #call, (int)(call))
