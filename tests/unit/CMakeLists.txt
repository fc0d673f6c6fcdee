pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_traced_program(puppet ../programs/puppet.c)

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS *_test.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} $<TARGET_FILE:tutti-probe>
           ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:puppet>)
endforeach()
