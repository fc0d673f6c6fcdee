/* A program with Python in it: linked, or else loaded from the library that LIBRARY names. */
#include <dlfcn.h>

int Py_BytesMain(int count, char **words);

int main(int count, char **words)
{
#ifdef LIBRARY
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    return library ? ((__typeof__(&Py_BytesMain))dlsym(library, "Py_BytesMain"))(count, words) : 1;
#else
    return Py_BytesMain(count, words);
#endif
}
