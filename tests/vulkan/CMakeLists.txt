find_library(VULKAN_LIBRARY vulkan REQUIRED)
find_program(GLSLANG glslangValidator REQUIRED)

foreach(shader churn.comp cover.vert churn.frag)
  string(REPLACE . _ name ${shader})
  add_custom_command(OUTPUT ${name}.h
    COMMAND ${GLSLANG} --quiet -V --vn ${name} -o ${name}.h ${CMAKE_CURRENT_SOURCE_DIR}/${shader}
    DEPENDS ${shader})
  list(APPEND SHADERS ${name}.h)
endforeach()

# Shared, so that Python can use it too.
add_library(vulkan_rig SHARED rig.c ${SHADERS})
target_link_libraries(vulkan_rig PUBLIC ${VULKAN_LIBRARY})
target_include_directories(vulkan_rig SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(vulkan_rig PUBLIC ../programs)
add_traced_program(vulkan_cases "cases.c;passes.c" vulkan_rig)
set_target_properties(vulkan_cases PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
set_target_properties(vulkan_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(vulkan_quirks MODULE quirks_layer.c)
add_library(pixel_tap MODULE pixel_tap.c)
target_link_libraries(pixel_tap PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(vulkan_rig vulkan_quirks pixel_tap PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
