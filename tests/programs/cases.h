/* A test program is a set of cases, and its first argument names the one to run. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct test_case {
    const char *name;
    void (*run)(char **arguments);
};

#define CASE(name) static void case_##name(char **arguments __attribute__((unused)))
#define LISTED(name) \
    { \
#name, case_##name \
    }

#define MUST(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(99); \
        } \
    } while (0)

#define MAIN(...) \
    int main(int argc, char **argv) \
    { \
        static const struct test_case cases[] = {__VA_ARGS__}; \
        for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) \
            if (strcmp(cases[i].name, argv[1]) == 0) { \
                cases[i].run(argv + 2); \
                return 0; \
            } \
        return 98; \
    }
