/* The library that bears the name of one version of CUDA's own. It leads to the simulator, and has
 * only the calls that differ between versions. */
#include <stddef.h>

int tutti_sim_add_edges(const void *from, const void *to, size_t count);

#if RUNTIME_MAJOR
int cudaRuntimeGetVersion(int *version)
{
    *version = (RUNTIME_MAJOR)*1000;
    return 0;
}

/* CUDA 13 has the edges' data before their count. */
int cudaGraphAddDependencies(const void *graph, const void *from, const void *to, size_t fourth,
                             size_t fifth)
{
    (void)graph;
    return tutti_sim_add_edges(from, to, (RUNTIME_MAJOR) == 12 ? fourth : fifth);
}
#endif
