/* Kernels that launch kernels. Needs relocatable device code, and so is a program of its own. */
#include "suite.cuh"

extern "C" __global__ void child(int *count)
{
    atomicAdd(count, 1);
}

extern "C" __global__ void parent(int *count)
{
    child<<<3, 32>>>(count);
}

CASE(children)
{
    int count, *counter = (int *)device_memory(sizeof count);
    OK(cudaMemset(counter, 0, sizeof count));
    LAUNCH(parent<<<2, 1>>>(counter));
    OK(cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost));
    MUST(count == 2 * 3 * 32);
    printf("child_threads=%d\n", count);
}

MAIN(LISTED(children))
