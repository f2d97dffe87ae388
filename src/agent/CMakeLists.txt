clrlens_sources(files)
add_library(clrlens_agent MODULE ${files})
target_link_libraries(clrlens_agent PRIVATE clrlens_wire clrlens_formats)
# Our threads and signal handler outlive the runtime's interest in us, so the code must stay.
target_link_options(clrlens_agent PRIVATE -Wl,-z,nodelete -Wl,-z,now -Wl,--no-undefined
                    -Wl,--exclude-libs,ALL)
set_target_properties(clrlens_agent PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/clrlens)
