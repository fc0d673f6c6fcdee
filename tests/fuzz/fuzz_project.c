/* The libFuzzer target for project files. It reads them, and runs nothing. */
#include <unistd.h>

#include "base/file.h"
#include "cli/program_options.h"
#include "cli/project.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {""};
    struct arguments arguments = {0};
    int fd = file_create_scratch(0);
    file_write_at(fd, data, size, 0);
    arguments.values[OPTION_PROJECT] = xformat("/proc/self/fd/%d", fd);
    if (!project_read(&arguments, COMMAND_PROFILE, &error) && !*error.message)
        abort();
    if (!*error.message && !program_options_read(&arguments, &error))
        project_locate(&arguments, &error);
    arguments_free(&arguments);
    close(fd);
    return 0;
}
