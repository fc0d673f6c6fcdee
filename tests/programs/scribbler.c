/* scribbler NUMBER STEP: overwrites about one in STEP words of its trace buffers with noise. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tutti.h>
#include <unistd.h>

static void make_ranges(const char *name)
{
    for (int i = 0; i < 300; i++) {
        tutti_range_push(name);
        tutti_range_pop();
    }
}

int main(int argc, char **argv)
{
    enum { MOST_WORDS = 1 << 18 };
    char line[512];
    int found = 0;
    FILE *maps = argc > 2 ? fopen("/proc/self/maps", "r") : NULL;
    if (!maps)
        return 2;
    srandom((unsigned)atoi(argv[1]));
    make_ranges("before");
    usleep(200000);
    make_ranges("spoiled");
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        uint32_t *start = (uint32_t *)strtoul(line, &rest, 16);
        uint32_t *end = (uint32_t *)strtoul(rest + 1, &rest, 16);
        if (!strstr(line, "memfd:tutti") || rest[2] != 'w')
            continue;
        found++;
        for (uint32_t *at = start; at < end && at < start + MOST_WORDS;
             at += 1 + random() % atoi(argv[2]))
            *at = (uint32_t)random() >> random() % 32;
    }
    _exit(!found);
}
