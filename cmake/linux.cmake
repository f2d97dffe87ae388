# The libraries of a build for Linux, under the names that the layers know them by.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
add_link_options(-Wl,--as-needed)

add_library(system_library INTERFACE)
target_link_libraries(system_library INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

function(clrlens_library name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${ARGN})
  add_library(${name}_library INTERFACE)
  target_link_libraries(${name}_library INTERFACE PkgConfig::${name})
endfunction()

clrlens_library(json jansson)
clrlens_library(protobuf libprotobuf-c)
clrlens_library(symbols libelf libdw nettle)
clrlens_library(zstd libzstd)
