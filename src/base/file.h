#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both finish short transfers. They return false with errno set, or 0 at the end of the file. */
bool file_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* The first line of a small file such as those in /proc, without its newline. */
bool file_first_line(const char *path, char *line, size_t capacity);

/* Creates a file to be renamed onto `path`. Gives its descriptor and its name to free, or -1. */
int file_create_beside(const char *path, char **name);

/* Whether `path` is the file that `input` names, which is "-" for standard input. */
bool file_is_input(const char *input, const char *path);
bool file_is_terminal(const char *path);
bool file_is_on_network(int fd);

const char *file_temporary_folder(void);

/* A nameless file: in memory if it will be small, else in the temporary folder. */
int file_create_scratch(uint64_t expected_size);

/* Closes that descriptor and all higher ones. */
void file_close_from(int first);
