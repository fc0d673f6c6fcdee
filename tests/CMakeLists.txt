find_library(OPENCL_LIBRARY OpenCL REQUIRED)

foreach(name annotations family waits awkward without_perf scribbler counting)
  add_traced_program(${name} programs/${name}.c)
endforeach()
add_traced_program(opencl programs/opencl.c ${OPENCL_LIBRARY})
add_traced_program(static_program programs/static_program.c -static)
add_library(skewed_clock_layer MODULE programs/skewed_clock_layer.c)
add_library(OpenCL_layerless MODULE programs/layerless_loader.c)

# OpenACC's headers are among GCC's own, where clang and its linter do not look.
execute_process(COMMAND gcc -print-file-name=include OUTPUT_VARIABLE GCC_HEADERS
                OUTPUT_STRIP_TRAILING_WHITESPACE)
add_traced_program(openacc_runtime programs/openacc_runtime.c)
target_compile_options(openacc_runtime PRIVATE -idirafter ${GCC_HEADERS})

add_subdirectory(programs/game)
add_subdirectory(programs/job)

foreach(name all_shapes device_scene frame_scene python_scene)
  add_executable(${name} programs/${name}.c)
  target_link_libraries(${name} PRIVATE core)
endforeach()

if(NVTX_INCLUDE_DIR)
  add_traced_program(nvtx programs/nvtx.c)
  add_traced_program(nvtx_opencl programs/opencl.c ${OPENCL_LIBRARY})
  target_compile_definitions(nvtx_opencl PRIVATE WITH_NVTX)
  add_traced_program(nvtx_abi programs/nvtx_abi.c sources)
endif()

if(CUPTI_INCLUDE_DIR)
  # Only compiled here, for the warnings and the linter; gpu/capture links it.
  add_library(cupti_capture OBJECT gpu/cupti_capture.c gpu/capture_callbacks.c gpu/capture_log.c)
  target_include_directories(cupti_capture SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
  target_compile_definitions(cupti_capture PRIVATE _GNU_SOURCE)
  add_traced_program(cupti_abi programs/cupti_abi.c sources)
  target_include_directories(cupti_abi SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
endif()
