find_library(CUPTI_LIBRARY cupti HINTS ${CUPTI_INCLUDE_DIR}/../lib ${CUPTI_INCLUDE_DIR}/../lib64)

function(add_double source name)
  add_library(${source} SHARED ${source}.c)
  target_link_libraries(${source} PRIVATE sources ${ARGN})
  set_target_properties(${source} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1
                                             C_VISIBILITY_PRESET default)
endfunction()

add_double(driver_double cuda)
add_double(nvml_double nvidia-ml)
if(CUPTI_LIBRARY)
  add_double(pm_double pm_double -Wl,--no-as-needed ${CUPTI_LIBRARY})
endif()
