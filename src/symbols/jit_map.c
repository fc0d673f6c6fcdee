#include "symbols/jit_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

#define LOOK_EVERY (2 * NS_PER_MS)
#define FILE_CLOCK_LAG (20 * NS_PER_MS)

enum { PAGE_BITS = 12, LARGEST_FUNCTION = 16 << 20 };

/* A function has one of these for each page that it touches. */
struct jit_code {
    struct stretch code;
    struct jit_code *older;
    const struct site *site; /* NULL until a stack passes it */
    char name[];
};

/* START SIZE NAME, the first two in hexadecimal. */
static void add_line(struct jit_map *map, char *line)
{
    uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    if (!size || size > LARGEST_FUNCTION || !length)
        return;
    for (uint64_t page = start >> PAGE_BITS; page <= (start + size - 1) >> PAGE_BITS; page++) {
        struct jit_code *code = xcalloc(1, sizeof *code + length + 1);
        code->code = (struct stretch){start, start + size};
        code->older = map_put(&map->by_page, page, code);
        memcpy(code->name, line, length);
        *vec_push(&map->all) = code;
    }
}

static void read_new_lines(struct jit_map *map, pid_t pid, int64_t since)
{
    char path[48];
    struct stat status, process = {0};
    snprintf(path, sizeof path, "/proc/%d", pid);
    uid_t owner = stat(path, &process) == 0 ? process.st_uid : getuid();
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size <= map->bytes_read ||
        (status.st_uid != owner && status.st_uid != getuid()) ||
        status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec + FILE_CLOCK_LAG < since)
        return;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = NULL;
    size_t capacity = 0;
    fseek(file, map->bytes_read, SEEK_SET);
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
        add_line(map, line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0));
        map->bytes_read += size;
    }
    free(line);
    fclose(file);
}

const struct site *jit_map_site(struct jit_map *map, struct modules *modules, pid_t pid,
                                int64_t since, uint64_t address)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now - map->looked_at > LOOK_EVERY) {
        read_new_lines(map, pid, since);
        map->looked_at = now;
    }
    struct jit_code *code = map_get(&map->by_page, address >> PAGE_BITS);
    while (code && (address < code->code.start || address >= code->code.end))
        code = code->older;
    if (code && !code->site)
        code->site = modules_plain_site(modules, code->name, "[jit]", code->code.start);
    return code ? code->site : NULL;
}

void jit_map_free(struct jit_map *map)
{
    vec_each (code, &map->all)
        free(*code);
    vec_free(&map->all);
    map_free(&map->by_page, NULL);
    *map = (struct jit_map){0};
}
