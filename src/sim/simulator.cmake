# The simulator runs within the program, as a library behind stand-ins for CUDA's own.
set(CHIP_FOLDER ${PROJECT_SOURCE_DIR}/src/sim/chips/)
file(GLOB CHIPS ${CHIP_FOLDER}*.chip)
set_source_files_properties(src/sim/chip.c PROPERTIES
  OBJECT_DEPENDS "${CHIPS}"
  COMPILE_DEFINITIONS CHIP_FOLDER="${CHIP_FOLDER}")

file(GLOB ENGINE_SOURCES CONFIGURE_DEPENDS
     src/sim/ptx/*.c src/sim/code/*.c src/sim/engine/*.c src/sim/timing/*.c)
add_library(simulator STATIC ${ENGINE_SOURCES})
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
target_link_libraries(simulator PUBLIC sources PkgConfig::ZSTD Threads::Threads m)
# Registers are read as whatever type an instruction names, and sums are fused only where it says so.
target_compile_options(simulator PUBLIC -fPIC -fvisibility=hidden
                       PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)

if(TUTTI_SANITIZE)
  target_compile_options(simulator PUBLIC ${SANITIZERS} -O1 -fno-omit-frame-pointer)
  target_link_options(simulator PUBLIC ${SANITIZERS})
endif()

if(TUTTI_FUZZ)
  return()
endif()

file(GLOB STAND_IN_SOURCES CONFIGURE_DEPENDS src/sim/cuda/*.c src/base/*.c)
list(FILTER STAND_IN_SOURCES EXCLUDE REGEX "versions\\.c$")
add_library(tutti-sim SHARED ${STAND_IN_SOURCES} src/sim/chip.c src/analysis/names.c
            src/model/occupancy.c src/symbols/demangle.c)
target_link_libraries(tutti-sim PRIVATE simulator ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
target_link_options(tutti-sim PRIVATE -Wl,-z,defs,-z,nodelete,--exclude-libs,ALL)
set_target_properties(tutti-sim PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tutti/sim)

foreach(name libcudart.so.13 libcudart.so.12 libcuda.so.1)
  string(REGEX MATCH "1[23]$" major ${name})
  string(MAKE_C_IDENTIFIER ${name} target)
  add_library(${target} SHARED src/sim/cuda/versions.c)
  target_compile_definitions(${target} PRIVATE RUNTIME_MAJOR=${major}+0)
  target_link_libraries(${target} PRIVATE tutti-sim)
  target_link_options(${target} PRIVATE -Wl,--no-as-needed,--default-symver)
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${name} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tutti/sim)
  list(APPEND STAND_INS ${target})
endforeach()
install(TARGETS tutti-sim ${STAND_INS} DESTINATION lib/tutti/sim)
