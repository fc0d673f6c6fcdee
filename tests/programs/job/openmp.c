/* Three parallel regions of two threads, in which one thread is 20 ms late to the barrier. */
#include <stdio.h>
#include <unistd.h>

int omp_get_thread_num(void);

static __attribute__((noinline)) void relax(int *sum)
{
#pragma omp parallel num_threads(2)
    {
        usleep(omp_get_thread_num() ? 20000 : 0);
#pragma omp barrier
#pragma omp critical
        ++*sum;
#pragma omp single
        {
#pragma omp task
            usleep(1000);
        }
    }
}

int main(void)
{
    int sum = 0;
    for (int round = 0; round < 3; round++)
        relax(&sum);
    printf("%d\n", sum);
    return 0;
}
