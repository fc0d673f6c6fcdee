/* counting FILE: makes numbered ranges for half a minute, and keeps its pid and their count in
 * FILE. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <tutti.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int fd = argc > 1 ? open(argv[1], O_RDWR) : -1;
    volatile int64_t *told = mmap(NULL, 2 * sizeof *told, PROT_WRITE, MAP_SHARED, fd, 0);
    if (told == MAP_FAILED)
        return 1;
    alarm(30);
    told[0] = getpid();
    for (char name[32];; told[1]++) {
        snprintf(name, sizeof name, "%lld", (long long)told[1]);
        tutti_range_push(name);
        if (told[1] % 16 == 0)
            usleep(20);
        tutti_range_pop();
    }
}
