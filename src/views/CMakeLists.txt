clrlens_layer(views clrlens_profile protobuf_library m)

# A subfolder adds what it needs to clrlens_views in a file of its own.
file(GLOB additions CONFIGURE_DEPENDS */*.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()

# Each FOLDER/NAME.proto gives NAME.pb-c.h to include.
find_program(PROTOC_C protoc-c REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS */*.proto)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema PARENT_PATH folder)
  cmake_path(GET schema STEM name)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c)
  add_custom_command(OUTPUT ${generated}.c ${generated}.h DEPENDS ${schema}
                     COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I${folder} ${schema})
  target_sources(clrlens_views PRIVATE ${generated}.c)
endforeach()
target_include_directories(clrlens_views SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
