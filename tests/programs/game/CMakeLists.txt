find_library(VULKAN_LIBRARY vulkan REQUIRED)
add_traced_program(game "game.c;engine.c" ${VULKAN_LIBRARY} xcb)
add_traced_program(game_pipelines "pipelines.c;engine.c" ${VULKAN_LIBRARY})
add_library(executables_layer MODULE executables_layer.c)
set_target_properties(game game_pipelines executables_layer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
