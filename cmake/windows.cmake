# The libraries of a build for Windows, under the names that the layers know them by.
set(CLRLENS_CONDA_PREFIX "" CACHE PATH "The win-64 packages that scripts/setup fetched")
enable_language(RC)
add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN __USE_MINGW_ANSI_STDIO=1
                        $<$<COMPILE_LANGUAGE:C>:PRINTF_DIALECT=gnu_printf>)

add_link_options(-static-libgcc -Wl,--no-insert-timestamp)

# These headers are the same for every system, unlike their neighbours.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
foreach(header stb jsmn.h protobuf-c)
  file(CREATE_LINK /usr/include/${header} ${PROJECT_BINARY_DIR}/include/${header} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${CLRLENS_CONDA_PREFIX}/Library/include)
find_library(ZLIB_LIBRARY libz.a REQUIRED)

function(clrlens_library name)
  add_library(${name}_library INTERFACE)
  target_link_libraries(${name}_library INTERFACE ${ARGN})
endfunction()

clrlens_library(system ntdll bcrypt crypt32 winhttp)
clrlens_library(json)
clrlens_library(protobuf)
# The generated code names these, though nothing calls them: see src/views/pprof/protobuf_windows.c.
foreach(unused pack_to_buffer unpack free_unpacked)
  target_link_options(protobuf_library INTERFACE -Wl,--defsym,protobuf_c_message_${unused}=abort)
endforeach()
clrlens_library(symbols dbghelp bcrypt)
clrlens_library(zstd ${CLRLENS_CONDA_PREFIX}/Library/bin/zstd.dll)
file(COPY ${CLRLENS_CONDA_PREFIX}/Library/bin/zstd.dll ${CLRLENS_CONDA_PREFIX}/vcruntime140.dll
     DESTINATION ${PROJECT_BINARY_DIR}/bin)

function(clrlens_finish_program)
  target_sources(clrlens PRIVATE ${PROJECT_SOURCE_DIR}/cmake/windows/clrlens.rc)
  target_link_options(clrlens PRIVATE -Wl,--stack,8388608) # as on Linux
endfunction()
cmake_language(DEFER CALL clrlens_finish_program)
