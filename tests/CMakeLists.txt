# Each C file of unit/, tools/ and fuzz/ is a program, linked to every layer.
option(CLRLENS_SANITIZE "Build all but the agent with ASan and UBSan" OFF)
option(CLRLENS_FUZZ "Build the libFuzzer targets; needs Clang, and implies CLRLENS_SANITIZE" OFF)

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
get_property(layers GLOBAL PROPERTY CLRLENS_LIBRARIES)
set(sanitized ${layers} clrlens)

# Builds FOLDER/NAME.c as tests/FOLDER/NAME, and lists the targets in FOLDER_targets.
function(clrlens_test_programs folder)
  file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${folder}/*.c)
  set(targets)
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    add_executable(${folder}_${name} ${file})
    target_include_directories(${folder}_${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR})
    target_link_libraries(${folder}_${name} PRIVATE ${layers} m ${ARGN})
    set_target_properties(${folder}_${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
    list(APPEND targets ${folder}_${name})
  endforeach()
  set(${folder}_targets ${targets} PARENT_SCOPE)
  set(sanitized ${sanitized} ${targets} PARENT_SCOPE)
endfunction()

clrlens_test_programs(tools)
clrlens_test_programs(unit PkgConfig::CMOCKA)
foreach(target IN LISTS unit_targets)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES TIMEOUT 300)
endforeach()

if(CLRLENS_FUZZ)
  clrlens_test_programs(fuzz -fsanitize=fuzzer)
  foreach(target IN LISTS layers fuzz_targets)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
else()
  # Compiled though not linked, so that they keep up with the code and the linters see them.
  file(GLOB files CONFIGURE_DEPENDS fuzz/*.c)
  if(files)
    add_library(fuzz_entry_points OBJECT ${files})
    target_include_directories(fuzz_entry_points PRIVATE .)
    target_link_libraries(fuzz_entry_points PRIVATE ${layers})
  endif()
endif()

# The agent is left out: a sanitizer's runtime cannot be loaded into a running program.
if(CLRLENS_SANITIZE OR CLRLENS_FUZZ)
  foreach(target IN LISTS sanitized)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined
                           -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endforeach()
endif()
