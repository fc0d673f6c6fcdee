cmake_minimum_required(VERSION 3.18)
project(tutti VERSION 0.1.0 LANGUAGES C)

option(TUTTI_WERROR "Treat warnings as errors" OFF)
option(TUTTI_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TUTTI_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(TUTTI_EXAMPLES "Also build the examples" OFF)
option(TUTTI_TESTS "Also build the tests" OFF)
option(TUTTI_UNITS "Also build the unit tests, which need no drivers" OFF)
option(TUTTI_BENCH "Also build the benchmarks' programs" OFF)
option(TUTTI_FUZZ "Build the libFuzzer targets; needs clang and TUTTI_SANITIZE" OFF)
set(NVTX_INCLUDE_DIR "" CACHE PATH "Where nvtx3/nvToolsExt.h is; only tests and benchmarks use it")
set(CUPTI_INCLUDE_DIR "" CACHE PATH "Where CUDA 13's cupti.h and cuda.h are; only tests use it")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O3 -g")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-std=gnu17 -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wstrict-prototypes -Wformat=2 -Wno-missing-field-initializers
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(TUTTI_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libzstd zlib sqlite3 libmicrohttpd
                  libdw libelf)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h REQUIRED)
find_file(VULKAN_REGISTRY vk.xml HINTS ${VULKAN_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(sources INTERFACE)
target_include_directories(sources INTERFACE src include)
target_include_directories(sources SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR} ${VULKAN_INCLUDE_DIR})
target_compile_definitions(sources INTERFACE _GNU_SOURCE TUTTI_VERSION="${PROJECT_VERSION}")

# The probe lives in other people's programs, so it is never sanitized and links only libc.
file(GLOB_RECURSE PROBE_SOURCES CONFIGURE_DEPENDS src/probe/*.c)
file(GLOB LIBRARY_HOOKS CONFIGURE_DEPENDS src/probe/libraries/*.c)
file(GLOB MPI_HOOKS CONFIGURE_DEPENDS src/probe/mpi/*.c src/probe/libraries/target.c)
list(REMOVE_ITEM LIBRARY_HOOKS ${MPI_HOOKS})
list(REMOVE_ITEM PROBE_SOURCES ${LIBRARY_HOOKS} ${MPI_HOOKS})
add_library(probe OBJECT ${PROBE_SOURCES})
target_link_libraries(probe PUBLIC sources Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(probe PUBLIC -fPIC -fvisibility=hidden -fno-plt)
set(VULKAN_LISTS ${PROJECT_BINARY_DIR}/generated/vulkan_registry.h)
add_custom_command(OUTPUT ${VULKAN_LISTS}
  COMMAND ${PYTHON} ${PROJECT_SOURCE_DIR}/scripts/vulkan_registry.py ${VULKAN_REGISTRY}
          ${VULKAN_LISTS}
  DEPENDS scripts/vulkan_registry.py ${VULKAN_REGISTRY})
target_sources(probe PRIVATE ${VULKAN_LISTS})
target_include_directories(probe SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
set(PYTORCH_HOOKS ${PROJECT_SOURCE_DIR}/src/probe/python/)
set_source_files_properties(src/probe/python/pytorch.c PROPERTIES
  OBJECT_DEPENDS "${PYTORCH_HOOKS}pytorch.py;${PYTORCH_HOOKS}pytorch_ranks.py"
  COMPILE_DEFINITIONS PYTORCH_HOOKS="${PYTORCH_HOOKS}")
add_library(tutti-probe MODULE)
add_library(mpi_hooks OBJECT ${MPI_HOOKS})
target_link_libraries(mpi_hooks PRIVATE probe)
add_library(tutti-probe-mpi MODULE $<TARGET_OBJECTS:mpi_hooks>)
add_library(tutti-probe-libraries MODULE ${LIBRARY_HOOKS} $<TARGET_OBJECTS:mpi_hooks>)
set(PROBES tutti-probe tutti-probe-mpi tutti-probe-libraries)
foreach(module ${PROBES})
  target_link_libraries(${module} PRIVATE probe)
  target_link_options(${module} PRIVATE -Wl,-z,now,-z,defs,-z,nodelete,--as-needed)
  set_target_properties(${module} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tutti)
endforeach()

set(VIEWER_PAGE ${PROJECT_BINARY_DIR}/viewer.html)
file(GLOB_RECURSE VIEWER_SOURCES CONFIGURE_DEPENDS viewer/*)
add_custom_command(OUTPUT ${VIEWER_PAGE}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/build-viewer ${VIEWER_PAGE}
  DEPENDS ${VIEWER_SOURCES} package-lock.json)
set_source_files_properties(src/server/page.c PROPERTIES
  OBJECT_DEPENDS ${VIEWER_PAGE}
  COMPILE_DEFINITIONS VIEWER_PAGE="${VIEWER_PAGE}")

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER CORE_SOURCES EXCLUDE REGEX
     "/src/(probe/.*|sim/(ptx|code|engine|timing|cuda)/.*|cli/main\\.c)$")
add_library(core STATIC ${CORE_SOURCES})
target_link_libraries(core PUBLIC sources PkgConfig::LIBRARIES ${IBERTY_LIBRARY} Threads::Threads m
                      ${CMAKE_DL_LIBS})
if(TUTTI_SANITIZE)
  set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(TUTTI_SANITIZE_THREADS)
  set(SANITIZERS -fsanitize=thread)
endif()
if(SANITIZERS)
  target_compile_options(core PUBLIC ${SANITIZERS} -O1 -fno-omit-frame-pointer)
  target_link_options(core PUBLIC ${SANITIZERS})
endif()

include(src/sim/simulator.cmake)

add_executable(tutti src/cli/main.c)
target_link_libraries(tutti PRIVATE core)
set_target_properties(tutti PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(tutti ${PROBES} ${STAND_INS})
configure_file(include/tutti.h include/tutti.h COPYONLY)

install(TARGETS tutti DESTINATION bin)
install(TARGETS ${PROBES} DESTINATION lib/tutti)
install(FILES include/tutti.h DESTINATION include)
install(DIRECTORY python/tutti DESTINATION lib/tutti/python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/tutti)
install(FILES README.md DESTINATION share/doc/tutti)

function(install_reference form name folder)
  set(file ${PROJECT_BINARY_DIR}/generated/${name})
  add_custom_command(OUTPUT ${file} COMMAND tutti help --${form} > ${file} DEPENDS tutti)
  add_custom_target(reference_${form} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION share/${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  install_reference(man tutti.1 man/man1)
  install_reference(bash tutti bash-completion/completions)
  install_reference(zsh _tutti zsh/site-functions)
endif()

# A program to be traced: it knows Tutti only through include/tutti.h.
function(add_traced_program name source)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${name} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR} ${NVTX_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

if(TUTTI_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TUTTI_BENCH OR TUTTI_TESTS)
  add_subdirectory(bench)
  add_subdirectory(tests/vulkan)
endif()
if(TUTTI_FUZZ OR TUTTI_TESTS)
  add_subdirectory(tests/fuzz)
endif()
if(TUTTI_TESTS OR TUTTI_UNITS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(TUTTI_TESTS)
  add_subdirectory(tests)
endif()
if((TUTTI_TESTS OR TUTTI_BENCH) AND CUPTI_INCLUDE_DIR AND NVTX_INCLUDE_DIR)
  add_subdirectory(tests/replay)
endif()
if(TUTTI_TESTS)
  add_subdirectory(tests/metrics)
endif()
