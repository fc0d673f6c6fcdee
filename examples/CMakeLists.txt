find_library(OPENCL_LIBRARY OpenCL REQUIRED)
add_traced_program(pipeline pipeline.c ${OPENCL_LIBRARY})
