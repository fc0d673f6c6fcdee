/* Spends its time under known names. The tests compile it in many ways, also as a library. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif

static inline __attribute__((always_inline)) void inlined_loop(void)
{
    volatile int left = 1000000;
    while (--left) /* the hot line */
        continue;
}

static int has_time_left(clock_t began)
{
    return clock() - began < CLOCKS_PER_SEC / 5;
}

__attribute__((noinline)) void WORK(void)
{
    for (clock_t began = clock(); has_time_left(began);)
        inlined_loop(); /* the calling line */
}

static void on_signal(int number)
{
    WORK();
    signal(number, SIG_DFL);
}

static void run_library(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*function)(void) = (void (*)(void))dlsym(library, name);
    printf("%p\n", (void *)function);
    function();
    dlclose(library);
}

/* Runs code that it has made, after describing it by the template, in which @ is its address. */
static void run_generated(const char *template_path)
{
#if defined(__aarch64__)
    static const unsigned code[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0}; /* subs, b.ne, ret */
#else
    static const unsigned char code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec, jnz, ret */
#endif
    char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    char path[48];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *template = fopen(template_path, "r"), *map = fopen(path, "w");
    for (int byte; (byte = getc(template)) != EOF;)
        if (byte == '@')
            fprintf(map, "%lx", (unsigned long)page);
        else
            putc(byte, map);
    fclose(map);
    fclose(template);
    puts(path);
    for (clock_t began = clock(); has_time_left(began);)
        ((void (*)(long))page)(1000000);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "libraries") == 0) {
        for (int i = 2; i + 1 < argc; i += 2)
            run_library(argv[i], argv[i + 1]);
    } else if (strcmp(mode, "generated") == 0) {
        run_generated(argv[2]);
    } else if (strcmp(mode, "handler") == 0) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
    } else {
        /* Says that it has started, and waits to be told to go on. */
        if (strcmp(mode, "held") == 0 && (write(1, "\n", 1) != 1 || getchar() != '\n'))
            return 1;
        WORK();
    }
    return 0;
}
