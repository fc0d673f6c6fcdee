/* PTX through the parser and the decoder; with FUZZES_FATBIN, out of nvcc's container first. */
#include "sim/code/program.h"
#include "sim/ptx/fatbin.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void decode(struct view text)
{
    static struct chip chip;
    struct error error;
    if (!*chip.name)
        chip_parse(&chip, chip_text("a100"), &error);
    struct module *module = module_parse(text, &error);
    if (!module)
        return;
    vec_each (variable, &module->variables)
        variable->address = variable->size < MIB ? xcalloc(variable->size + 1, 1) : NULL;
    vec_each (variable, &module->variables)
        if (variable->address && variable->has_initializer)
            variable_initialize(module, variable, &error);
    vec_each (function, &module->functions) {
        struct program *program = function->is_kernel && function->has_body
                                      ? program_decode(module, function, &chip, 0, &error)
                                      : NULL;
        if (program)
            program_free(program);
    }
    vec_each (variable, &module->variables)
        free(variable->address);
    module_free(module);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
#ifdef FUZZES_FATBIN
    struct device_code code = {0};
    struct error error;
    if (fatbin_read(view_of(bytes, size), 80, &code, &error)) {
        cubin_registers(buffer_view(&code.cubin), view_of("kernel", 6));
        decode(buffer_view(&code.ptx));
    }
    device_code_free(&code);
#else
    decode(view_of(bytes, size));
#endif
    return 0;
}
