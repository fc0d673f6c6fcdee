/* A training loop in small: steps COUNT MICROSECONDS [SLOW_STEP SLOW_MILLISECONDS].
 * Each step spins that long, within ranges of which one has a name of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <tutti.h>
#include <unistd.h>

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void spin(const char *name, double length)
{
    tutti_range_push(name);
    for (double end = microseconds() + length; microseconds() < end;)
        ;
    tutti_range_pop();
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5)
        return 2;
    long count = strtol(argv[1], NULL, 10), slow = argc > 3 ? strtol(argv[3], NULL, 10) : -1;
    double length = strtod(argv[2], NULL);
    tutti_range_push("training");
    for (long step = 0; step < count; step++) {
        char name[32];
        snprintf(name, sizeof name, "batch %ld", step);
        tutti_range_push("step");
        spin(name, length / 4);
        for (int layer = 0; layer < 6; layer++)
            spin(layer < 3 ? "forward" : "backward", length / 8);
        if (step == slow)
            usleep(1000 * (unsigned)strtoul(argv[4], NULL, 10));
        tutti_range_pop();
    }
    tutti_range_pop();
    return 0;
}
