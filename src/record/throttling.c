#include "record/throttling.h"

#include <limits.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"

static int64_t read_count(const char *folder, const char *group, int length)
{
    char path[PATH_MAX], line[128];
    int64_t ns = 0;
    const char *root = getenv("TUTTI_SYSFS");
    snprintf(path, sizeof path, "%s/fs/%s%.*s/cpu.stat", root ? root : "/sys", folder, length,
             group);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "throttled_", strlen("throttled_")) == 0)
            ns = strtoll(line + strcspn(line, " "), NULL, 10) *
                 (strstr(line, "_usec") ? NS_PER_US : 1);
    if (file)
        fclose(file);
    return ns;
}

/* The quota may be an ancestor's; and a container may see its own group as the root. */
static int64_t read_ancestors(const char *folder, const char *group)
{
    int64_t sum = 0;
    for (int length = (int)strlen(group); length >= 0; length--)
        if (!length || (group[length] ? group[length] == '/' : group[length - 1] != '/'))
            sum += read_count(folder, group, length);
    return sum;
}

int64_t throttling_so_far(void)
{
    char line[PATH_MAX];
    int64_t sum = 0;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    while (groups && fgets(line, sizeof line, groups)) {
        char *rest = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && !*controllers)
            sum += read_ancestors("cgroup", rest);
        for (const char *name; rest && (name = strsep(&controllers, ","));)
            if (strcmp(name, "cpu") == 0)
                sum += read_ancestors("cgroup/cpu", rest);
    }
    if (groups)
        fclose(groups);
    return sum;
}
