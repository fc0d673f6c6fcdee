/* Does as each line of its input says, and answers with a newline. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tutti.h>
#include <unistd.h>

static void note_signal(int number)
{
    tutti_mark(number == SIGINT ? "SIGINT" : "SIGTERM");
}

static void name_ranges(long count)
{
    for (char name[32]; count > 0; count--) {
        snprintf(name, sizeof name, "name %ld", count);
        tutti_range_push(name);
        tutti_range_pop();
    }
}

static void take_locks(long count)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (; count > 0; count--) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

int main(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        const char *operand = line + strcspn(line, " ") + !!strchr(line, ' ');
        if (strncmp(line, "push", 4) == 0)
            tutti_range_push(operand);
        if (strncmp(line, "pop", 3) == 0)
            tutti_range_pop();
        if (strncmp(line, "start", 5) == 0)
            tutti_range_start(operand);
        if (strncmp(line, "mark", 4) == 0)
            tutti_mark(operand);
        if (strncmp(line, "count", 5) == 0)
            tutti_counter("count", strtod(operand, NULL));
        if (strncmp(line, "begin", 5) == 0)
            tutti_capture_start();
        if (strncmp(line, "end", 3) == 0)
            tutti_capture_stop();
        if (strncmp(line, "named", 5) == 0)
            name_ranges(atol(operand));
        if (strncmp(line, "locks", 5) == 0)
            take_locks(atol(operand));
        if (strncmp(line, "pid", 3) == 0)
            printf("%d", (int)getpid());
        if (strncmp(line, "catch", 5) == 0) {
            signal(SIGINT, note_signal);
            signal(SIGTERM, note_signal);
        }
        for (long n = strncmp(line, "ranges", 6) == 0 ? atol(operand) : 0; n > 0; n--) {
            tutti_range_push("range");
            tutti_range_pop();
        }
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
