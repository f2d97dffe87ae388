# A command is one file: commands/NAME.c defines `const struct command NAME_command`.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
list(TRANSFORM commands REPLACE ".*/([a-z_]+)\\.c$" "COMMAND(\\1)\n")
string(JOIN "" command_list ${commands})
file(CONFIGURE OUTPUT command_list.inc CONTENT "${command_list}")

clrlens_sources(files)
add_executable(clrlens ${files})
target_include_directories(clrlens PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
get_property(libraries GLOBAL PROPERTY CLRLENS_LIBRARIES)
target_link_libraries(clrlens PRIVATE ${libraries})
set_target_properties(clrlens PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS clrlens DESTINATION bin)
include(documents.cmake)
