find_library(VULKAN_LIBRARY vulkan REQUIRED)
find_program(GLSLANG glslangValidator REQUIRED)

foreach(shader churn.comp cover.vert churn.frag)
  string(REPLACE . _ name ${shader})
  add_custom_command(OUTPUT ${name}.h
    COMMAND ${GLSLANG} --quiet -V --vn ${name} -o ${name}.h ${CMAKE_CURRENT_SOURCE_DIR}/${shader}
    DEPENDS ${shader})
  list(APPEND SHADERS ${name}.h)
endforeach()

add_traced_program(vulkan_cases "cases.c;rig.c;passes.c;${SHADERS}" ${VULKAN_LIBRARY})
target_include_directories(vulkan_cases SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(vulkan_cases PRIVATE ../programs)
set_target_properties(vulkan_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(vulkan_quirks MODULE quirks_layer.c)
add_library(pixel_tap MODULE pixel_tap.c)
target_link_libraries(pixel_tap PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(vulkan_quirks pixel_tap PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
