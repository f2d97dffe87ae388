# Each folder of src/ may include only those before it.
set(CLRLENS_LAYERS base os formats il wire agent symbols profile recorder views cli)

string(TOLOWER ${CMAKE_SYSTEM_NAME} CLRLENS_OS)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  set(CLRLENS_ARCH arm64)
else()
  set(CLRLENS_ARCH x64)
endif()

# Lists the C files below the current folder, less those named for another system or processor.
function(clrlens_sources out)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.c)
  set(foreign linux windows x64 arm64)
  list(REMOVE_ITEM foreign ${CLRLENS_OS} ${CLRLENS_ARCH})
  list(JOIN foreign "|" foreign)
  list(FILTER files EXCLUDE REGEX "_(${foreign})(_[a-z0-9]+)?\\.c$")
  set(${out} ${files} PARENT_SCOPE)
endfunction()

# Makes the current folder the static library clrlens_NAME, linked to the remaining arguments.
function(clrlens_layer name)
  clrlens_sources(files)
  add_library(clrlens_${name} STATIC ${files})
  target_link_libraries(clrlens_${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY CLRLENS_LIBRARIES clrlens_${name})
endfunction()
