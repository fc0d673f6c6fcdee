/* One matrix product, of 64x128 by 128x32. */
#include <dnnl.h>

#include "cases.h"

#define OK(call) MUST((call) == dnnl_success)

int main(void)
{
    static const int roles[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
    static const dnnl_dims_t sizes[] = {{64, 128}, {128, 32}, {64, 32}};
    static float numbers[3][64 * 128];
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_exec_arg_t args[3];
    dnnl_primitive_desc_t description;
    dnnl_primitive_t product;
    OK(dnnl_engine_create(&engine, dnnl_cpu, 0));
    OK(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    dnnl_memory_desc_t shapes[3];
    for (int i = 0; i < 3; i++) {
        args[i].arg = roles[i];
#if DNNL_VERSION_MAJOR >= 3
        OK(dnnl_memory_desc_create_with_tag(&shapes[i], 2, sizes[i], dnnl_f32, dnnl_ab));
        OK(dnnl_memory_create(&args[i].memory, shapes[i], engine, numbers[i]));
#else
        OK(dnnl_memory_desc_init_by_tag(&shapes[i], 2, sizes[i], dnnl_f32, dnnl_ab));
        OK(dnnl_memory_create(&args[i].memory, &shapes[i], engine, numbers[i]));
#endif
    }
#if DNNL_VERSION_MAJOR >= 3
    OK(dnnl_matmul_primitive_desc_create(&description, engine, shapes[0], shapes[1], NULL,
                                         shapes[2], NULL));
#else
    dnnl_matmul_desc_t operation;
    OK(dnnl_matmul_desc_init(&operation, &shapes[0], &shapes[1], NULL, &shapes[2]));
    OK(dnnl_primitive_desc_create(&description, &operation, NULL, engine, NULL));
#endif
    OK(dnnl_primitive_create(&product, description));
    numbers[0][0] = 6;
    numbers[1][0] = 7;
    OK(dnnl_primitive_execute(product, stream, 3, args));
    OK(dnnl_stream_wait(stream));
    return numbers[2][0] != 42;
}
