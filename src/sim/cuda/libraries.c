/* Modules of device code, with their kernels and variables. */
#include <elf.h>
#include <stdio.h>

#include "sim/cuda/api.h"
#include "sim/ptx/fatbin.h"

#define WRAPPER_MAGIC 0x466243b1U

struct library {
    const void *image;
    struct module *module;
    struct buffer cubin;
    int failure;
    VEC(struct kernel *) kernels;
};

struct wrapper {
    uint32_t magic, version;
    const void *fatbin;
};

struct device_symbol {
    struct library *library;
    const char *name;
};

static struct map symbols;

static int place_variables(struct module *module)
{
    struct error error;
    vec_each (variable, &module->variables)
        if (!variable->is_extern &&
            (variable->space == SPACE_GLOBAL || variable->space == SPACE_CONST) &&
            !(variable->address =
                  device_memory_take(&gpu.memory, MAX(variable->size, 1),
                                     variable->is_managed ? MEMORY_MANAGED : MEMORY_DEVICE)))
            return CUDA_OUT_OF_MEMORY;
    vec_each (variable, &module->variables)
        if (variable->address && !variable_initialize(module, variable, &error))
            return tell(CUDA_INVALID_PTX, true, "bad_ptx", "%s", error.message);
    return CUDA_SUCCESS;
}

static int read_image(struct library *library)
{
    struct device_code code = {0};
    struct error error;
    const char *image = library->image;
    if (strncmp(image, (const char *)&(uint32_t){WRAPPER_MAGIC}, 4) == 0) {
        const struct wrapper *wrapper = library->image;
        if (wrapper->version != 1)
            return tell(CUDA_NO_KERNEL_IMAGE, true, "no_ptx",
                        "the simulator cannot link device code; rebuild the program without "
                        "-rdc=true and -dc");
        image = wrapper->fatbin;
    }
    if (strncmp(image, ELFMAG, SELFMAG) == 0)
        return tell(CUDA_NO_KERNEL_IMAGE, true, "no_ptx",
                    "the program loads a cubin, which has no PTX for the simulator to run; load "
                    "what nvrtcGetPTX or nvcc -ptx gives");
    if (strncmp(image, (const char *)&(uint32_t){FATBIN_MAGIC}, 4) != 0) {
        buffer_add_text(&code.ptx, image);
    } else if (!fatbin_read(view_of(image, fatbin_size(image)), (uint32_t)gpu.chip.architecture,
                            &code, &error)) {
        device_code_free(&code);
        return tell(CUDA_NO_KERNEL_IMAGE, true, "no_ptx", "%s", error.message);
    }
    library->module = module_parse(buffer_view(&code.ptx), &error);
    library->cubin = code.cubin;
    vec_free(&code.ptx);
    return library->module ? place_variables(library->module)
                           : tell(CUDA_INVALID_PTX, true, "bad_ptx", "%s", error.message);
}

static int load(struct library *library)
{
    if (!handle_check(library, HANDLE_LIBRARY))
        return CUDA_INVALID_HANDLE;
    if (library->image)
        library->failure = read_image(library);
    library->image = NULL;
    return library->failure;
}

int library_open(struct library **handle, const void *image, bool is_lazy)
{
    if (!handle || !image)
        return CUDA_INVALID_VALUE;
    (*handle = handle_create(HANDLE_LIBRARY, sizeof **handle))->image = image;
    return is_lazy ? CUDA_SUCCESS : load(*handle);
}

int library_open_file(struct library **handle, const char *path)
{
    enum { PIECE = 64 * KIB, FATBIN_HEADER = 16 };
    FILE *file = path ? fopen(path, "re") : NULL;
    struct buffer content = {0};
    if (!file)
        return CUDA_FILE_NOT_FOUND;
    for (size_t size = PIECE; size == PIECE; content.count -= PIECE - size)
        size = fread(buffer_grow(&content, PIECE), 1, PIECE, file);
    fclose(file);
    uint32_t magic = 0;
    memcpy(&magic, content.items, MIN(content.count, sizeof magic));
    bool is_cut = magic == WRAPPER_MAGIC ||
                  (magic == FATBIN_MAGIC &&
                   (content.count < FATBIN_HEADER || fatbin_size(content.items) > content.count));
    int status = is_cut ? tell(CUDA_INVALID_PTX, true, "bad_ptx", "%s is damaged", path)
                        : library_open(handle, buffer_text(&content), false);
    vec_free(&content);
    return status;
}

/* Its code stays, since a graph may still hold its kernels. */
int library_close(struct library *library)
{
    if (!handle_check(library, HANDLE_LIBRARY))
        return CUDA_INVALID_HANDLE;
    vec_each (kernel, &library->kernels) {
        map_remove(&gpu.kernels, (uintptr_t)*kernel);
        map_remove(&gpu.kernels, (uintptr_t)(*kernel)->host_function);
    }
    map_remove(&gpu.handles, (uintptr_t)library);
    return CUDA_SUCCESS;
}

struct kernel *library_add_kernel(struct library *library, const char *name,
                                  const void *host_function)
{
    struct kernel *kernel = *vec_push(&library->kernels) = NEW(struct kernel);
    *kernel = (struct kernel){library, xstrdup(name), host_function};
    map_put(&gpu.kernels, (uintptr_t)kernel, kernel);
    if (host_function)
        map_put(&gpu.kernels, (uintptr_t)host_function, kernel);
    return kernel;
}

static const struct ptx_function *kernel_named(const struct library *library, const char *name)
{
    const struct ptx_function *function =
        module_function(library->module, view_of(name, strlen(name)));
    return function && function->is_kernel && function->has_body ? function : NULL;
}

int library_find_kernel(struct kernel **kernel, struct library *library, const char *name)
{
    int status = name ? load(library) : CUDA_INVALID_VALUE;
    if (status || !kernel_named(library, name))
        return status ? status : CUDA_NOT_FOUND;
    vec_each (known, &library->kernels)
        if (strcmp((*known)->name, name) == 0)
            return ANSWER(kernel, *known);
    return ANSWER(kernel, library_add_kernel(library, name, NULL));
}

int library_find_variable(void **address, size_t *size, struct library *library, const char *name)
{
    int status = name ? load(library) : CUDA_INVALID_VALUE;
    const struct variable *variable =
        status ? NULL : module_variable(library->module, view_of(name, strlen(name)));
    if (!variable || !variable->address)
        return status ? status : CUDA_NOT_FOUND;
    if (address)
        *address = variable->address;
    if (size)
        *size = variable->size;
    return CUDA_SUCCESS;
}

void library_add_symbol(struct library *library, const void *symbol, const char *name)
{
    free(map_put(&symbols, (uintptr_t)symbol,
                 xmemdup(&(struct device_symbol){library, name}, sizeof(struct device_symbol))));
}

int symbol_find(void **address, size_t *size, const void *symbol)
{
    const struct device_symbol *known = map_get(&symbols, (uintptr_t)symbol);
    return known ? library_find_variable(address, size, known->library, known->name)
                 : CUDA_INVALID_SYMBOL;
}

int kernel_find(struct kernel **kernel, const void *function)
{
    struct kernel *found = *kernel = map_get(&gpu.kernels, (uintptr_t)function);
    int status = found ? load(found->library) : CUDA_INVALID_FUNCTION;
    if (status || found->program)
        return status;
    const struct ptx_function *source = kernel_named(found->library, found->name);
    struct error error = {"it is not in the PTX"};
    if (source)
        found->program = program_decode(
            found->library->module, source, &gpu.chip,
            cubin_registers(buffer_view(&found->library->cubin), source->name), &error);
    return found->program ? CUDA_SUCCESS
                          : tell(CUDA_INVALID_PTX, true, "bad_ptx",
                                 "the kernel %s cannot be run: %s", found->name, error.message);
}
