clrlens_sources(files)
add_library(clrlens_agent MODULE ${files})
target_link_libraries(clrlens_agent PRIVATE clrlens_wire clrlens_formats)
set_target_properties(clrlens_agent PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/clrlens)
install(TARGETS clrlens_agent DESTINATION lib/clrlens)
include(${CLRLENS_OS}.cmake)
