/* Starts as the CUDA toolkit's OpenCL loader does, and likewise knows nothing of layers. */
#include <stdlib.h>

#if defined(__x86_64__)
__asm__(".symver secure_getenv, __secure_getenv@GLIBC_2.2.5");
#endif
char *secure_getenv(const char *name); /* NOLINT(readability-redundant-declaration) */

int clGetPlatformIDs(unsigned capacity, void *platforms, unsigned *count);

int clGetPlatformIDs(unsigned capacity, void *platforms, unsigned *count)
{
    (void)capacity;
    (void)platforms;
    *count = secure_getenv("OCL_ICD_VENDORS") != NULL;
    return 0;
}
