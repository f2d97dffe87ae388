# Our threads and signal handler outlive the runtime's interest in us, so the code must stay.
target_link_options(clrlens_agent PRIVATE -Wl,-z,nodelete -Wl,-z,now -Wl,--exclude-libs,ALL)

# One agent serves every glibc and musl, whichever built it. It is linked to empty stand-ins for the
# C library, so that it asks for functions by name and not by version. musl answers to these library
# names too. tests/e2e/test_agent_library.py checks that each function is in both.
file(CONFIGURE OUTPUT empty.c CONTENT "")
foreach(library libc.so.6 libpthread.so.0)
  add_library(stand_in_${library} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  set_target_properties(stand_in_${library} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${library}
                        EXPORT_COMPILE_COMMANDS OFF)
  target_link_options(stand_in_${library} PRIVATE -nostdlib)
  add_dependencies(clrlens_agent stand_in_${library})
  list(APPEND stand_ins $<TARGET_FILE:stand_in_${library}>)
endforeach()
list(JOIN stand_ins "," stand_ins)
target_link_options(clrlens_agent PRIVATE -nodefaultlibs
                    -Wl,--push-state,--no-as-needed,${stand_ins},--pop-state)
target_link_libraries(clrlens_agent PRIVATE gcc)

# Some compilers swap in checking functions by default, which musl lacks.
foreach(layer base os formats wire agent)
  target_compile_options(clrlens_${layer} PRIVATE -U_FORTIFY_SOURCE)
endforeach()
