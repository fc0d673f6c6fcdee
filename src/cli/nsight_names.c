#include "cli/nsight_names.h"

#include <errno.h>
#include <unistd.h>

#include "cli/console.h"

static bool try_report(struct arguments *arguments, char **operand, size_t kept)
{
    char *path = xformat("%.*s.tutti", (int)kept, *operand);
    bool exists = access(path, F_OK) == 0;
    if (exists) {
        say("note: there is no %s; reading %s", *operand, path);
        *operand = arena_strdup(&arguments->texts, path);
    }
    free(path);
    return exists;
}

void nsight_names_resolve(struct arguments *arguments)
{
    vec_each (operand, &arguments->operands) {
        const char *dot = strrchr(*operand, '.');
        bool is_theirs = dot && (strcmp(dot, ".nsys-rep") == 0 || strcmp(dot, ".qdrep") == 0);
        if (is_theirs && access(*operand, F_OK) != 0 && errno == ENOENT &&
            !try_report(arguments, operand, strlen(*operand)))
            try_report(arguments, operand, (size_t)(dot - *operand));
    }
}
