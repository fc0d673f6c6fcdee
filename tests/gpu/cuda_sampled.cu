/* The launch of cupti_counters' pc_sampling, for Tutti to sample. */
#include "sampled_kernel.cu"
#include "suite.cuh"

int main()
{
    unsigned *links = (unsigned *)device_memory(256 * MIB);
    float *out = (float *)device_memory(sizeof *out);
    OK(cudaMemset(links, 0, 256 * MIB));
    LAUNCH(chase_then_multiply<<<132, 128>>>(links, 64 * MIB - 1, out));
    OK(cudaDeviceSynchronize());
}
