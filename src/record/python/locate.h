/* Finds CPython in another process, by the symbols of the files that it has mapped. */
#pragma once

#include <sys/types.h>

#include "wire/python_layout.h"

struct python_home {
    pid_t pid;
    uint64_t runtime; /* the address of _PyRuntime */
    uint64_t version; /* as in sys.hexversion; 0 if it cannot be told */
    struct python_layout layout;
};

enum python_finding {
    PYTHON_ABSENT,
    PYTHON_FOUND,
    PYTHON_OF_UNKNOWN_VERSION,
    PYTHON_UNREADABLE, /* errno says why */
};

/* Looks in the program, in libpython, and in any library whose name begins with `hint`. */
enum python_finding python_locate(pid_t pid, const char *hint, struct python_home *home);
