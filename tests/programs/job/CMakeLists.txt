set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

pkg_check_modules(OPENMPI IMPORTED_TARGET ompi-c)
pkg_check_modules(MPICH IMPORTED_TARGET mpich)
if(OPENMPI_FOUND)
  add_traced_program(mpi_openmpi mpi.c PkgConfig::OPENMPI)
endif()
if(MPICH_FOUND)
  add_traced_program(mpi_mpich mpi.c PkgConfig::MPICH)
endif()

add_traced_program(openmp openmp.c -fopenmp)
target_compile_options(openmp PRIVATE -fopenmp)

# NCCL's packages leave out the plugin's headers, which are in its source, in
# plugins/profiler/example/nccl.
set(NCCL_PLUGIN_INCLUDE_DIR "" CACHE PATH "The folder of NCCL's profiler.h")
foreach(version 3 4 5 6)
  add_traced_program(nccl_driver${version} nccl_driver.c sources)
  target_compile_definitions(nccl_driver${version} PRIVATE VERSION=${version})
  if(NCCL_PLUGIN_INCLUDE_DIR)
    target_include_directories(nccl_driver${version} SYSTEM PRIVATE ${NCCL_PLUGIN_INCLUDE_DIR})
    target_compile_definitions(nccl_driver${version} PRIVATE NCCL_HEADERS)
  endif()
endforeach()

add_executable(skew skew.c)
target_link_libraries(skew PRIVATE core)
