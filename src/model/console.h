/* The program's output: a row for each stream, with an instant for each line. */
#pragma once

#define CONSOLE_ROW "console"

enum console_stream { CONSOLE_STDOUT, CONSOLE_STDERR, CONSOLE_STREAM_COUNT };

/* The name of its row, and the source of its lines. */
static inline const char *console_stream_name(enum console_stream stream)
{
    return stream == CONSOLE_STDOUT ? "stdout" : "stderr";
}
