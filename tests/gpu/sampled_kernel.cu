/* Stalls on memory in one line and on arithmetic in another. */
extern "C" __global__ void chase_then_multiply(const unsigned *links, unsigned mask, float *out)
{
    unsigned at = (blockIdx.x * blockDim.x + threadIdx.x) * 4099;
    for (int i = 0; i < 2000; i++)
        at = links[at & mask] + at * 1664525 + 1013904223;
    float x = at;
    for (int i = 0; i < 200000; i++)
        x = x * x + 0.25f;
    *out = x;
}
