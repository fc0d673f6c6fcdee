/* nvcc's container for the code of several GPUs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define FATBIN_MAGIC 0xba55ed50U

/* Of each kind, the one that suits a GPU best. */
struct device_code {
    struct buffer ptx, cubin; /* the second is empty if there is none */
};

/* The whole size, from the 16 bytes that it begins with. */
uint64_t fatbin_size(const void *header);
/* `architecture` is as 80 for sm_80. Free the code either way. */
bool fatbin_read(struct view fatbin, uint32_t architecture, struct device_code *code,
                 struct error *error);
void device_code_free(struct device_code *code);

/* The registers that the compiler gave each of a kernel's threads; 0 if the cubin does not say. */
uint32_t cubin_registers(struct view cubin, struct view kernel);
