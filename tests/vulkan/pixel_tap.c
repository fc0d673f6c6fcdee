/* Preloaded, it appends a hash of each image that goes to the X server to the file "pixels". That
 * is how lavapipe presents. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#define PARAMETERS \
    void *connection, uint8_t format, uint32_t drawable, uint32_t context, uint16_t width, \
        uint16_t height, int16_t x, int16_t y, uint8_t pad, uint8_t depth, uint32_t size, \
        const uint32_t *pixels

unsigned xcb_put_image(PARAMETERS);

unsigned xcb_put_image(PARAMETERS)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size / sizeof *pixels; i++)
        hash = (hash ^ hash >> 29 ^ pixels[i]) * 0x9e3779b97f4a7c15U;
    FILE *file = fopen("pixels", "a");
    if (file) {
        fprintf(file, "%016lx\n", hash);
        fclose(file);
    }
    unsigned (*real)(PARAMETERS) = dlsym(dlopen("libxcb.so.1", RTLD_LAZY), "xcb_put_image");
    return real(connection, format, drawable, context, width, height, x, y, pad, depth, size,
                pixels);
}
