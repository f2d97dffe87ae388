# Beside the program, so that the folder is all there is to install.
set_target_properties(clrlens_agent PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS\nDllGetClassObject\n")
target_sources(clrlens_agent PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/exports.def)
