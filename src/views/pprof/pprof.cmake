find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/pprof)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/profile.pb-c.c ${generated}/profile.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_LIST_DIR} profile.proto
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/profile.proto)
target_sources(clrlens_views PRIVATE ${generated}/profile.pb-c.c)
target_include_directories(clrlens_views SYSTEM PRIVATE ${generated})
target_link_libraries(clrlens_views PUBLIC protobuf_library)
